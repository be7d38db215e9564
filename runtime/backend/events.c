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
    backend_event *next; /* its part on another device */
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
    for (backend_event *next; event; event = next) {
        next = event->next;
        if (platform->destroy_event && !is_lost(event))
            platform->destroy_event(event->device, &event->mark);
        free(event);
    }
}

um_status backend_event_record(backend_event *event, backend_stream *stream) {
    if (is_lost(event)) TRY(create_mark(event));
    TRY(check_on_device(event->device, platform->record(event->device, &event->mark, stream),
                        "record an event"));
    event->state = EVENT_RECORDED;
    return UM_OK;
}

static um_status record_device(backend_event *part) {
    if (is_lost(part)) TRY(create_mark(part));
    const platform_error error = platform->record_all(part->device, &part->mark);
    part->state = error ? EVENT_DEFERRED : EVENT_RECORDED;
    part->moment = wait_moment(part->device);
    if (error == PLATFORM_UNABLE || error == PLATFORM_CAPTURING) return UM_OK;
    return check_on_device(part->device, error, "record an event");
}

um_status backend_event_record_all(backend_event *event) {
    if (backend_is_gone()) return UM_OK;
    if (!platform->join) return record_device(event);
    for (int device = 0; device < MAX_DEVICES; device++) {
        const platform_error error = platform->join(device);
        if (error == PLATFORM_UNABLE) continue;
        TRY(check_on_device(device, error, "record an event"));
        backend_event **part = &event;
        while (*part && (*part)->device != device) part = &(*part)->next;
        const um_status status = *part ? UM_OK : backend_event_create(device, part);
        if (!*part) return status;
        TRY(record_device(*part));
    }
    return UM_OK;
}

static bool is_part_done(backend_event *part) {
    if (part->state == EVENT_UNUSED || is_lost(part)) return true;
    if (part->state == EVENT_DEFERRED) return has_waited_since(part->device, part->moment);
    return !backend_in_kernel() && platform->query_event(part->device, &part->mark) == PLATFORM_OK;
}

bool backend_event_is_done(backend_event *event) {
    while (event && is_part_done(event)) event = event->next;
    return !event;
}

bool backend_event_needs_wait(const backend_event *event) {
    while (event && (event->state != EVENT_DEFERRED || is_lost(event))) event = event->next;
    return event;
}

um_status backend_event_wait(backend_event *event) {
    waiter waiter = NEW_WAITER;
    for (; event && !backend_in_kernel(); event = event->next) {
        if (event->state == EVENT_UNUSED || is_lost(event)) continue;
        TRY(backend_refuse_fault());
        if (event->state == EVENT_RECORDED)
            TRY(wait_for_event(&waiter, event->device, &event->mark));
        else if (!is_part_done(event))
            TRY(wait_for_device(&waiter, event->device));
    }
    return UM_OK;
}
