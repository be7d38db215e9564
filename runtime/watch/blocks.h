/* What the C and the C++ functions share: the start and the end of a block. */
#ifndef UM_WATCH_BLOCKS_H
#define UM_WATCH_BLOCKS_H

#include "watch/calls.h"
#include "watch/records.h"

/* Takes and returns what the allocator gave, which may be NULL. */
static inline void *block_begin(void *block, size_t size, uint16_t call) {
    if (block && next.is_watched)
        record_add(block, size, call, RECORD_LIVE,
                   atomic_load_explicit(&heap_time, memory_order_relaxed));
    return block;
}

/* As free. */
void block_end(void *block, uint16_t call);

#endif
