/* An arena hands out the pages of one fixed range, which it neither reads nor writes. There are two
 * kinds: jemalloc's, and um's own for a process that has no jemalloc. */
#ifndef UM_MEMORY_ARENA_H
#define UM_MEMORY_ARENA_H

#include <um/um.h>

typedef struct arena arena;

enum { ARENA_PAGE = 4096, ARENA_MIN_SIZE = 2 << 20 /* jemalloc asks for no less at a time */ };

/* One thread at a time calls these. */
typedef struct arena_calls {
    /* start is aligned to the system's pages, and size is a power of two. NULL without memory. */
    arena *(*create)(char *start, size_t size);
    /* With whatever has not been given back. */
    void (*destroy)(arena *doomed);
    /* Whole pages; NULL if there is no room. */
    char *(*take)(arena *from, size_t size, size_t align);
    void (*give)(arena *to, char *taken, size_t size);
} arena_calls;

extern const arena_calls bitmap_arenas;

/* There only in a process with libum_jemalloc. It gives NULL if that jemalloc cannot serve. */
__attribute__((weak)) UM_API const arena_calls *um_impl_jemalloc_arenas(void);

#endif
