/* Where managed memory is exclusive, the host's accesses and um's launches take turns. */
#ifndef UM_BACKEND_HOST_ACCESS_H
#define UM_BACKEND_HOST_ACCESS_H

#include "backend/failure.h"
#include "backend/journal.h"

/* Whether a host access can begin at once. */
static inline bool host_access_is_free(host_wait wait) {
    return !platform_is_exclusive && !journal_may_be_pending(wait) &&
           !atomic_load_explicit(&has_faulted, memory_order_relaxed);
}

um_status host_access_admit_launch(void);

/* Gives `launched` back, unless a wait that the launch made necessary fails. */
um_status host_access_end_launch(um_status launched);

#endif
