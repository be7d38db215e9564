/* CUDA calls in Criterion tests, on the double or on the real runtime. */
#ifndef UM_DOUBLE_CUDA_ASSERTIONS_H
#define UM_DOUBLE_CUDA_ASSERTIONS_H

#include <criterion/criterion.h>
#include <cuda_runtime_api.h>

/* For the runtime's calls and the driver's, whose numbers are the same. The test goes on. */
#define EXPECT_CUDA(call, error) expect_cuda(#call, __LINE__, (int)(call), (int)(error), false)
#define ASSERT_CUDA(call) expect_cuda(#call, __LINE__, (int)(call), cudaSuccess, true)

static inline void expect_cuda(const char *call, int line, int got, int wanted, bool is_fatal) {
    cr_expect_eq(got, wanted, "line %d: %s gave %d (%s), not %d (%s)", line, call, got,
                 cudaGetErrorName((cudaError_t)got), wanted, cudaGetErrorName((cudaError_t)wanted));
    if (is_fatal && got != wanted) criterion_abort_test();
}

static inline cudaStream_t new_stream(unsigned flags) {
    cudaStream_t stream = NULL;
    ASSERT_CUDA(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static inline cudaEvent_t new_event(void) {
    cudaEvent_t event = NULL;
    ASSERT_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

static inline int *device_ints(size_t count) {
    void *memory = NULL;
    ASSERT_CUDA(cudaMalloc(&memory, count * sizeof(int)));
    return memory;
}

/* They are zero. */
static inline int *pinned_ints(size_t count) {
    void *memory = NULL;
    ASSERT_CUDA(cudaHostAlloc(&memory, count * sizeof(int), cudaHostAllocDefault));
    for (size_t i = 0; i < count; i++) ((int *)memory)[i] = 0;
    return memory;
}

static inline cudaStream_t begin_capture(unsigned flags, enum cudaStreamCaptureMode mode) {
    cudaStream_t stream = new_stream(flags);
    ASSERT_CUDA(cudaStreamBeginCapture(stream, mode));
    return stream;
}

/* Ends a capture that must still be valid, runs its graph so many times, and waits. */
static inline void replay_capture(cudaStream_t stream, int times) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
    ASSERT_CUDA(cudaGraphInstantiate(&runnable, graph, 0));
    for (int i = 0; i < times; i++) ASSERT_CUDA(cudaGraphLaunch(runnable, stream));
    ASSERT_CUDA(cudaStreamSynchronize(stream));
    ASSERT_CUDA(cudaGraphExecDestroy(runnable));
    ASSERT_CUDA(cudaGraphDestroy(graph));
}

#endif
