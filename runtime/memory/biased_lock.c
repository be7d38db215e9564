#include "memory/biased_lock.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* So many turns in a row pay for the microseconds that a revocation takes. */
enum { STREAK_FOR_BIAS = 2000 };

_Thread_local biased_lock *favoured_lock;

static bool can_bias;
static pthread_key_t at_thread_exit;

static bool membarrier(int command) {
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

static void let_go(void *unused) {
    (void)unused;
    if (favoured_lock) atomic_store_explicit(&favoured_lock->bias, BIAS_NONE, memory_order_release);
    favoured_lock = NULL;
}

/* Registering is slow once there are other threads. */
__attribute__((constructor(101))) static void prepare_bias(void) {
    can_bias = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) &&
               pthread_key_create(&at_thread_exit, let_go) == 0;
}

void lock_back_off(unsigned attempt) {
    if (attempt >= 200) sched_yield();
}

static void revoke_bias(biased_lock *held) {
    lock_bias expected = BIAS_HELD;
    if (!atomic_compare_exchange_strong(&held->bias, &expected, BIAS_REVOKED)) return;
    /* A sandbox may have forbidden the call since. No store stays unseen for so long. */
    if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) usleep(10000);
    for (unsigned attempt = 0; atomic_load(&held->is_inside); attempt++) lock_back_off(attempt);
}

static void count_streak(biased_lock *held, lock_holder as) {
    held->streak = held->last_thread == &favoured_lock ? held->streak + 1 : 0;
    held->last_thread = &favoured_lock;
    if (as != HELD_BY_ALLOCATOR || held->streak < STREAK_FOR_BIAS || !can_bias) return;
    if (pthread_setspecific(at_thread_exit, held) != 0) return;
    let_go(NULL);
    favoured_lock = held;
    atomic_store_explicit(&held->bias, BIAS_HELD, memory_order_relaxed);
}

lock_holder lock_try(biased_lock *wanted, lock_holder as) {
    lock_holder holder = atomic_load_explicit(&wanted->holder, memory_order_relaxed);
    if (holder != HELD_BY_NOBODY || !atomic_compare_exchange_strong(&wanted->holder, &holder, as))
        return holder;
    if (favoured_lock && atomic_load(&favoured_lock->bias) == BIAS_REVOKED) let_go(NULL);
    const lock_bias bias = atomic_load(&wanted->bias);
    if (bias == BIAS_NONE) count_streak(wanted, as);
    if (bias == BIAS_HELD && wanted != favoured_lock) {
        revoke_bias(wanted);
        wanted->streak = 0;
    }
    return HELD_BY_NOBODY;
}
