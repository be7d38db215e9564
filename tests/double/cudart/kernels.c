/* Launches, and kernels that crash. */
#include <setjmp.h>
#include <signal.h>

#include "state.h"

enum {
    MOST_THREADS = 1024,
    MOST_BLOCK_Z = 64,
    MOST_GRID_YZ = 65535,
    MOST_SHARED_BYTES = 48 << 10,
    MOST_ARGUMENT_BYTES = 32764
};

static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
enum { CRASH_COUNT = sizeof crashes / sizeof *crashes };

/* The handler is installed only while a kernel runs, so tests see the program's own otherwise. */
static struct sigaction displaced[CRASH_COUNT];
static int catchers;
static _Thread_local sigjmp_buf *landing;

static void on_crash(int signal) {
    if (landing) siglongjmp(*landing, signal);
    /* The host crashed. It will again on return, under the handler that it expects. */
    for (int i = 0; i < CRASH_COUNT; i++)
        if (crashes[i] == signal) sigaction(signal, &displaced[i], NULL);
}

static void begin_catching(void) {
    if (catchers++ > 0) return;
    const struct sigaction ours = {.sa_handler = on_crash};
    for (int i = 0; i < CRASH_COUNT; i++) sigaction(crashes[i], &ours, &displaced[i]);
}

static void end_catching(void) {
    if (--catchers > 0) return;
    for (int i = 0; i < CRASH_COUNT; i++) {
        struct sigaction now;
        sigaction(crashes[i], NULL, &now);
        if (now.sa_handler == on_crash) sigaction(crashes[i], &displaced[i], NULL);
    }
}

static cudaError_t run_catching(const work *item) {
    sigjmp_buf here;
    switch (sigsetjmp(here, 1)) {
    case 0:
        landing = &here;
        pages_act_as_device(true);
        item->run(item->arguments);
        landing = NULL;
        return cudaSuccess;
    case SIGSEGV:
    case SIGBUS:
        landing = NULL;
        return cudaErrorIllegalAddress;
    default:
        landing = NULL;
        return cudaErrorLaunchFailure;
    }
}

void kernel_run(context *owner, const work *item) {
    owner->running_kernels++;
    memory_protect();
    begin_catching();
    pthread_mutex_unlock(&state_lock);
    const cudaError_t fault = run_catching(item);
    pages_act_as_device(false);
    pthread_mutex_lock(&state_lock);
    end_catching();
    owner->running_kernels--;
    memory_protect();
    if (owner->fault == cudaSuccess) owner->fault = fault;
}

static bool fits(dim3 size, unsigned most_x, unsigned most_y, unsigned most_z) {
    return size.x - 1 < most_x && size.y - 1 < most_y && size.z - 1 < most_z;
}

cudaError_t kernel_launch(cuda_double_shape shape, cuda_double_kernel *kernel,
                          const void *arguments, size_t size) {
    stream *in = stream_of(shape.stream);
    if (!kernel) return cudaErrorInvalidDeviceFunction;
    if (in->owner != bound_context) return cudaErrorInvalidResourceHandle;
    if (!fits(shape.grid, INT32_MAX, MOST_GRID_YZ, MOST_GRID_YZ) ||
        !fits(shape.block, MOST_THREADS, MOST_THREADS, MOST_BLOCK_Z) ||
        shape.block.x * shape.block.y * shape.block.z > MOST_THREADS)
        return cudaErrorInvalidConfiguration;
    if (shape.shared_bytes > MOST_SHARED_BYTES || size > MOST_ARGUMENT_BYTES)
        return cudaErrorInvalidValue;
    return queue_add(in, work_new(WORK_KERNEL, kernel, arguments, size));
}

cudaError_t cuda_double_launch(cuda_double_shape shape, cuda_double_kernel *kernel,
                               const void *arguments, size_t size) {
    return QUIET_CALL(NEEDS_CONTEXT, kernel_launch(shape, kernel, arguments, size));
}

typedef struct host_call {
    cudaHostFn_t function;
    void *data;
} host_call;

static void call_host(const void *arguments) {
    const host_call *call = arguments;
    call->function(call->data);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData) {
    const host_call call = {fn, userData};
    return CALL(NEEDS_CONTEXT, queue_add(stream_of(stream), work_new(WORK_HOST_FUNCTION, call_host,
                                                                     &call, sizeof call)));
}
