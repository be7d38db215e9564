/* Streams and captures on a GPU. Launches here are those of a release build, checked under `args`.
 */
#define NDEBUG

#include <cuda_runtime_api.h>

#include "latch.h"

static um_shape in_new_stream(size_t n, unsigned flags) {
    um_shape shape = {.n = n};
    cr_assert_eq(cudaStreamCreateWithFlags(&shape.stream, flags), cudaSuccess);
    return shape;
}

TidyTest(stream, runs_a_push_a_kernel_and_a_pull_while_another_is_held) {
    const um_shape held = in_new_stream(1, cudaStreamNonBlocking);
    const um_shape running = in_new_stream(3, cudaStreamNonBlocking);
    int *latch = latch_make();
    int values[3] = {0};
    int *mirror = ASSERT_MADE(um_mirror(values, .count = 3));
    const int line = __LINE__ + 1;
    ASSERT_OK(um_launch_with(hold, held, (uintptr_t)latch, HOLD_MS));

    values[2] = 7;
    ASSERT_OK(um_push(mirror, .stream = running.stream));
    ASSERT_OK(um_launch_with(increment, running, mirror));
    ASSERT_OK(um_pull(mirror, .stream = running.stream));
    ASSERT_OK(um_sync(.stream = running.stream));
    cr_assert_eq(values[2], 8);

    ASSERT_FAILS(um_sync(.stream = held.stream, .timeout_ms = SOON_MS), UM_ERROR_TIMEOUT,
                 LAUNCH_NAME(hold, 1, line));
    latch_finish(latch);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(stream, may_be_destroyed_before_um_waits_for_its_launches) {
    enum { STREAMS = 100 };
    int *latch = latch_make();
    int *values = ASSERT_MADE(um_new_array(int, STREAMS));
    for (int i = 0; i < STREAMS; i++) {
        const um_shape shape = in_new_stream(1, cudaStreamNonBlocking);
        ASSERT_OK(um_launch_with(hold, shape, (uintptr_t)latch, 20));
        ASSERT_OK(um_launch_with(increment, shape, values + i));
        cr_assert_eq(cudaStreamDestroy(shape.stream), cudaSuccess);
    }
    int *clone = ASSERT_MADE(um_clone(values));
    for (int i = 0; i < STREAMS; i++) cr_assert_eq(clone[i], 1);
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(values));
    latch_finish(latch);
}

static void replay(cudaGraph_t graph, cudaStream_t stream, int times) {
    cudaGraphExec_t runnable = NULL;
    cr_assert_eq(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
    for (int i = 0; i < times; i++) cr_assert_eq(cudaGraphLaunch(runnable, stream), cudaSuccess);
}

/* The module's first launch is a captured one, and it needs um_call's table. */
static void capture_in(unsigned stream_flags) {
    const um_shape shape = in_new_stream(1, stream_flags);
    Machine machine = {.input = 4, .first = square};
    Machine *mirror = ASSERT_MADE(um_mirror(&machine));
    int *count = ASSERT_MADE(um_new(int));
    um_pages *pages = ASSERT_MADE(um_pages_of(count));

    cr_assert_eq(cudaStreamBeginCapture(shape.stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    ASSERT_OK(um_launch_with(run_machine, shape, mirror));
    ASSERT_OK(um_prefetch(pages, UM_TO_DEVICE, .stream = shape.stream));
    ASSERT_FAILS(um_sync(), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_FAILS(um_sync(.stream = shape.stream), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_FAILS(um_push(mirror, .stream = shape.stream), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_OK(um_delete(ASSERT_MADE(um_new_array(char, 100 << 20))));
    ASSERT_OK(um_launch_with(increment, shape, count));
    cudaGraph_t graph = NULL;
    cr_assert_eq(cudaStreamEndCapture(shape.stream, &graph), cudaSuccess);

    size_t nodes = 0;
    cr_assert_eq(cudaGraphGetNodes(graph, NULL, &nodes), cudaSuccess);
    cr_assert_eq(nodes, 2);
    replay(graph, shape.stream, 3);
    cr_assert_eq(cudaStreamDestroy(shape.stream), cudaSuccess);
    ASSERT_OK(um_sync());
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(*count, 3);
    cr_assert_eq(machine.output, 16);
    ASSERT_OK(um_delete(pages));
    ASSERT_OK(um_delete(count));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(capture, in_a_blocking_stream_takes_launches_and_survives_the_rest) {
    capture_in(cudaStreamDefault);
}

TidyTest(capture, in_a_non_blocking_stream_takes_launches_and_survives_the_rest) {
    capture_in(cudaStreamNonBlocking);
}

TidyTest(capture, refuses_a_launch_in_the_legacy_stream_and_stays_valid) {
    const um_shape shape = in_new_stream(1, cudaStreamDefault);
    cudaGraph_t graph = NULL;
    cr_assert_eq(cudaStreamBeginCapture(shape.stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    ASSERT_FAILS(um_launch(idle, 1), UM_ERROR_UNSUPPORTED, "capture");
    cr_assert_eq(cudaStreamEndCapture(shape.stream, &graph), cudaSuccess);
}

Test(fault, is_laid_to_its_launch_in_a_release_build_too) {
    const uintptr_t good = (uintptr_t)ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 1000));
    um_status status = UM_OK;
    const int line = __LINE__ + 2;
    for (int round = 0; round < 5000 && status == UM_OK; round++)
        status = um_launch(poke, 1000, round == 2500 ? NOWHERE : good);
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, LAUNCH_NAME(poke, 2501, line));
}
