/* UM_TRACE: a line for a public call, with what it moved and where its time went. */
#ifndef UM_BASE_TRACE_H
#define UM_BASE_TRACE_H

#include <stdatomic.h>

#include "base/settings.h"
#include "base/text.h"

/* The bytes that copies have been asked to move. Any thread may add to it. */
typedef struct traffic {
    atomic_size_t to_device, to_host;
} traffic;

static inline void traffic_add(traffic *to, bool is_upload, size_t size) {
    atomic_fetch_add_explicit(is_upload ? &to->to_device : &to->to_host, size,
                              memory_order_relaxed);
}

typedef enum trace_phase {
    PHASE_WAITING,
    PHASE_WALKING, /* all that is in no other phase */
    PHASE_ALLOCATING,
    PHASE_COPYING,
    PHASE_QUEUEING,
    PHASE_COUNT
} trace_phase;

typedef struct trace {
    bool is_open; /* the rest is set only if this is */
    trace_phase phase;
    int64_t phase_start, spent[PHASE_COUNT]; /* in nanoseconds */
    const traffic *watched;
    size_t to_device, to_host; /* of that, at the start */
    text amounts, notes;
    struct trace *outer;
} trace;

extern _Thread_local trace *current_trace;

/* Traces the current call from here to the end of the block. The line tells what has been added to
 * `watched` by then, unless that is NULL. */
#define TRACE_CALL(watched)                                                                        \
    __attribute__((cleanup(trace_end))) trace traced;                                              \
    traced.is_open = settings_get()->trace;                                                        \
    if (traced.is_open) trace_open(&traced, watched)

/* Lays this thread's time to a phase, from here to the end of the block. */
#define TRACE_PHASE(phase)                                                                         \
    __attribute__((cleanup(trace_resume), unused)) const trace_phase outer_phase =                 \
        current_trace ? trace_switch(phase) : PHASE_COUNT

/* These do nothing outside a trace. "1.5 MiB" goes before `what`; a note is given once. */
void trace_amount(size_t bytes, const char *what);
__attribute__((format(printf, 1, 2))) void trace_note(const char *format, ...);

/* ---- Behind the macros ---- */

void trace_open(trace *line, const traffic *watched);
void trace_close(trace *line);

/* Gives the phase that it leaves. */
trace_phase trace_switch(trace_phase next);

static inline void trace_end(trace *line) {
    if (line->is_open) trace_close(line);
}

static inline void trace_resume(const trace_phase *outer) {
    if (*outer != PHASE_COUNT) trace_switch(*outer);
}

#endif
