/* The host's blocks, from one of several allocators, and the thread that counts in two of them. */
#ifndef SEQUENCES_HEAP_H
#define SEQUENCES_HEAP_H

#include "survey.h"

/* In order of address. A block's `device` is its start. */
extern ranges blocks;

/* Picks the allocator, starts the thread, and returns the root: some of a block's nodes. */
range heap_begin(void);
void heap_end(void);

/* A block of noise. */
range heap_take(kind of, size_t count);

/* Frees the blocks that hold none of these ranges. */
void heap_collect(const ranges *live);

bool heap_is_watched(const range *block);

/* False for a young block, as for any that is not there. */
bool heap_is_ums(const range *block);

/* ---- For a mirror's .allocate and .release ---- */

typedef struct heap_hooks {
    void *(*allocate)(size_t size);
    void (*release)(void *block);
    size_t (*block_size)(void *block);
} heap_hooks;

/* Some or none, for a new mirror. */
heap_hooks heap_pick_hooks(void);

/* Around a pull, in which .allocate may be made to fail. The second tells whether it has. */
void heap_begin_pull(bool may_fail);
bool heap_end_pull(void);

/* If that pull has made this block, and no other young one has it: gives it its type. */
bool heap_welcome(range block);

/* Every block that um has made and not released must have been welcomed. */
void heap_verify_count(void);

/* Whether the last pull has released the block that r lies in; and whether one could. */
bool heap_has_released(const range *r);
bool heap_can_release(const range *block);

/* The HOST side takes on what is really there. */
void heap_adopt(uintptr_t address, size_t size);

/* All blocks, and the free space between them, must be as the HOST side says. */
void heap_verify(void);

#endif
