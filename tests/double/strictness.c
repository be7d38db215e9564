/* The double withholds what CUDA does not promise. A real GPU often grants it, so these tests have
 * no counterpart there. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agreement/store.h"
#include "cuda_assertions.h"
#include "cuda_double.h"

static void use(const char *platform) {
    cr_assert_eq(setenv("CUDA_DOUBLE", platform, 1), 0);
}

static int *managed_ints(size_t count) {
    void *memory = NULL;
    ASSERT_CUDA(cudaMallocManaged(&memory, count * sizeof(int), cudaMemAttachGlobal));
    return memory;
}

static void store(int *to, int value) {
    ASSERT_CUDA(launch_store(NULL, 1, (store_job){to, value, NULL}));
}

/* Asks the system, which reports a closed page instead of crashing. */
static bool host_can_read(const int *address) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    const bool can_read = write(ends[1], address, sizeof *address) > 0;
    close(ends[0]);
    close(ends[1]);
    return can_read;
}

Test(memory, is_dirty_and_not_page_aligned) {
    const int *cells = managed_ints(1 << 20);
    cr_expect(cells[0] != 0 && cells[(1 << 20) - 1] != 0);
    cr_expect_eq((uintptr_t)cells % 512, 256);
}

Test(memory, of_the_device_is_closed_to_the_host) {
    int *cell = device_ints(1), back = 0;
    cr_expect_not(host_can_read(cell));
    store(cell, 7);
    ASSERT_CUDA(cudaMemcpy(&back, cell, sizeof back, cudaMemcpyDeviceToHost));
    cr_expect_eq(back, 7);
    cr_expect_not(host_can_read(cell));
}

Test(memory, runs_out) {
    cuda_double_set_memory(0, 4000);
    device_ints(600);
    EXPECT_CUDA(cudaMalloc(&(void *){NULL}, 1601), cudaErrorMemoryAllocation);
    EXPECT_CUDA(cudaMalloc(&(void *){NULL}, 1600), cudaSuccess);
}

Test(no_concurrent, any_kernel_closes_managed_memory_until_a_wait) {
    use("no_concurrent");
    int *cell = managed_ints(1), *unrelated = pinned_ints(1);
    cr_expect(host_can_read(cell));
    store(unrelated, 1);
    cr_expect_not(host_can_read(cell));
    store(cell, 7);
    ASSERT_CUDA(cudaStreamSynchronize(new_stream(cudaStreamNonBlocking)));
    cr_expect_not(host_can_read(cell));
    ASSERT_CUDA(cudaDeviceSynchronize());
    cr_expect_eq(*cell, 7);
}

Test(work, runs_only_when_asked_for) {
    int *cells = pinned_ints(2), *device = device_ints(1);
    store(&cells[0], 7);
    ASSERT_CUDA(cudaMemcpyAsync(device, &cells[1], sizeof(int), cudaMemcpyHostToDevice, NULL));
    ASSERT_CUDA(cudaFree(device_ints(1)));
    cr_expect(cells[0] == 0 && cuda_double_total().pending_kernels == 1);
    cells[1] = 8;
    ASSERT_CUDA(cudaMemcpy(&cells[0], device, sizeof(int), cudaMemcpyDeviceToHost));
    cr_expect_eq(cells[0], 8);
}

Test(two_gpus, a_kernel_reaches_the_other_only_with_peer_access) {
    use("two_peers");
    int *first = device_ints(1);
    ASSERT_CUDA(cudaSetDevice(1));
    ASSERT_CUDA(cudaDeviceEnablePeerAccess(0, 0));
    store(first, 1);
    ASSERT_CUDA(cudaDeviceSynchronize());
    ASSERT_CUDA(cudaDeviceDisablePeerAccess(0));
    store(first, 2);
    EXPECT_CUDA(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

Test(two_gpus, streams_and_events_belong_to_one) {
    use("two_apart");
    cudaStream_t stream = new_stream(cudaStreamDefault);
    ASSERT_CUDA(cudaSetDevice(1));
    EXPECT_CUDA(cudaDeviceEnablePeerAccess(0, 0), cudaErrorInvalidDevice);
    EXPECT_CUDA(cudaEventRecord(new_event(), stream), cudaErrorInvalidResourceHandle);
    EXPECT_CUDA(launch_store(stream, 1, (store_job){0}), cudaErrorInvalidResourceHandle);
}

Test(no_driver, every_call_complains_and_writes_nothing) {
    use("no_driver");
    int count = -5;
    EXPECT_CUDA(cudaGetDeviceCount(&count), cudaErrorInsufficientDriver);
    cr_expect_eq(count, -5);
    EXPECT_CUDA(cudaGetLastError(), cudaErrorInsufficientDriver);
    EXPECT_CUDA(cudaGetLastError(), cudaErrorInsufficientDriver);
    ASSERT_CUDA(cudaDriverGetVersion(&count));
    cr_expect_eq(count, 0);
}

#if CUDART_VERSION >= 13000
static const struct cudaMemLocation gpu = {.type = cudaMemLocationTypeDevice};

Test(hints, are_recorded_only_within_one_managed_allocation) {
    int *cells = managed_ints(100);
    EXPECT_CUDA(cudaMemPrefetchAsync(cells, 0, gpu, 0, NULL), cudaErrorInvalidValue);
    EXPECT_CUDA(cudaMemPrefetchAsync(cells, 401, gpu, 0, NULL), cudaErrorInvalidValue);
    EXPECT_CUDA(cudaMemPrefetchAsync(pinned_ints(1), 4, gpu, 0, NULL), cudaErrorInvalidValue);
    void *starts[] = {cells};
    size_t sizes[] = {400}, firsts[] = {0}, count = 0;
    struct cudaMemLocation to = gpu;
    EXPECT_CUDA(cudaMemPrefetchBatchAsync(starts, sizes, 1, &to, firsts, 1, 0, NULL),
                cudaErrorInvalidValue);
    ASSERT_CUDA(cudaMemPrefetchBatchAsync(starts, sizes, 1, &to, firsts, 1, 0, new_stream(0)));
    const cuda_double_hint *hints = cuda_double_hints(&count);
    cr_assert_eq(count, 1);
    cr_expect(hints->start == (char *)cells && hints->size == 400 && hints->location == 0);
}

Test(hints, that_name_a_gpu_need_concurrent_access) {
    use("no_concurrent");
    const int *cell = managed_ints(1);
    EXPECT_CUDA(cudaMemPrefetchAsync(cell, 4, gpu, 0, NULL), cudaErrorInvalidDevice);
    EXPECT_CUDA(cudaMemAdvise(cell, 4, cudaMemAdviseSetPreferredLocation, gpu),
                cudaErrorInvalidDevice);
    EXPECT_CUDA(cudaMemAdvise(cell, 4, cudaMemAdviseSetReadMostly, gpu), cudaSuccess);
}
#endif

Test(reset, drops_memory_and_work) {
    int *cell = pinned_ints(1), untouched = 0;
    store(&untouched, 1);
    ASSERT_CUDA(cudaDeviceReset());
    cr_expect_not(host_can_read(cell) || cuda_double_has_context(0));
    ASSERT_CUDA(cudaDeviceSynchronize());
    cr_expect(untouched == 0 && cuda_double_total().allocations == 0);
}

Test(undefined, an_event_from_before_a_reset, .signal = SIGABRT, .init = cr_redirect_stderr) {
    cudaEvent_t event = new_event();
    ASSERT_CUDA(cudaDeviceReset());
    cudaEventDestroy(event);
}

Test(undefined, a_destroyed_stream, .signal = SIGABRT, .init = cr_redirect_stderr) {
    cudaStream_t stream = new_stream(cudaStreamDefault);
    ASSERT_CUDA(cudaStreamDestroy(stream));
    cudaStreamQuery(stream);
}

Test(undefined, a_wrong_copy_kind, .signal = SIGABRT, .init = cr_redirect_stderr) {
    cudaMemcpy(device_ints(1), pinned_ints(1), sizeof(int), cudaMemcpyDeviceToHost);
}

Test(undefined, a_free_under_a_copy, .signal = SIGABRT, .init = cr_redirect_stderr) {
    int *cell = device_ints(1);
    ASSERT_CUDA(cudaMemsetAsync(cell, 0, sizeof *cell, NULL));
    ASSERT_CUDA(cudaFree(cell));
    cudaDeviceSynchronize();
}

Test(failures, strike_once_or_from_then_on) {
    int device = 0;
    cuda_double_fail((cuda_double_failure){"cudaFree", .skip = 1, .error = cudaErrorUnknown});
    EXPECT_CUDA(cudaGetDevice(&device), cudaSuccess);
    EXPECT_CUDA(cudaFree(NULL), cudaSuccess);
    EXPECT_CUDA(cudaFree(NULL), cudaErrorUnknown);
    EXPECT_CUDA(cudaFree(NULL), cudaSuccess);
    cuda_double_fail((cuda_double_failure){.is_lasting = true, .error = cudaErrorUnknown});
    EXPECT_CUDA(cudaGetDevice(&device), cudaErrorUnknown);
    EXPECT_CUDA(cudaFree(NULL), cudaErrorUnknown);
    cr_expect_str_eq(cuda_double_failed_call(), "cudaGetDevice");
    cr_expect_eq(cuda_double_calls("cudaFree"), 4);
}

static int status_of(pid_t child) {
    int status = -1;
    cr_assert_eq(waitpid(child, &status, 0), child);
    return status;
}

Test(process, a_forked_child_has_no_cuda) {
    const int *cell = pinned_ints(1);
    const pid_t child = fork();
    if (child == 0)
        _exit(cudaFree(NULL) != cudaErrorInitializationError || cuda_double_is_open_to_host(cell));
    cr_expect_eq(status_of(child), 0);
}

static void use_cuda_late(void) {
    _exit(cudaFree(NULL) != cudaErrorCudartUnloading);
}

Test(process, an_early_exit_handler_finds_cuda_gone) {
    const pid_t child = fork();
    if (child == 0) exit(atexit(use_cuda_late) + (int)cudaFree(NULL) + 1);
    cr_expect_eq(status_of(child), 0);
}
