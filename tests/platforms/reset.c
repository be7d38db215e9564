/* cudaDeviceReset, behind um's back. */
#include "rig.h"

static void run_a_program(void) {
    Table *table = new_table(3, 5);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    ASSERT_OK(um_launch(advance, 3, mirror));
    ASSERT_OK(um_sync());
    ASSERT_OK(um_launch_with(advance, IN_STREAM(stream, 3), mirror));
    ASSERT_OK(um_pull(mirror, .stream = stream));
    ASSERT_OK(um_prefetch(table, UM_TO_DEVICE));
    assert_values(table, 2);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

Test(reset, old_objects_are_reported_dead) {
    Table *table = new_table(3, 5);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    um_pages *pages = ASSERT_MADE(um_pages_of(table));
    ASSERT_CUDA(cudaDeviceReset());
    ASSERT_FAILS(um_check(table), UM_ERROR_DANGLING, "reset");
    ASSERT_FAILS(um_launch(advance, 3, table), UM_ERROR_DANGLING, "reset");
    ASSERT_FAILS(um_launch(advance, 3, mirror), UM_ERROR_DANGLING, "reset");
    ASSERT_FAILS(um_push(mirror), UM_ERROR_DANGLING, "reset");
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "reset");
    ASSERT_REFUSED(um_clone(table), UM_ERROR_DANGLING, "reset");
    ASSERT_REFUSED(um_resize(table, 2), UM_ERROR_DANGLING, "reset");
    ASSERT_OK(um_prefetch(pages, UM_TO_DEVICE));
    EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
}

Test(reset, a_new_object_that_points_to_an_old_one_is_reported) {
    (void)ASSERT_MADE(um_new(Table, .n = 1));
    int *old = ASSERT_MADE(um_new_array(int, 40 << 20));
    ASSERT_CUDA(cudaDeviceReset());
    Table *table = ASSERT_MADE(um_new(Table, .n = 1));
    table->rows[0] = (Row){5, old};
    ASSERT_FAILS(um_check(table), UM_ERROR_DANGLING, "Table.rows[0].v", "reset");
}

TidyTest(reset, new_objects_work_each_time) {
    for (int i = 0; i < 3; i++) {
        run_a_program();
        ASSERT_CUDA(cudaDeviceReset());
    }
    cr_assert_eq(um_trim(), 0);
}

TidyTest(reset, new_objects_work_without_concurrent_access) {
    use_platform("no_concurrent");
    run_a_program();
    ASSERT_CUDA(cudaDeviceReset());
    run_a_program();
}

TidyTest(reset, it_is_noticed_after_the_program_has_made_a_new_context) {
    run_a_program();
    ASSERT_CUDA(cudaDeviceReset());
    device_ints(1 << 20);
    run_a_program();
}

static void reset_device(void) {
    ASSERT_CUDA(cudaDeviceReset());
}

TidyTest(reset, it_is_noticed_on_other_threads) {
    run_a_program();
    on_other_thread(reset_device);
    run_a_program();
}

TidyTest(reset, launches_that_it_dropped_are_not_waited_for) {
    ASSERT_OK(um_launch(linger, 1, (size_t)new_gate()));
    ASSERT_OK(um_launch_with(linger, IN_STREAM(new_stream(0), 1), (size_t)new_gate()));
    ASSERT_CUDA(cudaDeviceReset());
    ASSERT_OK(um_sync());
    run_a_program();
}

TidyTest(reset, the_other_gpus_objects_live_on) {
    use_platform("two_apart");
    Table *kept = new_table(3, 5);
    ASSERT_CUDA(cudaSetDevice(1));
    int *lost = ASSERT_MADE(um_new_array(int, 5));
    ASSERT_CUDA(cudaDeviceReset());
    ASSERT_CUDA(cudaSetDevice(0));
    ASSERT_FAILS(um_check(lost), UM_ERROR_DANGLING, "reset");
    cr_assert_not(cuda_double_has_context(1));
    ASSERT_OK(um_launch(advance, 3, kept));
    ASSERT_OK(um_sync());
    assert_values(kept, 1);
    ASSERT_OK(um_delete(kept));
}

Test(reset, a_fault_outlasts_it) {
    ASSERT_OK(um_launch(fault_if, 1, 1));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "fault_if");
    ASSERT_CUDA(cudaDeviceReset());
    ASSERT_REFUSED(um_new(Table), UM_ERROR_KERNEL, "fault_if");
}
