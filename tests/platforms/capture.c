/* Stream capture. replay_capture fails the test if um has invalidated the capture. */
#include "rig.h"

static Table *table, *mirror;
static cudaStream_t captured;

static void start(unsigned stream_flags) {
    table = new_table(3, 5);
    mirror = ASSERT_MADE(um_mirror(table));
    captured = begin_capture(stream_flags, cudaStreamCaptureModeGlobal);
}

static void start_with_launch(unsigned stream_flags) {
    set_variable("UM_CHECK", "args");
    start(stream_flags);
    ASSERT_OK(um_launch_with(advance, IN_STREAM(captured, 3), table));
}

static void finish(int launches) {
    replay_capture(captured, 2);
    EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
    ASSERT_OK(um_sync());
    assert_values(table, 2 * launches);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

TidyTest(capture, launches_under_args_are_captured) {
    start_with_launch(cudaStreamDefault);
    ASSERT_OK(um_launch_with(advance, IN_STREAM(captured, 3), table));
    ASSERT_OK(um_launch_with(handwritten, IN_STREAM(captured, 1), 0, 0));
    cr_assert_eq(cuda_double_total().pending_kernels, 0);
    finish(2);
}

TidyTest(capture, so_they_are_without_concurrent_access) {
    use_platform("no_concurrent");
    start_with_launch(cudaStreamNonBlocking);
    finish(1);
}

TidyTest(capture, one_may_follow_another) {
    start_with_launch(cudaStreamNonBlocking);
    replay_capture(captured, 0);
    ASSERT_CUDA(cudaStreamDestroy(captured));
    ASSERT_OK(um_sync());
    captured = begin_capture(cudaStreamNonBlocking, cudaStreamCaptureModeThreadLocal);
    ASSERT_OK(um_launch_with(advance, IN_STREAM(captured, 3), table));
    ASSERT_FAILS(um_sync(), UM_ERROR_UNSUPPORTED, "capture");
    finish(1);
}

TidyTest(capture, two_may_overlap) {
    start_with_launch(cudaStreamNonBlocking);
    cudaStream_t other = new_stream(cudaStreamNonBlocking);
    ASSERT_CUDA(cudaStreamBeginCapture(other, cudaStreamCaptureModeRelaxed));
    ASSERT_OK(um_launch_with(advance, IN_STREAM(other, 3), table));
    replay_capture(captured, 2);
    ASSERT_FAILS(um_sync(), UM_ERROR_UNSUPPORTED, "capture");
    captured = other;
    finish(2);
}

static void hint_during_capture(unsigned stream_flags) {
    um_pages *pages = ASSERT_MADE(um_pages_of(table = new_table(3, 5)));
    captured = begin_capture(stream_flags, cudaStreamCaptureModeGlobal);
    ASSERT_OK(um_prefetch(pages, UM_TO_DEVICE, .stream = captured));
    ASSERT_OK(um_prefetch(pages, UM_TO_HOST));
    ASSERT_OK(um_advise(pages, UM_READ_MOSTLY));
    ASSERT_OK(um_delete(pages));
    finish(0);
}

TidyTest(capture, hints_on_pages_are_skipped_in_a_blocking_stream) {
    hint_during_capture(cudaStreamDefault);
}

TidyTest(capture, hints_on_pages_are_skipped_in_a_stream_apart) {
    hint_during_capture(cudaStreamNonBlocking);
}

static void assert_waits_are_refused(void) {
    ASSERT_FAILS(um_sync(), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_FAILS(um_sync(.stream = captured), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_FAILS(um_push(mirror, .stream = captured), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_FAILS(um_pull(mirror, .stream = captured), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_REFUSED(um_mirror(table, .stream = captured), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_REFUSED(um_trim(), UM_ERROR_UNSUPPORTED, "capture");
}

TidyTest(capture, waits_and_copies_are_refused_in_a_stream_apart) {
    start_with_launch(cudaStreamNonBlocking);
    assert_waits_are_refused();
    finish(1);
}

TidyTest(capture, waits_and_copies_are_refused_on_an_old_driver) {
    use_platform("old_driver");
    start_with_launch(cudaStreamNonBlocking);
    assert_waits_are_refused();
    finish(1);
}

TidyTest(capture, a_blocking_stream_also_bars_the_legacy_one) {
    start(cudaStreamDefault);
    assert_waits_are_refused();
    ASSERT_FAILS(um_launch(advance, 3, mirror), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_FAILS(um_push(mirror), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "capture");
    finish(0);
}

TidyTest(capture, a_deep_check_that_would_have_to_wait_is_refused) {
    table = new_table(3, 5);
    ASSERT_OK(um_launch(fill, 5, table->rows[0].v, 0));
    captured = begin_capture(cudaStreamDefault, cudaStreamCaptureModeGlobal);
    ASSERT_FAILS(um_launch_with(advance, IN_STREAM(captured, 3), table), UM_ERROR_UNSUPPORTED,
                 "capture", "UM_CHECK=args");
    finish(0);
}

/* Enough to need new chunks, and for deleted memory to be due for reuse. */
static void come_and_go(void) {
    for (int i = 0; i < 40; i++) {
        Table *other = new_table(1, i % 8 ? 1 << 17 : 3 << 20);
        ASSERT_OK(um_check(other));
        ASSERT_OK(um_delete(other));
    }
}

TidyTest(capture, objects_come_and_go_meanwhile) {
    start_with_launch(cudaStreamNonBlocking);
    come_and_go();
    finish(1);
}

TidyTest(capture, so_they_do_on_another_thread) {
    start(cudaStreamDefault);
    on_other_thread(come_and_go);
    finish(0);
}

TidyTest(capture, constructors_are_refused_without_concurrent_access) {
    need_managed();
    use_platform("no_concurrent");
    start_with_launch(cudaStreamNonBlocking);
    ASSERT_REFUSED(um_new(Table), UM_ERROR_UNSUPPORTED, "capture");
    ASSERT_FAILS(um_delete(table), UM_ERROR_UNSUPPORTED, "capture");
    finish(1);
}

TidyTest(capture, a_launch_into_a_broken_one_gives_the_cause) {
    start_with_launch(cudaStreamNonBlocking);
    EXPECT_CUDA(cudaStreamQuery(captured), cudaErrorStreamCaptureUnsupported);
    ASSERT_FAILS(um_launch_with(advance, IN_STREAM(captured, 3), table), UM_ERROR_DEVICE,
                 "cudaErrorStreamCaptureInvalidated");
    EXPECT_CUDA(cudaStreamEndCapture(captured, &(cudaGraph_t){NULL}),
                cudaErrorStreamCaptureInvalidated);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

TidyTest(capture, um_forgets_its_part_in_one_after_a_reset) {
    set_variable("UM_CHECK", "args");
    captured = begin_capture(cudaStreamNonBlocking, cudaStreamCaptureModeGlobal);
    ASSERT_OK(um_launch_with(fault_if, IN_STREAM(captured, 1), 0));
    replay_capture(captured, 1);
    ASSERT_CUDA(cudaDeviceReset());
    ASSERT_OK(um_sync());
}

TidyTest(capture, the_threads_mode_is_left_as_it_was) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal;
    ASSERT_CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
    come_and_go();
    ASSERT_CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
    cr_assert_eq(mode, cudaStreamCaptureModeThreadLocal);
}

/* A failure may leave the capture invalid, but not um. */
TidyTest(capture, each_cuda_call_of_a_captured_launch_may_fail) {
    set_variable("UM_CHECK", "args");
    for (size_t skip = 0; skip == 0 || cuda_double_failed_call(); skip++) {
        ASSERT_CUDA(cudaDeviceReset());
        int *count = ASSERT_MADE(um_new(int));
        captured = begin_capture(cudaStreamNonBlocking, cudaStreamCaptureModeRelaxed);
        watch_errors();
        cuda_double_fail((cuda_double_failure){.skip = skip, .error = cudaErrorUnknown});
        const um_status status = um_launch_with(increment, IN_STREAM(captured, 1), count);
        fail_calls(NULL, cudaSuccess);
        cudaGraph_t graph = NULL;
        if (status == UM_OK)
            replay_capture(captured, 1);
        else if (cudaStreamEndCapture(captured, &graph) == cudaSuccess)
            ASSERT_CUDA(cudaGraphDestroy(graph));
        if (status != UM_OK) ASSERT_HOLDS(um_last_error(), "cudaErrorUnknown");
        ASSERT_OK(um_sync());
        cr_assert_eq(*count, status == UM_OK);
        ASSERT_OK(um_delete(count));
    }
}
