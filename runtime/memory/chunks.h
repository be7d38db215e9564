/* Chunks: the allocations that um has from the back end, and the pages that runs take from them. */
#ifndef UM_MEMORY_CHUNKS_H
#define UM_MEMORY_CHUNKS_H

#include "memory/memory.h"

/* From this size on, a block has a chunk to itself. */
enum { HUGE_SIZE = 8 << 20 };

/* Blocks of different pools share no chunk. */
typedef struct pool_id {
    int device;
    um_space space;
    bool has_links;
} pool_id;

typedef struct chunk {
    char *memory; /* as the back end gave it */
    size_t memory_size;
    /* Whole pages, after the first byte: a stray cudaFree of a block must not free the chunk. */
    char *start;
    size_t size;
    pool_id pool;
    struct arena *arena; /* NULL in a chunk for one run at a time */
    size_t used;
    struct chunk *next;
} chunk;

typedef struct pages {
    char *start;
    size_t size;
    chunk *chunk;
} pages;

/* size is whole pages. May call the back end, so no lock is held. */
um_status chunks_take(pool_id pool, size_t size, size_t align, pages *taken);

/* These three may be called under a heap's lock. */
void chunks_give(pages taken);
/* The epoch of the device's chunks. It is behind from a reset until chunks_forget. */
unsigned chunks_epoch(int device);
/* Drops the chunks that a reset has taken, and starts the new epoch. */
void chunks_forget(int device, unsigned epoch);

/* Frees the chunks that hold no run, and returns their bytes. No lock is held. */
size_t chunks_trim(void);

/* For fork. */
void chunks_lock(void);
void chunks_unlock(void);

#endif
