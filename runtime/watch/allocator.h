/* The allocator that the program would have used without um-watch. */
#ifndef UM_WATCH_ALLOCATOR_H
#define UM_WATCH_ALLOCATOR_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* For the functions that stand in for the program's. */
#define INTERPOSED __attribute__((visibility("default")))

/* Only um-watch itself has this. It links the library just to learn its path. */
INTERPOSED void um_impl_watch_launcher(void);

typedef struct allocator {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void (*free)(void *block);
    size_t (*malloc_usable_size)(void *block);
    int (*posix_memalign)(void **block, size_t align, size_t size);
    void *(*aligned_alloc)(size_t align, size_t size);
    void *(*memalign)(size_t align, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
    char *(*strdup)(const char *text);
    char *(*strndup)(const char *text, size_t most);

    bool is_glibc;
    bool tells_usable_size; /* malloc_usable_size is its own, and not that of a later library */
    bool is_watched;        /* every call comes here first, and no sanitizer keeps better records */
    atomic_bool is_found;
} allocator;

extern allocator next;

bool allocator_find(void);

/* False only while it is being looked for. dlsym may allocate then, and does without if it must. */
static inline bool allocator_is_ready(void) {
    return atomic_load_explicit(&next.is_found, memory_order_acquire) || allocator_find();
}

/* Whether the process's calls of the function come to this library. */
bool allocator_comes_here(const char *name);

/* Where the loaded file that holds the address begins; or NULL. */
const void *file_holding(const void *address);

/* Whether the address lies in glibc's main heap, and every live block there has a record. */
bool allocator_vouches_for(const char *address);

/* Called when some block may have no record. */
void allocator_stop_vouching(void);

#endif
