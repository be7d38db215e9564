/* Where managed memory is exclusive, the host's accesses and um's launches take turns. */
#ifndef UM_BACKEND_HOST_ACCESS_H
#define UM_BACKEND_HOST_ACCESS_H

#include "backend/failure.h"
#include "backend/journal.h"

/* Whether a host access can begin at once. */
static inline bool host_access_is_free(host_wait wait) {
    return !backend_is_exclusive && (wait == WAIT_FOR_NOTHING || !journal_may_be_pending(wait)) &&
           !atomic_load_explicit(&has_faulted, memory_order_relaxed);
}

/* backend_enter and such a bracket in one, where neither has anything to do or report; the bracket
 * then needs no end. Gives the current device; or -1, and the caller goes the usual way. */
static inline int backend_enter_quickly(host_wait wait) {
    int device;
    /* Until a platform can be entered, another thread may be setting backend_is_exclusive. */
    const bool is_entered =
        !is_in_twin() && platform->enter(&device) == PLATFORM_OK && host_access_is_free(wait);
    return is_entered ? device : -1;
}

um_status host_access_admit_launch(void);

/* Gives `launched` back, unless a wait that the launch made necessary fails. */
um_status host_access_end_launch(um_status launched);

#endif
