#include "backend/cuda/hints.h"

#include "backend/cuda/context.h"
#include "backend/cuda/streams.h"

#if CUDART_VERSION >= 13000
enum { BATCH_SIZE = 256 };

static struct cudaMemLocation location(int id) {
    if (id == cudaCpuDeviceId) return (struct cudaMemLocation){.type = cudaMemLocationTypeHost};
    return (struct cudaMemLocation){.type = cudaMemLocationTypeDevice, .id = id};
}

static cudaError_t prefetch_run(page_run run, int to, cudaStream_t stream) {
    return cudaMemPrefetchAsync(run.start, run.size, location(to), 0, stream);
}

static cudaError_t advise_run(page_run run, enum cudaMemoryAdvise advice, int place) {
    return cudaMemAdvise(run.start, run.size, advice, location(place));
}

/* Returns how many of the first runs it has queued. */
static size_t prefetch_in_batches(int device, cudaStream_t stream, const page_run *runs,
                                  size_t count, int to) {
    for (int each = 0; each < cuda_device_count; each++)
        if (!cuda_devices[each].has_concurrent_access) return 0;
    if (stream_is_legacy(stream) && stream_of_own(device, STREAM_IN_LINE, &stream)) return 0;
    size_t done = 0;
    while (done < count) {
        void *starts[BATCH_SIZE];
        size_t sizes[BATCH_SIZE];
        const size_t batch = count - done < BATCH_SIZE ? count - done : BATCH_SIZE;
        for (size_t i = 0; i < batch; i++) {
            starts[i] = runs[done + i].start;
            sizes[i] = runs[done + i].size;
        }
        struct cudaMemLocation place = location(to);
        size_t first = 0;
        if (cudaMemPrefetchBatchAsync(starts, sizes, batch, &place, &first, 1, 0, stream)) break;
        done += batch;
    }
    return done;
}
#else
static cudaError_t prefetch_run(page_run run, int to, cudaStream_t stream) {
    return cudaMemPrefetchAsync(run.start, run.size, to, stream);
}

static cudaError_t advise_run(page_run run, enum cudaMemoryAdvise advice, int place) {
    return cudaMemAdvise(run.start, run.size, advice, place);
}

static size_t prefetch_in_batches(int device, cudaStream_t stream, const page_run *runs,
                                  size_t count, int to) {
    (void)device, (void)stream, (void)runs, (void)count, (void)to;
    return 0;
}
#endif

/* Pages may have been freed since they were listed, and not every device takes every hint. */
static cudaError_t forgive(cudaError_t error) {
    const bool is_harmless = error == cudaErrorInvalidValue || error == cudaErrorInvalidDevice ||
                             error == cudaErrorNotSupported;
    return is_harmless ? cudaSuccess : error;
}

static int prefetch(int device, cudaStream_t stream, const page_run *runs, size_t count, int to) {
    stream_facts facts;
    int code = stream_inspect(device, stream, &facts);
    if (cuda_outcome(code) == PLATFORM_CAPTURING) return cudaSuccess;
    if (code || facts.is_captured || stream_is_any_capturing(device)) return code;
    size_t done = count > 1 ? prefetch_in_batches(device, stream, runs, count, to) : 0;
    while (!code && done < count) code = (int)forgive(prefetch_run(runs[done++], to, stream));
    return code;
}

platform_error cuda_prefetch(int device, backend_stream *stream, const page_run *runs, size_t count,
                             um_destination destination) {
    if (!cuda_devices[device].has_concurrent_access) return PLATFORM_OK;
    const int to = destination == UM_TO_DEVICE ? device : cudaCpuDeviceId;
    RETURN_FROM_VISIT(device, prefetch(device, stream, runs, count, to));
}

static cudaError_t follow_advice(int device, page_run run, um_advice advice) {
    if (advice == UM_READ_MOSTLY) return advise_run(run, cudaMemAdviseSetReadMostly, device);
    if (advice != UM_NO_ADVICE)
        return advise_run(run, cudaMemAdviseSetPreferredLocation,
                          advice == UM_PREFER_DEVICE ? device : cudaCpuDeviceId);
    const cudaError_t error = advise_run(run, cudaMemAdviseUnsetReadMostly, device);
    return error ? error : advise_run(run, cudaMemAdviseUnsetPreferredLocation, device);
}

static cudaError_t advise(int device, const page_run *runs, size_t count, um_advice advice) {
    if (stream_is_any_capturing(device)) return cudaSuccess;
    cudaError_t error = cudaSuccess;
    for (size_t i = 0; !error && i < count; i++)
        error = forgive(follow_advice(device, runs[i], advice));
    return error;
}

platform_error cuda_advise(int device, const page_run *runs, size_t count, um_advice advice) {
    if (!cuda_devices[device].has_concurrent_access) return PLATFORM_OK;
    RETURN_FROM_VISIT(device, advise(device, runs, count, advice));
}
