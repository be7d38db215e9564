/* The holders that a survey has confirmed, but not yet scanned. */
#ifndef UM_MIRROR_TURNS_H
#define UM_MIRROR_TURNS_H

#include <stdatomic.h>

#include "walk/scope.h"

enum { TURN_WORK = 1024 };

/* Holders with numbers in a row. */
typedef struct turn {
    uint32_t first, end;
    size_t work;    /* in elements */
    elements which; /* of a single holder; if empty, all that each one has scanned */
    const frame *frames;
} turn;

/* Joins a turn to the one that it follows, or they would get ever shorter from level to level. */
static inline bool turn_absorb(turn *last, turn next) {
    if (last->end != next.first || last->frames != next.frames ||
        last->which.end + next.which.end > 0 || last->work + next.work >= 2 * TURN_WORK)
        return false;
    last->end = next.end;
    last->work += next.work;
    return true;
}

/* Starts zeroed. It has cache lines of its own, since threads write to it. */
typedef struct turn_queue {
    _Alignas(64) VECTOR(turn) waiting;
    size_t next, work;
    turn few[4];
    const frame *_Atomic sole_frame; /* the only one that was seen, unless has_rival_frames */
    atomic_bool has_rival_frames;

    atomic_bool is_locked, is_empty, has_failed;
    atomic_size_t busy; /* threads that may yet add turns */
} turn_queue;

void turns_note_frames(turn_queue *queue, const frame *frames);

/* For one thread alone. There is a turn to take if there is work. */
um_status turns_add(turn_queue *to, turn added);
turn turns_take(turn_queue *from);

/* ---- For threads that share the queue ---- */

void turns_lock(turn_queue *queue);
void turns_unlock(turn_queue *queue);
um_status turns_share(turn_queue *to, const turn *added, size_t count);

/* False when no more will come. Otherwise the thread is busy until turns_finish. */
bool turns_await(turn_queue *from, turn *taken);
void turns_finish(turn_queue *queue, um_status outcome);

static inline bool turns_are_wanted(const turn_queue *queue) {
    return atomic_load_explicit(&queue->is_empty, memory_order_relaxed);
}

#endif
