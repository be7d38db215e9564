/* Streams. Their records are never freed, so that a stale handle is always recognised. */
#include "state.h"

stream *all_streams;

static _Thread_local stream *per_thread[MOST_DEVICES];

stream *stream_new(context *owner, unsigned flags) {
    stream *in = must_allocate(sizeof *in);
    *in = (stream){owner, all_streams ? all_streams->id + 1 : 1, flags, .next = all_streams};
    return all_streams = in;
}

stream *stream_of(cudaStream_t handle) {
    /* NOLINTBEGIN(performance-no-int-to-ptr): CUDA's own constants */
    const bool is_legacy = !handle || handle == cudaStreamLegacy;
    const bool is_per_thread = handle == cudaStreamPerThread;
    /* NOLINTEND(performance-no-int-to-ptr) */
    if (is_legacy) return bound_context->legacy;
    if (is_per_thread) {
        stream **own = &per_thread[device_of(bound_context)];
        if (!*own || (*own)->end) *own = stream_new(bound_context, cudaStreamDefault);
        return *own;
    }
    for (stream *in = all_streams; in; in = in->next) {
        if (in != handle) continue;
        if (in->end) misuse("a stream was used after %s", in->end);
        return in;
    }
    misuse("%p is not a stream", (void *)handle);
}

bool stream_is_legacy(const stream *in) {
    return in == in->owner->legacy;
}

void streams_lose(const context *owner) {
    for (stream *in = all_streams; in; in = in->next) {
        if (in->owner != owner || in->end) continue;
        in->end = "cudaDeviceReset";
        in->capture = NULL;
    }
}

/* Only new work in the legacy stream is promised to follow other streams; a wait for it is not. */
static cudaError_t ask(stream *in, cudaError_t (*how)(const context *, point_list)) {
    CHECK(capture_refuse_stream(in));
    point end = {in, in->added};
    return how(in->owner, (point_list){&end, 1});
}

cudaError_t stream_wait(stream *in) {
    return ask(in, queue_wait);
}

cudaError_t stream_query(stream *in) {
    return ask(in, queue_query);
}

static cudaError_t create(cudaStream_t *result, unsigned flags) {
    if (flags & ~(unsigned)cudaStreamNonBlocking) return cudaErrorInvalidValue;
    return PUT(result, stream_new(bound_context, flags));
}

/* Its work goes on. */
static cudaError_t destroy(cudaStream_t handle) {
    stream *in = stream_of(handle);
    if (in != handle) return cudaErrorInvalidResourceHandle;
    if (in->capture) misuse("a stream was destroyed during its capture");
    in->end = "cudaStreamDestroy";
    return cudaSuccess;
}

/* CUDA does not say that a capture survives these questions. */
static cudaError_t get_device(const stream *in, int *device) {
    if (in->capture) return capture_refuse_stream(in);
    return PUT(device, device_of(in->owner));
}

static cudaError_t get_id(const stream *in, unsigned long long *id) {
    if (in->capture) return capture_refuse_stream(in);
    return PUT(id, in->id);
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream) {
    return CALL(NEEDS_CONTEXT, create(pStream, cudaStreamDefault));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    return CALL(NEEDS_CONTEXT, create(pStream, flags));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return CALL(NEEDS_CONTEXT, destroy(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return CALL(NEEDS_NO_CAPTURE, stream_wait(stream_of(stream)));
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return CALL(NEEDS_NO_CAPTURE, stream_query(stream_of(stream)));
}

cudaError_t cudaStreamGetFlags(cudaStream_t hStream, unsigned *flags) {
    return CALL(NEEDS_CONTEXT, PUT(flags, stream_of(hStream)->flags));
}

cudaError_t cudaStreamGetId(cudaStream_t hStream, unsigned long long *streamId) {
    return CALL(NEEDS_CONTEXT, get_id(stream_of(hStream), streamId));
}

cudaError_t cudaStreamGetDevice(cudaStream_t hStream, int *device) {
    return CALL(NEEDS_CONTEXT, get_device(stream_of(hStream), device));
}
