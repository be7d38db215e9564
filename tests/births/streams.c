/* Kernels that make blocks in several streams, on a GPU or on the double. */
#define NDEBUG

#include <string.h>

#include "double/cuda_assertions.h"
#include "stage.h"

static void need_cuda(void) {
    if (strcmp(um_backend(), "cuda") != 0) cr_skip_test("the host back end has no streams");
}

/* Each stream has slots of its own, and more streams are at work than um keeps track of. */
TidyTest(streams, make_and_delete_at_once) {
    enum { STREAMS = 20, EACH = 32 };
    need_cuda();
    um_shape shapes[STREAMS];
    for (int k = 0; k < STREAMS; k++)
        shapes[k] = (um_shape){.n = EACH, .stream = new_stream(cudaStreamNonBlocking)};
    for (int count = 2; count <= STREAMS; count += STREAMS - 2) {
        FOR_PLACES(IN_DEFAULT_SPACE, count * EACH) {
            for (int step = 0; step < 10; step++)
                for (int k = 0; k < count; k++)
                    ASSERT_OK(um_launch_with(act, shapes[k], stage.given, k * EACH, GROW_ROW, 3));
            ASSERT_OK(um_sync(.stream = shapes[0].stream));
            ASSERT_OK(stage_wait(&stage));
            for (int i = 0; i < count * EACH; i++) assert_row(&stage.host->slots[i].row, 30, 1);
        }
    }
}

TidyTest(streams, report_a_failure_at_their_own_wait) {
    need_cuda();
    const um_shape shape = {.n = 1, .stream = new_stream(cudaStreamNonBlocking)};
    FOR_PLACES(IN_DEFAULT_SPACE, 1) {
        ASSERT_OK(um_launch_with(act, shape, stage.given, 0, OVERFLOW, 1 << 20));
        ASSERT_FAILS(um_sync(.stream = shape.stream), UM_ERROR_MEMORY, "act at kernels.c:");
    }
}

TidyTest(streams, refuse_to_capture_only_a_kernel_that_may_make_blocks) {
    need_cuda();
    FOR_PLACES(IN_DEFAULT_SPACE, 1) {
        ACT(stage, GROW_ROW, 4);
        ASSERT_OK(stage_wait(&stage));
        const um_shape shape = {
            .n = 1, .stream = begin_capture(cudaStreamNonBlocking, cudaStreamCaptureModeGlobal)};
        ASSERT_FAILS(um_launch_with(act, shape, stage.given, 0, GROW_ROW, 1), UM_ERROR_UNSUPPORTED,
                     "captur");
        ASSERT_OK(um_launch_with(scale, shape, stage.given, 2));
        replay_capture(shape.stream, 2);
        ASSERT_OK(stage_wait(&stage));
        assert_row(&stage.host->slots->row, 4, 4);
    }
}
