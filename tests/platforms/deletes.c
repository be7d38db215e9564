/* Deleting memory that a kernel has yet to write. */
#include "rig.h"

enum { LENGTH = 1000, ROUNDS = 5000 };

/* Far more blocks come and go than um holds back for its messages' sake. None that it hands out
 * meanwhile may be the one that the kernel is about to write. */
static void delete_under_kernel(um_space space, cudaStream_t stream, bool is_running) {
    gate *held = new_gate();
    int *doomed = ASSERT_MADE(um_new_array_in(space, int, LENGTH));
    LAUNCH_OWN(.stream = stream, .gate = held, .values = doomed, .count = LENGTH, .value = 7);
    if (is_running) gate_await(held, stream);
    ASSERT_OK(um_delete(doomed));
    for (int i = 0; i < ROUNDS; i++) {
        int *fresh = um_new_array_in(space, int, LENGTH);
        if (!fresh || fresh == doomed || um_delete(fresh) != UM_OK)
            cr_assert_fail("round %d gave %p: %s", i, (void *)fresh, um_last_error());
    }
    gate_open(held);
    ASSERT_OK(um_sync());
}

TidyTest(deletes, memory_is_not_reused_under_a_queued_kernel) {
    delete_under_kernel(UM_SPACE_DEFAULT, NULL, false);
}

TidyTest(deletes, nor_under_one_that_runs_in_a_stream_apart) {
    delete_under_kernel(UM_SPACE_PINNED, new_stream(cudaStreamNonBlocking), true);
}

TidyTest(deletes, nor_on_an_old_driver) {
    use_platform("old_driver");
    delete_under_kernel(UM_SPACE_DEFAULT, new_stream(cudaStreamNonBlocking), true);
}

TidyTest(deletes, nor_is_device_memory) {
    delete_under_kernel(UM_SPACE_DEVICE, new_stream(cudaStreamNonBlocking), true);
}

/* um is never called on the second GPU. */
static void delete_under_other_gpu(um_space space) {
    enum { LARGE = 4 << 20 };
    int *doomed = ASSERT_MADE(um_new_array_in(space, int, LARGE));
    gate *held = new_gate();
    ASSERT_CUDA(cudaSetDevice(1));
    if (space == UM_SPACE_DEVICE) ASSERT_CUDA(cudaDeviceEnablePeerAccess(0, 0));
    LAUNCH_OWN(.gate = held, .values = doomed, .count = LENGTH, .value = 7);
    gate_await(held, NULL);
    ASSERT_CUDA(cudaSetDevice(0));
    ASSERT_OK(um_delete(doomed));
    int *fresh = ASSERT_MADE(um_new_array_in(space, int, LARGE));
    cr_assert_neq(fresh, doomed);
    gate_open(held);
    ASSERT_OK(um_delete(fresh));
    cr_assert_geq(um_trim(), 2 * sizeof(int) * LARGE);
    cr_assert_eq(cuda_double_total().pending_kernels, 0);
}

TidyTest(deletes, memory_is_not_reused_under_another_gpus_kernel) {
    use_platform("two_peers");
    delete_under_other_gpu(UM_SPACE_DEFAULT);
    delete_under_other_gpu(UM_SPACE_PINNED);
    delete_under_other_gpu(UM_SPACE_DEVICE);
}

static size_t bytes_held(void) {
    const cuda_double_totals now = cuda_double_total();
    return now.managed_bytes + now.pinned_bytes;
}

TidyTest(deletes, the_room_of_kernels_is_not_freed_under_another_gpus_kernel) {
    use_platform("two_peers");
    set_variable("UM_TIMEOUT_MS", "200");
    gate *held = new_gate();
    ASSERT_OK(um_reserve(NULL, 1024));
    const size_t held_before = bytes_held();
    ASSERT_CUDA(cudaSetDevice(1));
    LAUNCH_OWN(.gate = held);
    ASSERT_CUDA(cudaSetDevice(0));
    um_trim();
    cr_assert_eq(bytes_held(), held_before);
    gate_open(held);
    cuda_double_outrun_queries();
    um_trim();
    cr_assert_lt(bytes_held(), held_before);
}

/* The driver's free would wait for the kernel, with no limit. */
TidyTest(deletes, an_allocation_frees_no_idle_chunk_under_the_programs_kernel) {
    enum { SIZE = 8 << 20, COUNT = 12 };
    char *blocks[COUNT];
    for (int i = 0; i < COUNT; i++)
        blocks[i] = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, char, SIZE));
    for (int i = 0; i < COUNT; i++) {
        ASSERT_OK(um_delete(blocks[i]));
        ASSERT_OK(um_sync());
    }
    gate *held = new_gate();
    LAUNCH_OWN(.stream = new_stream(cudaStreamNonBlocking), .gate = held);
    char *other = ASSERT_MADE(um_new_array_in(UM_SPACE_PINNED, char, SIZE));
    cr_assert_eq(cuda_double_calls("cudaFree"), 0);
    gate_open(held);
    cuda_double_outrun_queries();
    ASSERT_OK(um_delete(ASSERT_MADE(um_new_array_in(UM_SPACE_PINNED, char, SIZE))));
    cr_assert_gt(cuda_double_calls("cudaFree"), 0);
    ASSERT_OK(um_delete(other));
}

TidyTest(deletes, a_trim_frees_nothing_that_a_kernel_will_write) {
    enum { LARGE = 8 << 20 };
    int *doomed = ASSERT_MADE(um_new_array(int, LARGE));
    LAUNCH_OWN(.stream = new_stream(cudaStreamNonBlocking), .values = doomed, .count = LENGTH);
    ASSERT_OK(um_delete(doomed));
    cr_assert_geq(um_trim(), LARGE * sizeof(int));
    ASSERT_CUDA(cudaDeviceSynchronize());
}

TidyTest(deletes, a_new_mirror_is_not_spoilt_by_a_kernel_on_a_deleted_one) {
    Table *table = new_table(8, 100);
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    for (int i = 0; i < 50; i++) {
        Table *mirror = ASSERT_MADE(um_mirror(table));
        ASSERT_OK(um_pull(mirror));
        LAUNCH_OWN(.stream = stream, .values = (int *)mirror, .count = 4, .value = -1);
        ASSERT_OK(um_delete(mirror));
    }
    ASSERT_OK(um_sync());
    assert_values(table, 0);
    ASSERT_OK(um_delete(table));
}

static void assert_steady_loop_is_bounded(void) {
    enum { MIB = 1 << 20, TURNS = 400 };
    for (int i = 0; i < TURNS; i++) ASSERT_OK(um_delete(ASSERT_MADE(um_new_array(char, MIB))));
    cr_assert_lt(bytes_held(), TURNS / 4 * MIB, "um holds %zu MiB", bytes_held() / MIB);
}

TidyTest(deletes, memory_comes_back_when_the_device_is_idle) {
    assert_steady_loop_is_bounded();
}

TidyTest(deletes, memory_comes_back_on_an_old_driver_too) {
    use_platform("old_driver");
    assert_steady_loop_is_bounded();
}
