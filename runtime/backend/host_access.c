#include "backend/host_access.h"

#include "backend/failure.h"
#include "backend/journal.h"
#include "backend/wait.h"
#include "base/error.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth;

/* The thread whose turn it is may itself be waiting for a kernel that never ends. */
static um_status take(waiter *waiter) {
    while (depth == 0 && pthread_mutex_trylock(&turn) != 0) TRY(waiter_pause(waiter));
    depth++;
    return UM_OK;
}

static void release(void) {
    if (--depth == 0) pthread_mutex_unlock(&turn);
}

static um_status wait_for_every_kernel(waiter *waiter) {
    for (int device = 0; device < MAX_DEVICES; device++) {
        const platform_error error = platform->join(device);
        if (error == PLATFORM_UNABLE) continue;
        TRY(check_wait(device, error));
        /* A query that finds all work done gives managed memory back, as a wait does. */
        if (journal_may_be_pending(WAIT_FOR_LAUNCHES) || !device_is_idle(device))
            TRY(wait_for_device(waiter, device));
    }
    return UM_OK;
}

static um_status wait_for_turn(host_wait wait) {
    if (backend_in_kernel()) return UM_OK;
    TRY(backend_refuse_fault());
    TRACE_PHASE(PHASE_WAITING);
    waiter waiter = NEW_WAITER;
    if (!backend_is_exclusive) return wait_for_launches(&waiter, wait);
    TRY(take(&waiter));
    const um_status status = wait_for_every_kernel(&waiter);
    if (status != UM_OK) release();
    return status;
}

um_status backend_begin_host_access(host_wait wait) {
    if (!host_access_is_free(wait)) TRY(wait_for_turn(wait));
    if (wait == WAIT_FOR_NOTHING || !backend_has_news || backend_in_kernel()) return UM_OK;
    const um_status status = backend_news_taker->settle(wait);
    if (status != UM_OK) backend_end_host_access();
    return status;
}

void backend_end_host_access(void) {
    if (backend_is_exclusive && !backend_in_kernel()) release();
}

bool backend_has_pending_work(void) {
    if (backend_in_kernel()) return true;
    return platform->has_work ? platform->has_work() : journal_is_busy();
}

um_status host_access_admit_launch(void) {
    return backend_is_exclusive ? take(&NEW_WAITER) : UM_OK;
}

um_status host_access_end_launch(um_status launched) {
    if (!backend_is_exclusive) return launched;
    /* A hook has launched, and the call that ran it goes on to touch managed memory. */
    const bool must_wait = launched == UM_OK && depth > 1;
    const um_status status = must_wait ? wait_for_every_kernel(&NEW_WAITER) : launched;
    release();
    return status;
}
