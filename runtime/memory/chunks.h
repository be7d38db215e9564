/* Chunks: the allocations that um has from the back end, and the pages that runs take from them. */
#ifndef UM_MEMORY_CHUNKS_H
#define UM_MEMORY_CHUNKS_H

#include "memory/records.h"

/* From this size on, a block has a chunk to itself. */
enum { HUGE_SIZE = 8 << 20 };

static inline size_t round_up(size_t size, size_t power_of_two) {
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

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

/* Sets is_advised in the chunk at that address, if there is one. */
void chunks_note_advice(const char *address);

/* The most that runs have taken at once. */
size_t chunks_peak_bytes(void);

/* Frees the chunks that hold no run, and returns their bytes. No lock is held. */
size_t chunks_trim(void);

/* For fork. */
void chunks_lock(void);
void chunks_unlock(void);

#endif
