/* The record of um's launches: which are pending, in which stream, and where each came from. */
#ifndef UM_BACKEND_JOURNAL_H
#define UM_BACKEND_JOURNAL_H

#include <pthread.h>

#include "backend/platform.h"

enum { LANE_NOTES = 2048 };

/* One kernel at one site. */
typedef struct origin {
    const char *kernel;
    um_site site;
    uint64_t launches;
    struct origin *next;
} origin;

typedef struct launch_note {
    origin *origin;
    uint64_t count; /* from 1, among the launches of its origin */
    bool marks_start, marks_end;
} launch_note;

/* The launches of one stream, which have rising tickets. A lane lasts as long as the process, and
 * an idle one passes to another stream. The journal's lock guards the fields that change. */
typedef struct lane {
    int device;
    unsigned epoch;
    uint64_t stream_id;
    progress *progress;
    platform_event event;
    pthread_mutex_t order; /* held while queueing, so that tickets have the stream's order */
    unsigned users;        /* threads that are about to launch in it */
    uint64_t serial;       /* of its last launch, among those of all lanes */
    uint64_t issued;       /* the last ticket that was queued */
    uint64_t writer;       /* the last one with touches_host */
    uint64_t recorded;     /* the last one that `event` follows */
    uint64_t done;         /* the last one that is known to have finished */
    struct lane *next;
    launch_note notes[LANE_NOTES]; /* of the latest tickets */
} lane;

void journal_lock(void);
void journal_unlock(void);

/* The list only grows, at its head, so it can be walked with no lock. */
lane *journal_lanes(void);

/* For each kind of wait, the number of lanes that may have something to wait for. */
extern atomic_uint journal_pending_lanes[WAIT_FOR_LAUNCHES + 1];

static inline bool journal_may_be_pending(host_wait wait) {
    return atomic_load_explicit(&journal_pending_lanes[wait], memory_order_acquire) != 0;
}

/* Finds the stream's lane, and keeps it for that stream until lane_leave. */
platform_error lane_join(int device, uint64_t stream_id, lane **joined);
void lane_leave(lane *lane);

/* Queues a launch with the lane's next ticket; or gives PLATFORM_BUSY if its stream is full. */
platform_error lane_launch(lane *lane, const launch_request *request);

/* The ticket that such a wait has to see finished. */
uint64_t lane_target(lane *lane, host_wait wait);

/* PLATFORM_OK once that ticket has finished. It never waits. */
platform_error lane_poll(lane *lane, uint64_t ticket);

/* Names the present moment, for journal_settle. */
uint64_t journal_now(void);

/* Notes that all that was queued by that moment has finished: in one stream, or in all of the
 * device's if stream is NULL. True if that is news. */
bool journal_settle(int device, const stream_facts *stream, uint64_t moment);

/* Whether any launch is unfinished. It asks the device, and never waits. */
bool journal_is_busy(void);

#endif
