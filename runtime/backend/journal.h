/* The record of um's launches: which are pending, in which stream, and where each came from. */
#ifndef UM_BACKEND_JOURNAL_H
#define UM_BACKEND_JOURNAL_H

#include <pthread.h>

#include "backend/platform.h"

enum { LOG_NOTES = 2048 };

/* One kernel at one site. */
typedef struct launch_site {
    const char *kernel; /* this and the place's file are copies, which outlast a dlclose */
    um_site place;
    const char *kernel_key, *file_key; /* what they are copies of */
    uint64_t launches;
    struct launch_site *next;
} launch_site;

typedef struct launch_note {
    launch_site *site;
    uint64_t count; /* from 1, among the launches of its site */
    bool marks_start, marks_end;
} launch_note;

/* The launches of one stream, which have rising tickets. A log lasts as long as the process, and
 * an idle one passes to another stream. The journal's lock guards the fields that change. */
typedef struct stream_log {
    int device;
    unsigned epoch;
    uint64_t stream_id;
    progress *progress;
    platform_event event;
    pthread_mutex_t order; /* held while queueing, so that tickets have the stream's order */
    unsigned users;        /* threads that are about to launch in it */
    uint64_t serial;       /* of its last launch, among those of all logs */
    uint64_t issued;       /* the last ticket that was queued */
    uint64_t writer;       /* the last one with touches_host */
    uint64_t recorded;     /* the last one that `event` follows */
    uint64_t done;         /* the last one that is known to have finished */
    struct stream_log *next;
    launch_note notes[LOG_NOTES]; /* of the latest tickets */
} stream_log;

void journal_lock(void);
void journal_unlock(void);

/* The list only grows, at its head, so it can be walked with no lock. */
stream_log *journal_logs(void);

/* For each kind of wait, the number of logs that may have something to wait for. */
extern atomic_uint journal_pending_logs[WAIT_FOR_LAUNCHES + 1];

static inline bool journal_may_be_pending(host_wait wait) {
    return atomic_load_explicit(&journal_pending_logs[wait], memory_order_acquire) != 0;
}

/* Finds the stream's log, and keeps it for that stream until log_leave. */
platform_error log_join(int device, uint64_t stream_id, stream_log **joined);
void log_leave(stream_log *log);

/* Queues a launch with the log's next ticket; or gives PLATFORM_BUSY if its stream is full. */
platform_error log_launch(stream_log *log, const launch_request *request);

/* The ticket that such a wait has to see finished. */
uint64_t log_target(stream_log *log, host_wait wait);

/* PLATFORM_OK once that ticket has finished. It never waits. */
platform_error log_poll(stream_log *log, uint64_t ticket);

/* Later launches are counted anew, since their names may lie where others did. */
void journal_forget_sites(void);

/* Names the present moment, for journal_settle. */
uint64_t journal_now(void);

/* Notes that all that was queued by that moment has finished: in one stream, or in all of the
 * device's if stream is NULL. True if that is news. */
bool journal_settle(int device, const stream_facts *stream, uint64_t moment);

/* Whether any launch is unfinished. It asks the device, and never waits. */
bool journal_is_busy(void);

#endif
