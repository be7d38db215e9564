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

/* The HOST side takes on what is really there. */
void heap_adopt(uintptr_t address, size_t size);

/* All blocks, and the free space between them, must be as the HOST side says. */
void heap_verify(void);

#endif
