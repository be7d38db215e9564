/* Making and ending runs, and the sets of their slots. */
#ifndef UM_MEMORY_RUNS_H
#define UM_MEMORY_RUNS_H

#include "memory/chunks.h"
#include "memory/heaps.h"

/* A run with all slots free, which no subheap knows yet. size and align count only for
 * LARGE_CLASS. No lock is held. */
um_status run_create(pool_id pool, unsigned size_class, size_t size, size_t align, slot_run **made);

/* ---- The rest needs the lock of the subheap's heap ---- */

void run_adopt(subheap *owner, slot_run *made);

/* Frees the run's fenced slots. The run may end with that. */
void run_free_fenced(slot_run *in);

/* Ends the subheap's runs whose slots are all free. */
void runs_end_idle(subheap *of);

/* Takes the runs from a subheap whose device was reset. Their records still name live blocks. */
void runs_lose(subheap *of);

static inline size_t run_size(const slot_run *of) {
    return of->stride * of->slot_count;
}

static inline slot_run **subheap_bin(subheap *of, um_space space, bool has_links,
                                     unsigned size_class) {
    return &of->bins[space - UM_SPACE_MANAGED][has_links][size_class];
}

static inline void run_leave_bin(slot_run *leaving) {
    slot_run *next = leaving->next[SLOTS_FREE];
    *leaving->link_to_free = next;
    if (next) next->link_to_free = leaving->link_to_free;
}

/* The lowest free slot, so that blocks made in a row lie in a row. */
static inline size_t run_take_slot(slot_run *from) {
    const unsigned word = (unsigned)__builtin_ctz(from->used_words[SLOTS_FREE]);
    uint64_t *bits = &from->slots[word][SLOTS_FREE];
    const size_t slot = 64 * word + (unsigned)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    if (*bits == 0) {
        from->used_words[SLOTS_FREE] &= from->used_words[SLOTS_FREE] - 1;
        if (from->used_words[SLOTS_FREE] == 0) run_leave_bin(from);
    }
    if (from->taken++ == 0) from->owner->idle_bytes -= run_size(from);
    return slot;
}

void run_move_slots(slot_run *in, slot_set from, slot_set to);

#endif
