/* The driver keeps advice by address, so um takes it back before a page serves another block. These
 * fail silently, since advice changes no result. No lock is held. */
#ifndef UM_MEMORY_ADVICE_H
#define UM_MEMORY_ADVICE_H

#include "memory/records.h"

static inline bool run_is_advised(const slot_run *asked) {
    return atomic_load_explicit(&asked->is_advised, memory_order_relaxed);
}

/* The whole pages within the range. */
void advice_clear(int device, char *start, char *end);

/* For a new run, of so many bytes. */
void advice_clear_run(slot_run *made, size_t size);

/* For a block of an advised run: clears those of its pages on which no other block lives. */
void advice_clear_block(const block *doomed);

#endif
