/* Events. Their records are never freed, so that a stale handle is always recognised. */
#include <string.h>

#include "state.h"

typedef struct CUevent_st {
    const context *owner;
    const char *end; /* why the handle is no longer valid, or NULL */
    point_list after;
    point captured; /* a step of a capture, if that is where it was recorded */
    struct CUevent_st *next;
} event;

static event *all_events;

static event *event_of(cudaEvent_t handle) {
    if (!handle) misuse("a NULL event was used");
    if (handle->end) misuse("an event was used after %s", handle->end);
    return handle;
}

static cudaError_t create(cudaEvent_t *result, unsigned flags) {
    if (!result || flags & ~(unsigned)(cudaEventBlockingSync | cudaEventDisableTiming))
        return cudaErrorInvalidValue;
    event *made = must_allocate(sizeof *made);
    *made = (event){bound_context, .next = all_events};
    totals.events++;
    return PUT(result, all_events = made);
}

static cudaError_t end(event *mark, const char *cause) {
    points_clear(&mark->after);
    mark->end = cause;
    totals.events--;
    return cudaSuccess;
}

void events_lose(const context *owner) {
    for (event *mark = all_events; mark; mark = mark->next)
        if (mark->owner == owner && !mark->end) end(mark, "cudaDeviceReset");
}

static cudaError_t record(event *mark, stream *in) {
    if (mark->owner != in->owner) return cudaErrorInvalidResourceHandle;
    CHECK(queue_add(in, work_new(WORK_TRANSFER, NULL, NULL, 0)));
    points_clear(&mark->after);
    mark->captured = (point){in->capture ? in : NULL, in->captured};
    if (!in->capture) points_add(&mark->after, in);
    return cudaSuccess;
}

cudaError_t event_record_context(const context *owner, cudaEvent_t event) {
    if (event_of(event)->owner != owner) return cudaErrorInvalidResourceHandle;
    CHECK(capture_refuse_context(owner));
    points_clear(&event->after);
    event->captured.in = NULL;
    event->after = points_of_context(owner);
    return cudaSuccess;
}

/* Another thread may record the event anew while these points are waited for. */
static point_list copy_points(const event *mark) {
    const size_t size = mark->after.count * sizeof(point);
    if (size == 0) return (point_list){0};
    return (point_list){memcpy(must_allocate(size), mark->after.points, size), mark->after.count};
}

static cudaError_t ask(const event *mark, cudaError_t (*how)(const context *, point_list)) {
    if (mark->captured.in) {
        (void)capture_refuse_stream(mark->captured.in);
        return cudaErrorCapturedEvent;
    }
    point_list until = copy_points(mark);
    const cudaError_t result = how(mark->owner, until);
    points_clear(&until);
    return result;
}

cudaError_t event_query(cudaEvent_t event) {
    return ask(event_of(event), queue_query);
}

static cudaError_t follow(stream *in, const event *mark, unsigned flags) {
    if (flags != 0) return cudaErrorInvalidValue;
    if (mark->captured.in) return capture_follow(in, mark->captured);
    if (in->capture) {
        (void)capture_refuse_stream(in);
        return cudaErrorStreamCaptureIsolation;
    }
    work *marker = work_new(WORK_TRANSFER, NULL, NULL, 0);
    marker->after = copy_points(mark);
    return queue_add(in, marker);
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return CALL(NEEDS_CONTEXT, create(event, cudaEventDefault));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    return CALL(NEEDS_CONTEXT, create(event, flags));
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return CALL(NEEDS_CONTEXT, end(event_of(event), "cudaEventDestroy"));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return CALL(NEEDS_CONTEXT, record(event_of(event), stream_of(stream)));
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return CALL(NEEDS_NO_CAPTURE, event_query(event));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return CALL(NEEDS_NO_CAPTURE, ask(event_of(event), queue_wait));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return CALL(NEEDS_CONTEXT, follow(stream_of(stream), event_of(event), flags));
}
