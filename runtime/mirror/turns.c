#include "mirror/turns.h"

#include <sched.h>

#include "base/error.h"

enum { LOCK_TRIES = 4096 };

void turns_note_frames(turn_queue *queue, const frame *frames) {
    if (!frames || queue->has_rival_frames) return;
    const frame *sole = queue->sole_frame;
    if (!sole && atomic_compare_exchange_strong(&queue->sole_frame, &sole, frames)) sole = frames;
    if (frames->outer || frames->address != sole->address) queue->has_rival_frames = true;
}

um_status turns_add(turn_queue *to, turn added) {
    turns_note_frames(to, added.frames);
    if (to->work == 0 || !turn_absorb(&to->waiting.at[to->waiting.count - 1], added))
        VECTOR_PUSH(to->waiting, added);
    to->work += added.work;
    atomic_store_explicit(&to->is_empty, false, memory_order_relaxed);
    return UM_OK;
}

turn turns_take(turn_queue *from) {
    const turn taken = from->waiting.at[from->next++];
    from->work -= taken.work;
    atomic_store_explicit(&from->is_empty, from->work == 0, memory_order_relaxed);
    if (2 * from->next >= from->waiting.count) {
        const size_t left = from->waiting.count - from->next;
        from->waiting.count = 0;
        VECTOR_CLOSE_UP(from->waiting, from->next, left);
        from->next = 0;
    }
    return taken;
}

/* It is held for less time than a thread takes to fall asleep. */
void turns_lock(turn_queue *queue) {
    for (unsigned tries = 1; queue->is_locked || atomic_exchange(&queue->is_locked, true); tries++)
        if (tries % LOCK_TRIES == 0) sched_yield();
}

void turns_unlock(turn_queue *queue) {
    atomic_store_explicit(&queue->is_locked, false, memory_order_release);
}

um_status turns_share(turn_queue *to, const turn *added, size_t count) {
    um_status status = UM_OK;
    turns_lock(to);
    for (size_t i = 0; i < count && status == UM_OK; i++) status = turns_add(to, added[i]);
    turns_unlock(to);
    return status;
}

bool turns_await(turn_queue *from, turn *taken) {
    for (;;) {
        while (from->is_empty && from->busy > 0 && !from->has_failed) sched_yield();
        turns_lock(from);
        const bool has_turn = from->work > 0 && !from->has_failed;
        if (has_turn) {
            from->busy++;
            *taken = turns_take(from);
        }
        const bool is_over = from->busy == 0 || from->has_failed;
        turns_unlock(from);
        if (has_turn || is_over) return has_turn;
    }
}

void turns_finish(turn_queue *queue, um_status outcome) {
    if (outcome != UM_OK) queue->has_failed = true;
    queue->busy--;
}
