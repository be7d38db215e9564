/* A jemalloc arena over one fixed range. jemalloc never gives back part of what an arena has
 * retained, so each chunk has an arena of its own, which ends with it. */
#ifndef UM_MEMORY_ARENA_H
#define UM_MEMORY_ARENA_H

#include <um/um.h>

typedef struct arena arena;

/* The least size of an arena: jemalloc asks for no less at a time. */
enum { ARENA_MIN_SIZE = 2 << 20 };

/* start is aligned to the system's pages, and size is a power of two. jemalloc neither reads,
 * writes nor purges the range. */
um_status arena_create(char *start, size_t size, arena **made);

/* With whatever has not been given back. */
void arena_destroy(arena *doomed);

/* Whole pages; NULL if there is no room. */
char *arena_take(arena *from, size_t size, size_t align);
void arena_give(char *taken);

#endif
