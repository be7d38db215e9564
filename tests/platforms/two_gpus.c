/* Several GPUs, and the caller's current device and last error. */
#include "rig.h"

static int current_device(void) {
    int device = -1;
    ASSERT_CUDA(cudaGetDevice(&device));
    return device;
}

static void assert_out_of_reach(void) {
    Table *table = new_table(3, 5);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    int *values = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 5));
    int *foreign = device_ints(5);
    ASSERT_CUDA(cudaSetDevice(1));
    Row *row = ASSERT_MADE(um_new(Row, .n = 5, .v = values));
    Table *holder = ASSERT_MADE(um_new(Table, .n = 1, .rows = row));

    ASSERT_FAILS(um_launch(advance, 3, mirror), UM_ERROR_DEVICE, "table", "device 0", "device 1");
    ASSERT_FAILS(um_launch(fill, 5, values, 1), UM_ERROR_DEVICE, "values", "device 0", "device 1");
    ASSERT_FAILS(um_launch(fill, 5, foreign, 1), UM_ERROR_DEVICE, "values", "device 0", "device 1");
    ASSERT_FAILS(um_launch(advance, 1, holder), UM_ERROR_DEVICE, "Table.rows[0].v", "device 0",
                 "device 1");
    ASSERT_OK(um_sync());
    ASSERT_OK(um_delete(holder));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
    cr_assert_eq(current_device(), 1);
}

TidyTest(two_gpus, memory_out_of_reach_is_refused_naming_both) {
    use_platform("two_apart");
    assert_out_of_reach();
}

TidyTest(two_gpus, so_it_is_where_peer_access_is_possible_but_off) {
    use_platform("two_peers");
    assert_out_of_reach();
}

TidyTest(two_gpus, a_peers_mirror_is_accepted_while_access_is_on) {
    use_platform("two_peers");
    Table *table = new_table(3, 5);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_CUDA(cudaSetDevice(1));
    ASSERT_CUDA(cudaDeviceEnablePeerAccess(0, 0));
    ASSERT_OK(um_launch(advance, 3, mirror));
    ASSERT_OK(um_pull(mirror));
    assert_values(table, 1);
    ASSERT_CUDA(cudaDeviceDisablePeerAccess(0));
    ASSERT_FAILS(um_launch(advance, 3, mirror), UM_ERROR_DEVICE, "device 0", "device 1");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

TidyTest(two_gpus, managed_and_pinned_objects_serve_both) {
    use_platform("two_apart");
    Table *table = new_table(3, 5);
    int *pinned = ASSERT_MADE(um_new_array_in(UM_SPACE_PINNED, int, 5));
    ASSERT_CUDA(cudaSetDevice(1));
    ASSERT_OK(um_launch(advance, 3, table));
    ASSERT_OK(um_launch(fill, 5, pinned, 7));
    ASSERT_CUDA(cudaSetDevice(0));
    ASSERT_OK(um_launch(advance, 3, table));
    ASSERT_OK(um_sync());
    assert_values(table, 2);
    cr_assert_eq(pinned[4], 7);
    ASSERT_OK(um_delete(pinned));
    ASSERT_OK(um_delete(table));
}

TidyTest(two_gpus, a_mirror_stays_with_its_device) {
    use_platform("two_apart");
    ASSERT_CUDA(cudaSetDevice(1));
    Table *table = new_table(3, 5);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_launch(advance, 3, mirror));
    cr_assert_not(cuda_double_has_context(0));

    ASSERT_CUDA(cudaSetDevice(0));
    ASSERT_OK(um_pull(mirror));
    table->rows[2].v = ASSERT_MADE(um_resize(table->rows[2].v, 1 << 20));
    table->rows[2].n = 1 << 20;
    for (int k = 0; k < table->rows[2].n; k++) table->rows[2].v[k] = 1;
    ASSERT_OK(um_push(mirror));
    const Table root = um_by_value(mirror);
    cr_assert_eq(root.n, 3);
    cr_assert_eq(current_device(), 0);

    ASSERT_CUDA(cudaSetDevice(1));
    ASSERT_OK(um_launch(advance, 3, mirror));
    ASSERT_OK(um_pull(mirror));
    assert_values(table, 2);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
    cr_assert_gt(um_trim(), 0);
    cr_assert_eq(current_device(), 1);
}

/* Large enough for um's worker threads, which have no device of their own. */
TidyTest(two_gpus, work_on_the_second_makes_no_context_on_the_first) {
    use_platform("two_apart");
    ASSERT_CUDA(cudaSetDevice(1));
    Table *table = new_table(4, 1 << 20);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
    um_trim();
    cr_assert_not(cuda_double_has_context(0));
}

TidyTest(two_gpus, a_stream_of_the_other_is_refused) {
    use_platform("two_apart");
    cudaStream_t stream = new_stream(cudaStreamDefault);
    ASSERT_CUDA(cudaSetDevice(1));
    ASSERT_FAILS(um_launch_with(fault_if, IN_STREAM(stream, 1), 1), UM_ERROR_ARGUMENT, "device 1");
    ASSERT_OK(um_sync());
}

static void succeed_and_fail(void) {
    Table *table = new_table(3, 5);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_launch(advance, 3, mirror));
    ASSERT_FAILS(um_check(&(Table){0}), UM_ERROR_HOST_POINTER, "host memory");
    ASSERT_OK(um_prefetch(table, UM_TO_DEVICE));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
    um_trim();
}

TidyTest(last_error, the_programs_own_is_kept) {
    EXPECT_CUDA(cudaSetDevice(5), cudaErrorInvalidDevice);
    succeed_and_fail();
    EXPECT_CUDA(cudaGetLastError(), cudaErrorInvalidDevice);
}

TidyTest(last_error, none_of_ums_is_left) {
    use_platform("old_driver");
    succeed_and_fail();
    ASSERT_REFUSED(um_new_array_in(UM_SPACE_DEVICE, char, (size_t)9 << 30), UM_ERROR_MEMORY, "GiB");
    ASSERT_FAILS(um_launch_with(fault_if, ((um_shape){.n = 1, .shared_bytes = 1 << 20}), 0),
                 UM_ERROR_ARGUMENT, "1048576 shared bytes");
    EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
}
