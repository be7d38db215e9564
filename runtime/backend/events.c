/* Events that outlive a reset, and that stand in where the driver cannot mark all of its work. */
#include <stdlib.h>

#include "backend/failure.h"
#include "backend/wait.h"
#include "base/error.h"

typedef enum event_state {
    EVENT_UNUSED,
    EVENT_RECORDED,
    EVENT_DEFERRED /* until the next wait for the whole device */
} event_state;

struct backend_event {
    int device;
    unsigned epoch;
    event_state state;
    uint64_t moment; /* when it was deferred */
    platform_event mark;
};

static bool is_lost(const backend_event *event) {
    return event->epoch != backend_epoch(event->device) || backend_is_gone();
}

static um_status create_mark(backend_event *event) {
    TRY(check_on_device(event->device, platform->create_event(event->device, &event->mark),
                        "create an event"));
    event->epoch = backend_epoch(event->device);
    event->state = EVENT_UNUSED;
    return UM_OK;
}

um_status backend_event_create(int device, backend_event **event) {
    backend_event *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->device = device;
    const um_status status = create_mark(made);
    if (status == UM_OK)
        *event = made;
    else
        free(made);
    return status;
}

void backend_event_destroy(backend_event *event) {
    if (event && platform->destroy_event && !is_lost(event))
        platform->destroy_event(event->device, &event->mark);
    free(event);
}

um_status backend_event_record(backend_event *event, backend_stream *stream) {
    if (is_lost(event)) TRY(create_mark(event));
    TRY(check_on_device(event->device, platform->record(event->device, &event->mark, stream),
                        "record an event"));
    event->state = EVENT_RECORDED;
    return UM_OK;
}

um_status backend_event_record_all(backend_event *event) {
    if (backend_is_gone()) return UM_OK;
    if (is_lost(event)) TRY(create_mark(event));
    const platform_error error = platform->record_all(event->device, &event->mark);
    event->state = error ? EVENT_DEFERRED : EVENT_RECORDED;
    event->moment = wait_moment(event->device);
    if (error == PLATFORM_UNABLE || error == PLATFORM_CAPTURING) return UM_OK;
    return check_on_device(event->device, error, "record an event");
}

bool backend_event_is_done(backend_event *event) {
    if (event->state == EVENT_UNUSED || is_lost(event)) return true;
    if (event->state == EVENT_DEFERRED) return has_waited_since(event->device, event->moment);
    return !backend_in_kernel() &&
           platform->query_event(event->device, &event->mark) == PLATFORM_OK;
}

bool backend_event_needs_wait(const backend_event *event) {
    return event->state == EVENT_DEFERRED;
}

um_status backend_event_wait(backend_event *event) {
    if (event->state == EVENT_UNUSED || is_lost(event) || backend_in_kernel()) return UM_OK;
    TRY(refuse_after_fault());
    waiter waiter = NEW_WAITER;
    if (event->state == EVENT_RECORDED) return wait_for_event(&waiter, event->device, &event->mark);
    return backend_event_is_done(event) ? UM_OK : wait_for_device(&waiter, event->device);
}
