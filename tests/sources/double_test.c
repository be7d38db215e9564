/* The runtime's side of SOURCES, on the CUDA double. The tables are umgen's; the code is a stand-in
 * that reads its arguments as the GPU's would. */
#define NDEBUG
#include "launches.um.h"

#include <stdlib.h>
#include <string.h>

#include "double/cuda_double.h"
#include "support/assertions.h"

const int defined_in_the_test = 0;

static um_source_module module;
static um_source_kernel kernel;
static char *last_words;
static atomic_bool is_loading_held;

static void on_load(const void *parameters) {
    while (is_loading_held) continue;
    last_words = *(char *const *)parameters;
}

/* It fails for a negative value. */
static void stand_in(const void *parameters) {
    double *out = *(double *const *)parameters;
    const double *copy = *(double *const *)((const char *)parameters + kernel.hidden[0].slot);
    *out = copy[CURVE_POINTS - 1];
    if (*out >= 0) return;
    snprintf(last_words, UM_LAST_WORDS_, "the assertion 'positive' failed at curve.c:7");
    __builtin_trap();
}

static const cuda_double_code code = {
    UM_HOST_FUNCTIONS_,
    1024,
    {{UM_FIRST_KERNEL_, on_load, {8}}, {"read_curve", stand_in, {16, 8, 8, 8}}}};

static int load(cudaStream_t stream) {
    return um_impl_load_sources(&module, stream);
}

static void set_up(void) {
    static const char *const entries[] = {"read_curve"};
    kernel = um_impl_test_sources_on_double_types_kernel_read_curve;
    module = *(const um_source_module *)kernel.kernel.module;
    module.module.prepare = load;
    module.code = &code;
    module.entries = entries;
    module.entry_count = 1;
    kernel.kernel.module = &module.module;
    kernel.kernel.start = um_impl_start_source;
    kernel.entry = 0;
}

TestSuite(sources, .init = set_up);

static um_status launch_with(double value, double *out, cudaStream_t stream) {
    curve[CURVE_POINTS - 1] = value;
    return um_impl_launch_source(UM_HERE_, true, &kernel, &(um_shape){.n = 1, .stream = stream},
                                 &out);
}

static double *new_results(size_t count) {
    return ASSERT_MADE(um_new_array_in(UM_SPACE_PINNED, double, count));
}

Test(sources, are_loaded_once_and_a_large_global_is_sent_only_when_it_has_changed) {
    double *out = new_results(3);
    ASSERT_OK(launch_with(1, out, NULL));
    const size_t copies = cuda_double_calls("cudaMemcpyAsync");
    ASSERT_OK(launch_with(1, out + 1, NULL));
    cr_assert_eq(cuda_double_calls("cudaMemcpyAsync"), copies);
    ASSERT_OK(launch_with(2, out + 2, NULL));
    ASSERT_OK(um_sync());
    cr_assert(out[0] == 1 && out[1] == 1 && out[2] == 2);
    cr_assert_eq(cuda_double_calls("cuModuleLoadData"), 1);
    cr_assert_eq(cuda_double_calls("cuCtxSetLimit"), 0);
}

Test(sources, time_out_in_sending_a_global_behind_a_kernel) {
    cr_assert_eq(setenv("UM_TIMEOUT_MS", "200", 1), 0);
    double *out = new_results(1);
    is_loading_held = true;
    for (int value = 1; value <= 3; value++)
        ASSERT_FAILS(launch_with(value, out, NULL), UM_ERROR_TIMEOUT, "UM_TIMEOUT_MS");
    is_loading_held = false;
    cuda_double_outrun_queries();
    ASSERT_OK(launch_with(1, out, NULL));
    ASSERT_OK(um_sync());
    cr_assert_eq(*out, 1);
}

Test(sources, keep_a_captured_copy_of_a_global) {
    double *out = new_results(3);
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    cr_assert_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    ASSERT_OK(launch_with(1, out, stream));
    cr_assert_eq(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    ASSERT_OK(launch_with(2, out + 1, stream));
    cr_assert_eq(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_OK(launch_with(3, out + 2, stream));
    cr_assert_eq(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
    cr_assert_eq(cudaGraphLaunch(runnable, stream), cudaSuccess);
    ASSERT_OK(um_sync());
    cr_assert(out[0] == 1 && out[1] == 2 && out[2] == 3);
    cr_assert(!cudaGraphExecDestroy(runnable) && !cudaGraphDestroy(graph));
}

Test(sources, are_loaded_again_after_a_reset) {
    ASSERT_OK(launch_with(1, new_results(1), NULL));
    ASSERT_OK(um_sync());
    cr_assert_eq(cudaDeviceReset(), cudaSuccess);
    double *out = new_results(1);
    ASSERT_OK(launch_with(1, out, NULL));
    ASSERT_OK(um_sync());
    cr_assert_eq(*out, 1);
    cr_assert_eq(cuda_double_calls("cuModuleLoadData"), 2);
}

Test(sources, that_recurse_get_a_larger_stack) {
    module.stack_bytes = 8192;
    ASSERT_OK(launch_with(1, new_results(1), NULL));
    cr_assert_eq(cuda_double_calls("cuCtxSetLimit"), 1);
}

Test(sources, give_the_words_of_a_failed_assertion) {
    ASSERT_OK(launch_with(-1, new_results(1), NULL));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "read_curve", "'positive' failed at curve.c:7");
}

Test(sources, can_be_launched_after_any_step_of_their_loading_has_failed) {
    static const char *const steps[] = {
        "cudaMalloc",          "cudaMemcpyAsync",   "cudaHostAlloc", "cuModuleLoadData",
        "cuModuleGetFunction", "cuModuleGetGlobal", "cuCtxGetLimit", "cuLaunchKernel"};
    double *out = new_results(1);
    for (size_t k = 0; k < sizeof steps / sizeof *steps; k++) {
        cuda_double_fail((cuda_double_failure){steps[k], 0, true, cudaErrorMemoryAllocation});
        ASSERT_FAILS(launch_with(5, out, NULL), UM_ERROR_MEMORY, "read_curve not launched");
    }
    cuda_double_fail((cuda_double_failure){0});
    ASSERT_OK(launch_with(5, out, NULL));
    ASSERT_OK(um_sync());
    cr_assert_eq(*out, 5);
    cr_assert_eq(cuda_double_calls("cuModuleUnload"), 3);
}
