/* What nvcc adds to generated code: the kernels, and um_call's table on each device. The double has
 * neither, so these tests describe a kernel by hand. */
#include "double/start_kernel.h"
#include "rig.h"

static int *table_of_calls; /* the preparation clears it */
static int preparations, runs;
static cudaError_t preparation_error;

static int prepare(cudaStream_t stream) {
    if (preparation_error) return (int)preparation_error;
    preparations++;
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;
    ASSERT_CUDA(cudaStreamIsCapturing(stream, &status));
    cr_assert_eq(status, cudaStreamCaptureStatusNone);
    table_of_calls = device_ints(1);
    return (int)cudaMemsetAsync(table_of_calls, 0, sizeof *table_of_calls, stream);
}

static void run(const void *arguments, size_t first, size_t end) {
    (void)arguments, (void)first, (void)end;
    runs += *table_of_calls == 0;
}

static um_module module = {.prepare = prepare};
static const um_type no_arguments = {.name = "arguments", .kind = UM_KIND_STRUCT, .align = 1};
static um_kernel kernel = {"by_hand", &no_arguments, run, cuda_double_start_kernel, &module, NULL};

static um_status launch_in(cudaStream_t stream) {
    return um_impl_launch(UM_HERE_, true, &kernel, &IN_STREAM(stream, 1), "");
}

static void launch_twice(void) {
    ASSERT_OK(launch_in(new_stream(cudaStreamNonBlocking)));
    ASSERT_OK(um_sync());
    ASSERT_OK(launch_in(NULL));
    ASSERT_OK(um_sync());
}

Test(modules, one_is_prepared_once_for_each_device_and_after_a_reset) {
    use_platform("two_apart");
    launch_twice();
    ASSERT_CUDA(cudaSetDevice(1));
    launch_twice();
    ASSERT_CUDA(cudaDeviceReset());
    launch_twice();
    cr_assert(preparations == 3 && runs == 6);
}

Test(modules, one_that_is_loaded_again_is_prepared_again) {
    for (int i = 0; i < 2; i++) {
        um_impl_add_module(&module);
        launch_twice();
        um_impl_remove_module(&module);
    }
    cr_assert(preparations == 2 && runs == 4);
}

Test(modules, the_first_launch_may_be_captured) {
    cudaStream_t stream = begin_capture(cudaStreamDefault, cudaStreamCaptureModeGlobal);
    ASSERT_OK(launch_in(stream));
    replay_capture(stream, 2);
    cr_assert(preparations == 1 && runs == 2);
}

Test(modules, a_failed_preparation_gives_its_cause_and_is_made_again) {
    fail_calls("cudaStreamCreateWithFlags", cudaErrorMemoryAllocation);
    ASSERT_FAILS(launch_in(NULL), UM_ERROR_MEMORY, "by_hand", "load the kernels");
    fail_calls(NULL, cudaSuccess);
    preparation_error = cudaErrorNoKernelImageForDevice;
    ASSERT_FAILS(launch_in(NULL), UM_ERROR_DEVICE, "by_hand", "no kernel image");
    preparation_error = cudaSuccess;
    launch_twice();
    cr_assert(preparations == 1 && runs == 2);
}

Test(modules, a_kernel_that_nvcc_did_not_build_says_so) {
    kernel.start = NULL;
    ASSERT_FAILS(launch_in(NULL), UM_ERROR_UNSUPPORTED, "by_hand", "nvcc", "UM_BACKEND=host");
}
