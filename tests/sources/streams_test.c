/* Kernels of SOURCES in streams, in captures and after a reset, on a GPU. */
#define NDEBUG
#include "launches.um.h"

#include <cuda_runtime_api.h>
#include <string.h>

#include "support/assertions.h"

static um_shape in_new_stream(void) {
    if (strcmp(um_backend(), "cuda") != 0) cr_skip_test("there is no GPU");
    um_shape shape = {.n = 1};
    cr_assert_eq(cudaStreamCreateWithFlags(&shape.stream, cudaStreamNonBlocking), cudaSuccess);
    return shape;
}

TidyTest(capture, keeps_the_globals_as_they_were_when_it_was_made) {
    const um_shape shape = in_new_stream();
    double *out = ASSERT_MADE(um_new_array(double, 4));
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    gain = curve[CURVE_POINTS - 1] = 2;
    cr_assert_eq(cudaStreamBeginCapture(shape.stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    ASSERT_OK(um_launch_with(read_globals, shape, out));
    ASSERT_OK(um_launch_with(read_curve, shape, out + 1));
    curve[CURVE_POINTS - 1] = 3;
    ASSERT_OK(um_launch_with(read_curve, shape, out + 2));
    cr_assert_eq(cudaStreamEndCapture(shape.stream, &graph), cudaSuccess);

    gain = curve[CURVE_POINTS - 1] = 4;
    ASSERT_OK(um_launch_with(read_curve, shape, out + 3));
    cr_assert_eq(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
    cr_assert_eq(cudaGraphLaunch(runnable, shape.stream), cudaSuccess);
    ASSERT_OK(um_sync(.stream = shape.stream));
    cr_assert(out[0] == 520 && out[1] == 2 && out[2] == 3 && out[3] == 4);
    ASSERT_OK(um_delete(out));
}

TidyTest(stream, each_has_its_own_value_of_a_global) {
    enum { LAUNCHES = 100 };
    const um_shape shapes[] = {in_new_stream(), in_new_stream()};
    double *out = ASSERT_MADE(um_new_array(double, LAUNCHES));
    for (int k = 0; k < LAUNCHES; k++) {
        gain = k;
        ASSERT_OK(um_launch_with(read_globals, shapes[k % 2], out + k));
    }
    ASSERT_OK(um_sync());
    for (int k = 0; k < LAUNCHES; k++) cr_assert_eq(out[k], 10 * k + 500);
    ASSERT_OK(um_delete(out));
}
