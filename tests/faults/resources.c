#include "resources.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "ledger.h"

static struct {
    atomic_size_t requests, first_failure, last_failure; /* counted from 1 */
} plans[RESOURCE_COUNT];

static const char *_Atomic failed_function;
static atomic_long live;

void resource_fail(resource kind, size_t skip, bool is_lasting) {
    const size_t first = plans[kind].requests + skip + 1;
    plans[kind].first_failure = first;
    plans[kind].last_failure = is_lasting ? SIZE_MAX : first;
}

const char *resource_stop_failing(void) {
    for (int kind = 0; kind < RESOURCE_COUNT; kind++) plans[kind].last_failure = 0;
    return atomic_exchange(&failed_function, NULL);
}

size_t resource_requests(resource kind) {
    return plans[kind].requests;
}

long resource_mappings(void) {
    return live;
}

static bool is_refused(resource kind, const char *function) {
    const size_t number = ++plans[kind].requests;
    if (number < plans[kind].first_failure || number > plans[kind].last_failure) return false;
    const char *none = NULL;
    atomic_compare_exchange_strong(&failed_function, &none, function);
    errno = ENOMEM;
    return true;
}

#define WRAPS(name) __typeof__(name) __real_##name, __wrap_##name

#define WRAP_ALLOCATOR(Result, name, parameters, arguments, bytes)                                 \
    WRAPS(name);                                                                                   \
    Result __wrap_##name parameters {                                                              \
        return is_refused(RESOURCE_MEMORY, #name) ? NULL                                           \
                                                  : ledger_add(__real_##name arguments, bytes);    \
    }

WRAP_ALLOCATOR(void *, malloc, (size_t size), (size), size)
WRAP_ALLOCATOR(void *, calloc, (size_t count, size_t size), (count, size), (count * size))
WRAP_ALLOCATOR(void *, aligned_alloc, (size_t align, size_t size), (align, size), size)
WRAP_ALLOCATOR(char *, strdup, (const char *text), (text), strlen(text) + 1)

WRAPS(realloc);
void *__wrap_realloc(void *old, size_t size) {
    if (is_refused(RESOURCE_MEMORY, "realloc")) return NULL;
    ledger_remove(old);
    return ledger_add(__real_realloc(old, size), size);
}

WRAPS(posix_memalign);
int __wrap_posix_memalign(void **memory, size_t align, size_t size) {
    if (is_refused(RESOURCE_MEMORY, "posix_memalign")) return ENOMEM;
    const int error = __real_posix_memalign(memory, align, size);
    if (error == 0) ledger_add(*memory, size);
    return error;
}

WRAPS(free);
void __wrap_free(void *memory) {
    ledger_remove(memory);
    __real_free(memory);
}

void resource_free(void *memory) {
    __wrap_free(memory);
}

WRAPS(mmap);
void *__wrap_mmap(void *start, size_t size, int rights, int flags, int file, off_t offset) {
    if (is_refused(RESOURCE_MEMORY, "mmap")) return MAP_FAILED;
    void *pages = __real_mmap(start, size, rights, flags, file, offset);
    live += pages != MAP_FAILED && !(flags & MAP_FIXED);
    return pages;
}

WRAPS(munmap);
int __wrap_munmap(void *start, size_t size) {
    live--;
    return __real_munmap(start, size);
}

WRAPS(pthread_create);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument) {
    if (is_refused(RESOURCE_THREAD, "pthread_create")) return EAGAIN;
    return __real_pthread_create(thread, attributes, function, argument);
}
