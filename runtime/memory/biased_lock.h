/* A spin lock that costs no atomic instruction while one thread keeps it to itself.
 *
 * A thread that takes a lock many times in a row is given its bias, and from then on enters with a
 * plain store and load. Any other thread first revokes the bias, and membarrier stands in for the
 * fence that the owner left out. */
#ifndef UM_MEMORY_BIASED_LOCK_H
#define UM_MEMORY_BIASED_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

typedef enum lock_holder { HELD_BY_NOBODY, HELD_BY_ALLOCATOR, HELD_BY_VISITOR } lock_holder;

/* A revoked bias is not given again until its owner has let go, so is_inside has one writer. */
typedef enum lock_bias { BIAS_NONE, BIAS_HELD, BIAS_REVOKED } lock_bias;

/* Starts zeroed. */
typedef struct biased_lock {
    _Atomic lock_holder holder;
    _Atomic lock_bias bias;
    atomic_bool is_inside;
    unsigned streak;
    const void *last_thread;
} biased_lock;

/* The one lock whose bias this thread has been given, or NULL. */
extern _Thread_local biased_lock *favoured_lock;

static inline void lock_leave_favoured(biased_lock *favoured) {
    atomic_store_explicit(&favoured->is_inside, false, memory_order_release);
}

/* Takes favoured_lock, unless the bias has been revoked. */
static inline bool lock_enter_favoured(biased_lock *favoured) {
    atomic_store_explicit(&favoured->is_inside, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&favoured->bias, memory_order_acquire) == BIAS_HELD) return true;
    lock_leave_favoured(favoured);
    return false;
}

/* Gives HELD_BY_NOBODY if it has taken the lock, and otherwise who has it. Only an allocator can
 * gain the bias. */
lock_holder lock_try(biased_lock *wanted, lock_holder as);

static inline void lock_release(biased_lock *held) {
    atomic_store_explicit(&held->holder, HELD_BY_NOBODY, memory_order_release);
}

/* Between attempts: locks are mostly held for nanoseconds, but a holder may have lost its core. */
void lock_back_off(unsigned attempt);

#endif
