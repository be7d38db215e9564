/* The host platform's only stream: work that a thread of its own runs in order. */
#ifndef UM_BACKEND_HOST_QUEUE_H
#define UM_BACKEND_HOST_QUEUE_H

#include "backend/platform.h"

/* The head of a block from the heap, which the queue frees. */
typedef struct work {
    void (*run)(struct work *work);
    /* Unless it is NULL, this gets the ticket as the work leaves the queue. So whoever has seen the
     * ticket can fork a child that finds the queue empty. */
    uint64_t *finished;
    uint64_t ticket;
    struct work *next;
} work;

void queue_open(void);

/* Takes the work over, also when it fails. */
platform_error queue_add(work *work);

/* The place behind all that has been added, and whether the queue has come that far. */
uint64_t queue_end(void);
bool queue_has_reached(uint64_t position);

bool queue_has_work(void);

/* Returns when some work has finished, or after a millisecond. */
void queue_doze(void);

/* True in a child that was forked in the middle of some work, which nobody can finish. */
extern bool queue_is_orphaned;

#endif
