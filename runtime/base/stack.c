#include "base/stack.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { ENOUGH = 64 << 10, SPARE_SIZE = 1 << 20, GUARD_SIZE = 64 << 10 };

/* It lies above the spare stack. */
typedef struct excursion {
    ucontext_t home, away;
    int (*call)(void *arguments);
    void *arguments;
    int outcome;
} excursion;

static _Thread_local excursion *current;

static void run_away(void) {
    excursion *trip = current;
    trip->outcome = trip->call(trip->arguments);
}

typedef struct stack_bounds {
    void *lowest;
    size_t size;
} stack_bounds;

static const stack_bounds *own_stack(void) {
    static _Thread_local stack_bounds bounds;
    pthread_attr_t own;
    if (bounds.size) return &bounds;
    bounds.size = 1; /* if they cannot be found, as without /proc, no stack counts as short */
    if (pthread_getattr_np(pthread_self(), &own) == 0) {
        pthread_attr_getstack(&own, &bounds.lowest, &bounds.size);
        pthread_attr_destroy(&own);
    }
    return &bounds;
}

static bool is_stack_short(void) {
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)own_stack()->lowest < ENOUGH;
}

bool is_on_own_stack(const void *address) {
    const stack_bounds *own = own_stack();
    const uintptr_t depth = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)own->lowest;
    const uintptr_t at = (uintptr_t)address - (uintptr_t)own->lowest;
    return at > depth && at < own->size;
}

int with_ample_stack(int (*call)(void *), void *arguments) {
    if (!is_stack_short()) return call(arguments);
    const size_t size = SPARE_SIZE + sizeof(excursion);
    char *spare = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (spare == MAP_FAILED) return call(arguments);
    mprotect(spare, GUARD_SIZE, PROT_NONE);
    excursion *trip = current = (excursion *)(spare + SPARE_SIZE);
    trip->call = call;
    trip->arguments = arguments;
    getcontext(&trip->away);
    trip->away.uc_stack =
        (stack_t){.ss_sp = spare + GUARD_SIZE, .ss_size = SPARE_SIZE - GUARD_SIZE};
    trip->away.uc_link = &trip->home;
    makecontext(&trip->away, run_away, 0);
    swapcontext(&trip->home, &trip->away);
    const int outcome = trip->outcome;
    munmap(spare, size);
    return outcome;
}
