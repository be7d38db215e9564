/* Where managed memory is exclusive, the host's accesses and um's launches take turns. */
#ifndef UM_BACKEND_GATE_H
#define UM_BACKEND_GATE_H

#include "backend/failure.h"
#include "backend/journal.h"

/* Whether a host access can begin at once. */
static inline bool gate_is_clear(host_wait wait) {
    return !platform_is_exclusive && !journal_may_be_pending(wait) &&
           !atomic_load_explicit(&has_faulted, memory_order_relaxed);
}

um_status gate_begin_launch(void);

/* Gives `launched` back, unless a wait that the launch made necessary fails. */
um_status gate_end_launch(um_status launched);

#endif
