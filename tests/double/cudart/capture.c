/* Stream capture, what it forbids, and the graphs that it yields. */
#include <stdlib.h>

#include "state.h"

typedef struct CUgraph_st {
    work_list nodes;
    enum cudaStreamCaptureMode mode;
    pthread_t thread;
    const stream *origin;
    bool is_invalid;
} graph;

struct CUgraphExec_st {
    work_list nodes;
};

static _Thread_local enum cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

static bool is_own(const graph *capture) {
    return pthread_equal(capture->thread, pthread_self());
}

typedef bool conflict_fn(const stream *capturing, const context *owner);

static bool bars_unsafe_calls(const stream *capturing, const context *owner) {
    (void)owner;
    const graph *capture = capturing->capture;
    if (thread_mode == cudaStreamCaptureModeRelaxed) return false;
    if (is_own(capture)) return capture->mode != cudaStreamCaptureModeRelaxed;
    return capture->mode == cudaStreamCaptureModeGlobal &&
           thread_mode == cudaStreamCaptureModeGlobal;
}

static bool is_in_context(const stream *capturing, const context *owner) {
    return capturing->owner == owner;
}

static bool blocks_legacy(const stream *capturing, const context *owner) {
    return capturing->owner == owner && !(capturing->flags & cudaStreamNonBlocking);
}

static cudaError_t invalidate(conflict_fn *conflicts, const context *owner, cudaError_t error) {
    cudaError_t result = cudaSuccess;
    for (const stream *in = all_streams; in; in = in->next) {
        if (!in->capture || !conflicts(in, owner)) continue;
        in->capture->is_invalid = true;
        result = error;
    }
    return result;
}

cudaError_t capture_refuse_unsafe(void) {
    return invalidate(bars_unsafe_calls, NULL, cudaErrorStreamCaptureUnsupported);
}

cudaError_t capture_refuse_context(const context *owner) {
    return invalidate(is_in_context, owner, cudaErrorStreamCaptureUnsupported);
}

cudaError_t capture_refuse_stream(const stream *in) {
    if (stream_is_legacy(in))
        return invalidate(blocks_legacy, in->owner, cudaErrorStreamCaptureImplicit);
    if (!in->capture) return cudaSuccess;
    in->capture->is_invalid = true;
    return cudaErrorStreamCaptureUnsupported;
}

cudaError_t capture_add(stream *in, work *item) {
    if (in->capture->is_invalid) {
        work_free(item);
        return cudaErrorStreamCaptureInvalidated;
    }
    if (!item->run) {
        work_free(item);
        return cudaSuccess;
    }
    work_append(&in->capture->nodes, item);
    in->captured++;
    return cudaSuccess;
}

cudaError_t capture_follow(stream *in, point step) {
    graph *capture = step.in->capture;
    if (!capture) return cudaErrorCapturedEvent;
    if (capture->is_invalid) return cudaErrorStreamCaptureInvalidated;
    if (stream_is_legacy(in) || (in->capture && in->capture != capture)) {
        capture->is_invalid = true;
        return in->capture ? cudaErrorStreamCaptureMerge : cudaErrorStreamCaptureImplicit;
    }
    if (!in->capture) in->captured++;
    in->capture = capture;
    if (in == capture->origin) step.in->joined = step.count;
    return cudaSuccess;
}

static work *copy_of(const work *node) {
    return work_new(node->kind, node->run, node->arguments, node->size);
}

static void free_nodes(work_list nodes) {
    for (work *node = nodes.first, *next; node; node = next) {
        next = node->next;
        work_free(node);
    }
}

static cudaError_t destroy_graph(graph *recorded) {
    free_nodes(recorded->nodes);
    free(recorded);
    return cudaSuccess;
}

static cudaError_t destroy_runnable(cudaGraphExec_t runnable) {
    free_nodes(runnable->nodes);
    free(runnable);
    return cudaSuccess;
}

static cudaError_t begin(stream *in, enum cudaStreamCaptureMode mode) {
    if (stream_is_legacy(in)) return cudaErrorStreamCaptureUnsupported;
    if (in->capture) return cudaErrorIllegalState;
    in->capture = must_allocate(sizeof *in->capture);
    *in->capture = (graph){.mode = mode, .thread = pthread_self(), .origin = in};
    return cudaSuccess;
}

static cudaError_t finish(stream *in, cudaGraph_t *result) {
    graph *capture = in->capture;
    if (!capture) return cudaErrorIllegalState;
    if (capture->mode != cudaStreamCaptureModeRelaxed && !is_own(capture))
        return cudaErrorStreamCaptureWrongThread;
    if (in != capture->origin) return cudaErrorStreamCaptureUnmatched;
    cudaError_t outcome = cudaSuccess;
    for (stream *member = all_streams; member; member = member->next) {
        if (member->capture != capture) continue;
        if (member != in && member->joined != member->captured)
            outcome = cudaErrorStreamCaptureUnjoined;
        member->capture = NULL;
    }
    if (capture->is_invalid) outcome = cudaErrorStreamCaptureInvalidated;
    *result = outcome == cudaSuccess ? capture : NULL;
    if (outcome != cudaSuccess) destroy_graph(capture);
    return outcome;
}

cudaError_t capture_status(const stream *in, enum cudaStreamCaptureStatus *status) {
    for (const stream *other = all_streams; other && stream_is_legacy(in); other = other->next)
        if (other->capture && blocks_legacy(other, in->owner))
            return cudaErrorStreamCaptureImplicit;
    if (!in->capture) return PUT(status, cudaStreamCaptureStatusNone);
    return PUT(status, in->capture->is_invalid ? cudaStreamCaptureStatusInvalidated
                                               : cudaStreamCaptureStatusActive);
}

static cudaError_t exchange_mode(enum cudaStreamCaptureMode *mode) {
    const enum cudaStreamCaptureMode old = thread_mode;
    if (!mode || *mode > cudaStreamCaptureModeRelaxed) return cudaErrorInvalidValue;
    thread_mode = *mode;
    return PUT(mode, old);
}

static cudaError_t instantiate(cudaGraphExec_t *result, const graph *recorded) {
    *result = must_allocate(sizeof **result);
    for (const work *node = recorded->nodes.first; node; node = node->next)
        work_append(&(*result)->nodes, copy_of(node));
    return cudaSuccess;
}

static cudaError_t replay(cudaGraphExec_t runnable, stream *in) {
    for (const work *node = runnable->nodes.first; node; node = node->next)
        CHECK(queue_add(in, copy_of(node)));
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    return CALL(NEEDS_CONTEXT, begin(stream_of(stream), mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    return CALL(NEEDS_CONTEXT, finish(stream_of(stream), pGraph));
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream,
                                  enum cudaStreamCaptureStatus *pCaptureStatus) {
    return CALL(NEEDS_CONTEXT, capture_status(stream_of(stream), pCaptureStatus));
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode) {
    return CALL(NEEDS_DRIVER, exchange_mode(mode));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags) {
    return CALL(NEEDS_CONTEXT, flags ? cudaErrorInvalidValue : instantiate(pGraphExec, graph));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    return CALL(NEEDS_CONTEXT, replay(graphExec, stream_of(stream)));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return CALL(NEEDS_CONTEXT, destroy_graph(graph));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    return CALL(NEEDS_CONTEXT, destroy_runnable(graphExec));
}
