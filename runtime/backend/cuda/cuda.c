/* The cuda platform: its work in streams, and the table of all its calls. */
#include "backend/cuda/cuda.h"

#include <sched.h>
#include <time.h>

#include "backend/cuda/code.h"
#include "backend/cuda/context.h"
#include "backend/cuda/hints.h"
#include "backend/cuda/memory.h"
#include "backend/cuda/streams.h"
#include "base/stack.h"

/* A stream blocks its caller at about 1,024 entries. */
enum { QUEUE_DEPTH = 960 };

/* A wait spins as the driver's own do, until a nap is a small part of it. */
enum { SPINNING_NS = 30 * 1000, YIELDING_NS = 10 * 1000 * 1000, NAP_NS = 100 * 1000 };

typedef struct transfer {
    int device;
    backend_stream *stream;
    copy_direction direction;
    char *to;
    const char *from; /* NULL for zeros */
    size_t size;
} transfer;

static platform_error queue_transfer(void *arguments) {
    static const enum cudaMemcpyKind kinds[] = {[COPY_TO_DEVICE] = cudaMemcpyHostToDevice,
                                                [COPY_TO_HOST] = cudaMemcpyDeviceToHost,
                                                [COPY_ON_DEVICE] = cudaMemcpyDeviceToDevice};
    const transfer *job = arguments;
    if (!job->from)
        RETURN_FROM_VISIT(job->device, cudaMemsetAsync(job->to, 0, job->size, job->stream));
    RETURN_FROM_VISIT(job->device, cudaMemcpyAsync(job->to, job->from, job->size,
                                                   kinds[job->direction], job->stream));
}

static platform_error cuda_copy(int device, backend_stream *stream, copy_direction direction,
                                char *to, const char *from, size_t size) {
    return with_ample_stack(queue_transfer, &(transfer){device, stream, direction, to, from, size});
}

static platform_error cuda_find_own_stream(int device, backend_stream **stream) {
    RETURN_FROM_VISIT(device, stream_of_own(device, STREAM_APART, stream));
}

/* ---- Kernels. A plain launch does without visits: no capture bars its calls, and none of them
 * sets the last error. ---- */

static platform_error cuda_inspect(int device, backend_stream *stream, stream_facts *facts) {
    if (!stream && cuda_is_current(device))
        return cuda_outcome(stream_inspect(device, NULL, facts));
    RETURN_FROM_VISIT(device, stream_inspect(device, stream, facts));
}

static int prepare(int device, const um_module *module, cudaStream_t *stream) {
    const cudaError_t error = stream_of_own(device, STREAM_APART, stream);
    return error ? (int)error : module->prepare(*stream);
}

static platform_error cuda_prepare(int device, const um_module *module, backend_stream **stream) {
    RETURN_FROM_VISIT(device, prepare(device, module, stream));
}

static bool write_ticket(const um_grid *grid, const uint64_t *place) {
    return driver.write_value && driver.write_value(grid->stream, (CUdeviceptr)(uintptr_t)place,
                                                    grid->ticket, 0) == CUDA_SUCCESS;
}

/* A UM_GLOBAL knows nothing of tickets, so the stream writes for it. */
static int start(platform_launch *launch) {
    const um_kernel *kernel = launch->kernel;
    launch->marks_start = launch->progress &&
                          (kernel->run || write_ticket(&launch->grid, &launch->progress->started));
    /* To code that was compiled with `--default-stream per-thread`, NULL is another stream. */
    um_grid grid = launch->grid;
    if (!grid.stream) grid.stream = cudaStreamLegacy; /* NOLINT(performance-no-int-to-ptr) */
    const int code = kernel->start(kernel, &grid, launch->arguments);
    if (!code && launch->marks_end)
        launch->marks_end = write_ticket(&launch->grid, &launch->progress->finished);
    return code;
}

static platform_error cuda_launch(int device, platform_launch *launch) {
    if (!launch->kernel->start) return PLATFORM_NO_CODE;
    if (launch->progress && cuda_is_current(device)) return cuda_outcome(start(launch));
    RETURN_FROM_VISIT(device, start(launch));
}

/* ---- Order ---- */

static platform_error cuda_create_event(int device, platform_event *event) {
    RETURN_FROM_VISIT(device, cudaEventCreateWithFlags(&event->handle, cudaEventDisableTiming));
}

static void cuda_destroy_event(int device, platform_event *event) {
    visit visit;
    if (visit_begin(&visit, device) == PLATFORM_OK)
        (void)visit_end(&visit, (int)cudaEventDestroy(event->handle));
}

static platform_error cuda_record(int device, platform_event *event, backend_stream *stream) {
    RETURN_FROM_VISIT(device, cudaEventRecord(event->handle, stream));
}

static int record_all(int device, CUcontext context, platform_event *event) {
    if (stream_is_any_capturing(device)) return PLATFORM_CAPTURING;
    if (!driver.record_context) return PLATFORM_UNABLE;
    const CUresult result = driver.record_context(context, event->handle);
    return result == CUDA_ERROR_NOT_SUPPORTED ? PLATFORM_UNABLE : (int)result;
}

static platform_error cuda_record_all(int device, platform_event *event) {
    RETURN_FROM_VISIT(device, record_all(device, visit.context, event));
}

static platform_error cuda_query_event(int device, platform_event *event) {
    RETURN_FROM_VISIT(device, driver.query_event(event->handle));
}

static platform_error cuda_query_stream(int device, backend_stream *stream) {
    RETURN_FROM_VISIT(device, driver.query_stream(stream));
}

static void cuda_pause(int64_t waited_ns) {
    if (waited_ns >= YIELDING_NS)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    else if (waited_ns >= SPINNING_NS)
        sched_yield();
}

static platform_error cuda_finish_event(int device, platform_event *event) {
    RETURN_FROM_VISIT(device, cudaEventSynchronize(event->handle));
}

static platform_error cuda_finish_stream(int device, backend_stream *stream) {
    RETURN_FROM_VISIT(device, cudaStreamSynchronize(stream));
}

static platform_error cuda_finish_device(int device) {
    RETURN_FROM_VISIT(device, cudaDeviceSynchronize());
}

static const platform_calls calls = {
    .name = "cuda",
    .queue_depth = QUEUE_DEPTH,
    .free_may_wait = true,
    .open = cuda_open,
    .enter = cuda_enter,
    .is_gone = cuda_is_gone,
    .explain = cuda_explain,
    .allocate = cuda_allocate,
    .free = cuda_free,
    .copy = cuda_copy,
    .inspect = cuda_inspect,
    .launch = cuda_launch,
    .create_event = cuda_create_event,
    .record = cuda_record,
    .record_all = cuda_record_all,
    .query_event = cuda_query_event,
    .query_stream = cuda_query_stream,
    .pause = cuda_pause,
    .cure = cuda_cure,
    .join = cuda_join,
    .can_reach = cuda_can_reach,
    .identify = cuda_identify,
    .prepare = cuda_prepare,
    .find_own_stream = cuda_find_own_stream,
    .last_words = cuda_last_words,
    .destroy_event = cuda_destroy_event,
#if UM_MANAGED
    .prefetch = cuda_prefetch,
    .advise = cuda_advise,
#endif
    .finish_event = cuda_finish_event,
    .finish_stream = cuda_finish_stream,
    .finish_device = cuda_finish_device,
};

const platform_calls *const cuda_platform = &calls;
