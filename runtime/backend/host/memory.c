#include "backend/host/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/settings.h"

/* A program that relies on zeros in device memory fails here as it would on a GPU. The limit keeps
 * a huge block from taking memory that may never be used. */
enum { DIRT = 0xA5, MOST_DIRT = 64 << 20, HUGE_PAGE = 2 << 20 };

typedef struct guarded_block {
    char *start;
    size_t size;
    struct guarded_block *next;
} guarded_block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static guarded_block *guarded;
static size_t visitors;

static void lock_guard(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_guard(void) {
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor(101))) static void prepare_guard(void) {
    pthread_atfork(lock_guard, unlock_guard, unlock_guard);
}

static void protect_all(int access) {
    for (const guarded_block *each = guarded; each; each = each->next)
        mprotect(each->start, each->size, access);
}

void host_open_device_memory(void) {
    if (!settings_get()->explain) return;
    lock_guard();
    if (visitors++ == 0) protect_all(PROT_READ | PROT_WRITE);
    unlock_guard();
}

void host_close_device_memory(void) {
    if (!settings_get()->explain) return;
    lock_guard();
    if (--visitors == 0) protect_all(PROT_NONE);
    unlock_guard();
}

static bool guard(char *start, size_t size) {
    guarded_block *made = malloc(sizeof *made);
    if (!made) return false;
    lock_guard();
    *made = (guarded_block){start, size, guarded};
    guarded = made;
    if (visitors == 0) mprotect(start, size, PROT_NONE);
    unlock_guard();
    return true;
}

static void unguard(const char *start) {
    lock_guard();
    guarded_block **link = &guarded;
    while ((*link)->start != start) link = &(*link)->next;
    guarded_block *found = *link;
    *link = found->next;
    unlock_guard();
    free(found);
}

static bool is_guarded(um_space space) {
    return space == UM_SPACE_DEVICE && settings_get()->explain;
}

platform_error host_allocate(int device, um_space space, size_t size, char **memory) {
    (void)device;
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return ENOMEM;
    if (size >= HUGE_PAGE) madvise(start, size, MADV_HUGEPAGE);
    if (space == UM_SPACE_DEVICE) memset(start, DIRT, size < MOST_DIRT ? size : MOST_DIRT);
    if (is_guarded(space) && !guard(start, size)) {
        munmap(start, size);
        return PLATFORM_NO_MEMORY;
    }
    *memory = start;
    return PLATFORM_OK;
}

bool host_free(int device, um_space space, char *memory, size_t size) {
    (void)device;
    if (is_guarded(space)) unguard(memory);
    munmap(memory, size);
    return true;
}
