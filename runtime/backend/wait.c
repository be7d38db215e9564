#include "backend/wait.h"

#include <inttypes.h>

#include "backend/blame.h"
#include "backend/failure.h"
#include "backend/journal.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"

enum { NS_PER_MS = 1000 * 1000, NOTICE_SECONDS = 10, STREAM_QUERIES = 256 };

static struct { _Atomic uint64_t begun, succeeded; } device_waits[MAX_DEVICES];

static um_status fail_timeout(int64_t timeout_ms, bool is_from_variable) {
    text cause = {0};
    text_add(&cause, "timed out after %" PRId64 " ms%s: ", timeout_ms,
             is_from_variable ? " (UM_TIMEOUT_MS)" : "");
    blame_delay(&cause);
    text_add(&cause, "; wait again, or look for a loop that never ends");
    return fail_with(UM_ERROR_TIMEOUT, &cause);
}

static void give_notice(void) {
    const api_call *call = current_call;
    text notice = {0};
    if (call && call->site.file)
        text_add(&notice, "%s:%d: ", site_file(call->site), call->site.line);
    text_add(&notice, "%s has waited for %d seconds: ", call ? call->name : "a call",
             NOTICE_SECONDS);
    blame_delay(&notice);
    text_say("um: %s; the wait goes on, and UM_TIMEOUT_MS would limit it", text_chars(&notice));
    text_release(&notice);
}

um_status waiter_pause(waiter *waiter) {
    const int64_t now = now_ns();
    if (waiter->began_ns == 0) waiter->began_ns = now;
    const int64_t waited_ns = now - waiter->began_ns;
    const bool is_from_variable = waiter->timeout_ms == UM_NO_NUMBER_;
    const int64_t timeout_ms = is_from_variable ? settings_get()->timeout_ms : waiter->timeout_ms;
    if (timeout_ms != UM_NO_NUMBER_) {
        if (waited_ns / NS_PER_MS >= timeout_ms) return fail_timeout(timeout_ms, is_from_variable);
    } else if (!waiter->has_spoken && waited_ns / NS_PER_MS >= NOTICE_SECONDS * 1000) {
        waiter->has_spoken = true;
        give_notice();
    }
    platform->pause(waited_ns);
    return UM_OK;
}

um_status check_wait(int device, platform_error error) {
    return error == PLATFORM_GONE ? UM_OK : check_on_device(device, error, "wait for the device");
}

static um_status wait_for_ticket(waiter *waiter, stream_log *log, uint64_t ticket) {
    platform_error error;
    POLL(waiter, error, log_poll(log, ticket));
    return check_wait(log->device, error);
}

bool backend_has_finished(launch_mark mark) {
    return log_poll(mark.queue, mark.ticket) == PLATFORM_OK;
}

um_status backend_wait_launch(launch_mark mark, int64_t timeout_ms) {
    return wait_for_ticket(&(waiter){.timeout_ms = timeout_ms}, mark.queue, mark.ticket);
}

um_status wait_for_launches(waiter *waiter, host_wait wait) {
    if (!journal_may_be_pending(wait)) return UM_OK;
    for (stream_log *each = journal_logs(); each; each = each->next)
        TRY(wait_for_ticket(waiter, each, log_target(each, wait)));
    return UM_OK;
}

um_status wait_for_event(waiter *waiter, int device, platform_event *event) {
    platform_error error;
    POLL(waiter, error, platform->query_event(device, event));
    return check_wait(device, error);
}

/* ---- An event for one wait. Making it would be much of a short wait, so a device keeps a spare
 * one. ---- */

typedef struct spare_event {
    atomic_bool is_lent;
    bool is_made;
    unsigned epoch;
    platform_event event;
} spare_event;

static spare_event spares[MAX_DEVICES];

/* Points *event at the spare one if that is free; otherwise makes the one that it points at. */
static platform_error borrow_event(int device, platform_event **event) {
    spare_event *spare = &spares[device];
    if (atomic_exchange(&spare->is_lent, true)) return platform->create_event(device, *event);
    *event = &spare->event;
    if (spare->is_made && spare->epoch == backend_epoch(device)) return PLATFORM_OK;
    const platform_error error = platform->create_event(device, *event);
    spare->is_made = !error;
    spare->epoch = backend_epoch(device);
    if (error) atomic_store(&spare->is_lent, false);
    return error;
}

static void return_event(int device, platform_event *event) {
    if (event == &spares[device].event)
        atomic_store(&spares[device].is_lent, false);
    else if (platform->destroy_event)
        platform->destroy_event(device, event);
}

/* ---- The whole device ---- */

/* Where the driver cannot mark all of its work, only the program's own kernels in non-blocking
 * streams are left to the last step, which has no time limit. */
static um_status wait_piecemeal(waiter *waiter, int device, platform_event *event) {
    TRY(wait_for_launches(waiter, WAIT_FOR_LAUNCHES));
    TRY(check_wait(device, platform->record(device, event, NULL)));
    TRY(wait_for_event(waiter, device, event));
    return check_wait(device, platform->finish_device(device));
}

/* It has passed, so this does not wait. */
static um_status flush_up_to(int device, platform_event *event) {
    if (!platform->finish_event) return UM_OK;
    return check_wait(device, platform->finish_event(device, event));
}

static um_status wait_through(waiter *waiter, int device, platform_event *event) {
    const platform_error error = platform->record_all(device, event);
    if (error == PLATFORM_UNABLE) return wait_piecemeal(waiter, device, event);
    TRY(check_wait(device, error));
    TRY(wait_for_event(waiter, device, event));
    if (backend_is_exclusive) return check_wait(device, platform->finish_device(device));
    return waiter->flushes ? flush_up_to(device, event) : UM_OK;
}

um_status wait_for_device(waiter *waiter, int device) {
    const uint64_t moment = journal_now();
    const uint64_t number = atomic_fetch_add(&device_waits[device].begun, 1) + 1;
    platform_event *event = &(platform_event){0};
    const platform_error error = borrow_event(device, &event);
    if (error) return check_wait(device, error);
    const um_status status = wait_through(waiter, device, event);
    return_event(device, event);
    TRY(status);
    journal_settle(device, NULL, moment);
    uint64_t known = atomic_load(&device_waits[device].succeeded);
    while (known < number &&
           !atomic_compare_exchange_weak(&device_waits[device].succeeded, &known, number)) {
    }
    return UM_OK;
}

/* Marks all work, or that of the legacy stream, and gives it a moment to finish. */
static platform_error probe(int device, bool marks_all) {
    platform_event *event = &(platform_event){0};
    platform_error error = borrow_event(device, &event);
    if (error) return error;
    const int64_t deadline = now_ns() + MOMENT_NS;
    error = marks_all ? platform->record_all(device, event) : platform->record(device, event, NULL);
    if (!error) error = platform->query_event(device, event);
    while (error == PLATFORM_BUSY && now_ns() < deadline)
        error = platform->query_event(device, event);
    return_event(device, event);
    return error;
}

bool device_is_idle(int device) {
    return probe(device, true) == PLATFORM_OK;
}

bool backend_free_would_wait(int device) {
    return platform->free_may_wait && probe(device, true) == PLATFORM_BUSY;
}

/* Marking all work would break a capture in a non-blocking stream, of which um may not know. */
bool backend_is_ready(int device) {
    stream_facts facts;
    return !backend_in_kernel() && platform->inspect(device, NULL, &facts) == PLATFORM_OK &&
           !journal_is_busy() && probe(device, false) == PLATFORM_OK;
}

uint64_t wait_moment(int device) {
    return atomic_load(&device_waits[device].begun);
}

bool has_waited_since(int device, uint64_t moment) {
    return atomic_load(&device_waits[device].succeeded) > moment;
}

static um_status wait_for_all(waiter *waiter, int device) {
    if (backend_in_kernel()) return UM_OK;
    TRY(backend_refuse_fault());
    TRY(wait_for_device(waiter, device));
    return wait_for_launches(waiter, WAIT_FOR_LAUNCHES);
}

um_status backend_wait_device(int device, int64_t timeout_ms) {
    return wait_for_all(&(waiter){.timeout_ms = timeout_ms, .flushes = true}, device);
}

um_status backend_follow_device(int device) {
    TRACE_PHASE(PHASE_WAITING);
    return wait_for_all(&NEW_WAITER, device);
}

/* ---- One stream ---- */

/* Leaves *has_passed alone for a stream that takes no event of this device, as another's. */
static um_status wait_behind_event(waiter *waiter, int device, backend_stream *stream,
                                   bool *has_passed) {
    platform_event *event = &(platform_event){0};
    const platform_error error = borrow_event(device, &event);
    if (error) return check_wait(device, error);
    um_status status = UM_OK;
    if (platform->record(device, event, stream) == PLATFORM_OK) {
        status = wait_for_event(waiter, device, event);
        if (status == UM_OK) status = flush_up_to(device, event);
        *has_passed = true;
    }
    return_event(device, event);
    return status;
}

/* Asking the stream itself is quickest, but other threads might never let it run empty. So a longer
 * wait is for an event, which sets *is_flushed. */
static um_status poll_stream(waiter *waiter, int device, backend_stream *stream, bool *is_flushed) {
    for (size_t queries = 1; !*is_flushed; queries++) {
        const platform_error error = platform->query_stream(device, stream);
        if (error != PLATFORM_BUSY) return check_wait(device, error);
        TRY(waiter_pause(waiter));
        if (queries == STREAM_QUERIES) TRY(wait_behind_event(waiter, device, stream, is_flushed));
    }
    return UM_OK;
}

static platform_error inspect_uncaptured(int device, backend_stream *stream, stream_facts *facts) {
    const platform_error error = platform->inspect(device, stream, facts);
    return !error && facts->is_captured ? PLATFORM_CAPTURING : error;
}

um_status backend_wait_stream(int device, backend_stream *stream, int64_t timeout_ms) {
    if (backend_in_kernel()) return UM_OK;
    TRY(backend_refuse_fault());
    const uint64_t moment = journal_now();
    stream_facts facts;
    const platform_error error = inspect_uncaptured(device, stream, &facts);
    if (error) return check_wait(device, error);
    bool is_flushed = false;
    TRY(poll_stream(&(waiter){.timeout_ms = timeout_ms}, device, stream, &is_flushed));
    const bool needs_flush = journal_settle(device, &facts, moment) && !is_flushed;
    if (!platform->finish_stream || !(needs_flush || backend_is_exclusive)) return UM_OK;
    return check_wait(device, platform->finish_stream(device, stream));
}

um_status backend_refuse_capture(int device, backend_stream *stream) {
    stream_facts facts;
    return check_on_device(device, inspect_uncaptured(device, stream, &facts), "queue a copy");
}
