/* Keeps deleted slots from reuse until the device has finished all work queued before the delete.
 *
 * Slots collect in the deleted set. At a turn, the fenced set is freed if its fence has passed, and
 * the deleted set takes its place, behind a new fence. So one driver call serves many deletes, and
 * a deleted block stays on record for at least a whole turn, to name dangling pointers. */
#ifndef UM_MEMORY_QUARANTINE_H
#define UM_MEMORY_QUARANTINE_H

#include "memory/runs.h"

enum { TURN_COUNT = 1024, TURN_BYTES = HUGE_SIZE };

/* Under the heap's lock. Returns whether a turn is due. */
static inline bool quarantine_add(slot_run *in, size_t slot) {
    quarantine *held = &in->owner->quarantine;
    if (in->used_words[SLOTS_DELETED] == 0) {
        in->next[SLOTS_DELETED] = held->deleted;
        held->deleted = in;
    }
    in->used_words[SLOTS_DELETED] |= (uint16_t)(1U << (slot / 64));
    in->slots[slot / 64][SLOTS_DELETED] |= (uint64_t)1 << (slot % 64);
    held->deleted_count++;
    held->deleted_bytes += in->stride;
    return (held->deleted_count >= TURN_COUNT || held->deleted_bytes >= TURN_BYTES) &&
           (held->deleted_count >= held->next_try || in->size_class == LARGE_CLASS);
}

/* Under the heap's lock, after a reset. */
void quarantine_forget(subheap *of);

/* ---- For the rest no lock is held. They fail silently, and slots then wait longer. ---- */

/* Takes a turn if the fence has passed. Does not wait. */
void quarantine_turn(subheap *of);

/* Frees what an idle device has finished with. It gives a busy one only a moment. */
void quarantine_hurry(subheap *of);

/* Waits for all work so far, on every device. False if it could not. */
bool quarantine_wait(int device);

/* Waits like that, and frees all that was deleted before the call. */
void quarantine_drain(subheap *of);

/* Drains a subheap that holds back too much, behind a fence that stays pending. */
void quarantine_bound(subheap *of);

#endif
