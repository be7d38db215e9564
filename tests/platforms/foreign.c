/* The program's own CUDA memory and streams. */
#include "rig.h"

static void assert_accepted_and_measured(int *values) {
    ASSERT_OK(um_check(values, .count = 10));
    ASSERT_OK(um_launch(fill, 10, values, 7));
    ASSERT_OK(um_launch(increment, 4, values + 6));
    ASSERT_FAILS(um_launch(fill, 11, values, 0), UM_ERROR_LENGTH, "values");
    ASSERT_FAILS(um_launch(fill, 5, values + 6, 0), UM_ERROR_LENGTH, "values");
    ASSERT_FAILS(um_delete(values), UM_ERROR_ARGUMENT, "um_delete");
    int back[10];
    ASSERT_CUDA(cudaMemcpy(back, values, sizeof back, cudaMemcpyDefault));
    cr_assert(back[5] == 7 && back[6] == 8);
}

TidyTest(foreign_memory, on_the_device_is_accepted_and_its_size_checked) {
    assert_accepted_and_measured(device_ints(10));
}

TidyTest(foreign_memory, so_is_pinned) {
    assert_accepted_and_measured(pinned_ints(10));
}

TidyTest(foreign_memory, so_is_managed) {
    void *values = NULL;
    ASSERT_CUDA(cudaMallocManaged(&values, 10 * sizeof(int), cudaMemAttachGlobal));
    assert_accepted_and_measured(values);
}

TidyTest(foreign_memory, in_a_graph_is_checked_and_never_freed) {
    int *values = device_ints(10);
    Table *table = ASSERT_MADE(um_new(Table, .n = 1));
    table->rows[0] = (Row){11, values};
    ASSERT_FAILS(um_check(table), UM_ERROR_LENGTH, "Table.rows[0].v");
    table->rows[0].n = 10;
    ASSERT_OK(um_launch(advance, 1, table));
    ASSERT_OK(um_delete(table));
    um_trim();
    ASSERT_CUDA(cudaFree(values));
}

TidyTest(foreign_memory, is_refused_once_it_is_freed) {
    int *values = device_ints(10);
    ASSERT_OK(um_launch(fill, 10, values, 7));
    ASSERT_OK(um_sync());
    ASSERT_CUDA(cudaFree(values));
    ASSERT_FAILS(um_launch(fill, 10, values, 7), UM_ERROR_HOST_POINTER, "values", "freed");
}

TidyTest(foreign_memory, so_is_a_push_of_an_unchanged_pointer_to_it) {
    Outpost outpost = {.far = device_ints(10)};
    Outpost *mirror = ASSERT_MADE(um_mirror(&outpost));
    ASSERT_OK(um_push(mirror));
    ASSERT_CUDA(cudaFree(outpost.far));
    ASSERT_FAILS(um_push(mirror), UM_ERROR_HOST_POINTER, "Outpost.far", "freed");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(foreign_memory, links_on_the_device_are_not_read_by_the_host) {
    Table *table = (Table *)device_ints(sizeof(Table) / sizeof(int));
    ASSERT_CUDA(cudaMemset(table, 0, sizeof *table));
    ASSERT_OK(um_check(table));
    ASSERT_OK(um_launch(advance, 0, table));
    ASSERT_OK(um_prefetch(table, UM_TO_DEVICE));
}

TidyTest(foreign_memory, a_stray_cuda_free_of_an_object_frees_nothing) {
    int *small = ASSERT_MADE(um_new(int)), *large = ASSERT_MADE(um_new_array(int, 8 << 20));
    int *on_device = ASSERT_MADE(um_new_in(UM_SPACE_DEVICE, int));
    EXPECT_CUDA(cudaFree(small), cudaErrorInvalidValue);
    EXPECT_CUDA(cudaFree(large), cudaErrorInvalidValue);
    EXPECT_CUDA(cudaFree(on_device), cudaErrorInvalidValue);
    ASSERT_OK(um_delete(small));
    ASSERT_OK(um_delete(large));
    ASSERT_OK(um_delete(on_device));
}

static void run_in_stream(cudaStream_t stream) {
    Table *table = new_table(3, 50000);
    Table *mirror = ASSERT_MADE(um_mirror(table, .stream = stream));
    for (int turn = 1; turn <= 3; turn++) {
        table->step = turn;
        ASSERT_OK(um_push(mirror, .stream = stream));
        table->step = -100;
        ASSERT_OK(um_launch_with(advance, IN_STREAM(stream, 3), mirror));
        ASSERT_OK(um_pull(mirror, .stream = stream));
    }
    assert_values(table, 1 + 2 + 3);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

TidyTest(streams, of_every_kind_order_copies_and_launches) {
    run_in_stream(new_stream(cudaStreamDefault));
    run_in_stream(new_stream(cudaStreamNonBlocking));
    run_in_stream(cudaStreamPerThread);
    run_in_stream(cudaStreamLegacy);
}

TidyTest(streams, work_in_one_does_not_wait_for_another) {
    skip_under_asan("a push waits for the whole device");
    gate *held = new_gate();
    cudaStream_t busy = new_stream(cudaStreamNonBlocking), free = new_stream(cudaStreamNonBlocking);
    Table *table = new_table(3, 5), *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_launch_with(linger, IN_STREAM(busy, 1), (size_t)held));
    ASSERT_OK(um_push(mirror, .stream = free));
    ASSERT_OK(um_launch_with(advance, IN_STREAM(free, 3), mirror));
    ASSERT_OK(um_sync(.stream = free));
    ASSERT_OK(um_pull(mirror, .stream = free));
    assert_values(table, 1);
    gate_open(held);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

TidyTest(streams, a_call_without_one_follows_launches_in_all) {
    Table *table = new_table(3, 5), *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_launch_with(advance, IN_STREAM(new_stream(cudaStreamNonBlocking), 3), mirror));
    ASSERT_OK(um_pull(mirror));
    assert_values(table, 1);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

TidyTest(streams, a_call_without_one_follows_a_push_in_one) {
    Table *table = new_table(3, 5), *mirror = ASSERT_MADE(um_mirror(table));
    table->step = 5;
    ASSERT_OK(um_push(mirror, .stream = new_stream(cudaStreamNonBlocking)));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(table->step, 5);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

TidyTest(streams, a_new_device_array_is_ready_for_any) {
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    int *values = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 4)), back[4];
    ASSERT_OK(um_launch_with(increment, IN_STREAM(stream, 4), values));
    ASSERT_OK(um_sync(.stream = stream));
    ASSERT_CUDA(cudaMemcpy(back, values, sizeof back, cudaMemcpyDeviceToHost));
    cr_assert_eq(back[3], 1);
    ASSERT_OK(um_delete(values));
}

TidyTest(streams, one_may_be_destroyed_with_launches_pending) {
    Table *table = new_table(3, 5);
    size_t events = 0;
    for (int i = 1; i <= 100; i++) {
        cudaStream_t stream = new_stream(cudaStreamNonBlocking);
        ASSERT_OK(um_launch_with(advance, IN_STREAM(stream, 3), table));
        ASSERT_CUDA(cudaStreamDestroy(stream));
        if (i == 10) events = cuda_double_total().events;
    }
    cr_assert_eq(cuda_double_total().events, events);
    ASSERT_OK(um_check(table));
    assert_values(table, 100);
    ASSERT_OK(um_delete(table));
}

TidyTest(streams, a_hundred_may_have_launches_pending) {
    set_variable("UM_CHECK", "args");
    Table *table = new_table(100, 1);
    gate *held = new_gate();
    LAUNCH_OWN(.gate = held);
    for (int i = 0; i < 100; i++)
        ASSERT_OK(um_launch_with(fill, IN_STREAM(new_stream(0), 1), table->rows[i].v, 7));
    gate_open(held);
    ASSERT_OK(um_check(table));
    assert_values(table, 7);
    ASSERT_OK(um_delete(table));
}

TidyTest(streams, a_sync_waits_for_the_programs_own_kernels) {
    int *cell = pinned_ints(1);
    LAUNCH_OWN(.stream = new_stream(cudaStreamNonBlocking), .values = cell, .count = 1, .value = 7);
    ASSERT_OK(um_sync());
    cr_assert_eq(*cell, 7);
}
