/* um beside a program's own CUDA code: its kernels, its memory and its launches. */
#include <cuda_runtime_api.h>

#include "globals.um.h"
#include "latch.h"

static um_shape one_block(unsigned threads) {
    return (um_shape){.grid.x = 1, .block.x = threads, .shared_bytes = threads * sizeof(int)};
}

TidyTest(global, gets_its_shared_memory) {
    int *values = ASSERT_MADE(um_new_array(int, 64));
    for (int i = 0; i < 64; i++) values[i] = i;
    ASSERT_OK(um_launch_with(reverse, one_block(64), values, 64));
    ASSERT_OK(um_sync());
    for (int i = 0; i < 64; i++) cr_assert_eq(values[i], 63 - i);
    ASSERT_OK(um_delete(values));
}

TidyTest(global, gets_three_dimensions) {
    enum { THREADS = 2 * 3 * 4 * 5 * 2 * 3 };
    const um_shape shape = {.grid = {2, 3, 4}, .block = {5, 2, 3}};
    int *numbers = ASSERT_MADE(um_new_array(int, THREADS));
    ASSERT_OK(um_launch_with(number_threads, shape, numbers));
    ASSERT_OK(um_sync());
    for (int i = 0; i < THREADS; i++) cr_assert_eq(numbers[i], i + 1);
    ASSERT_OK(um_delete(numbers));
}

TidyTest(global, is_refused_host_arrays_also_inside_a_struct) {
    int values[] = {1, 2, 3};
    Row row = {3, values};
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    int *sum = ASSERT_MADE(um_new(int));
    ASSERT_FAILS(um_launch_with(reverse, one_block(3), values, 3), UM_ERROR_HOST_POINTER,
                 "reverse not launched", "values");
    ASSERT_FAILS(um_launch(sum_row, 3, row, sum), UM_ERROR_HOST_POINTER, "row", "Row.v");
    ASSERT_OK(um_launch(sum_row, 3, um_by_value(mirror), sum));
    ASSERT_OK(um_sync());
    cr_assert_eq(*sum, 6);
    ASSERT_OK(um_delete(sum));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(global, a_shape_that_the_gpu_refuses_leaves_the_last_error_and_the_program_alone) {
    int *value = ASSERT_MADE(um_new(int));
    um_shape shape = one_block(1);
    shape.shared_bytes = 1 << 20;
    ASSERT_FAILS(um_launch_with(number_threads, shape, value), UM_ERROR_ARGUMENT, "1048576 shared");
    cr_assert_eq(cudaGetLastError(), cudaSuccess);

    cr_assert_eq(cudaSetDevice(1000), cudaErrorInvalidDevice);
    ASSERT_OK(um_launch_with(number_threads, one_block(1), value));
    ASSERT_OK(um_sync());
    cr_assert_eq(*value, 1);
    ASSERT_OK(um_delete(value));
    cr_assert_eq(cudaGetLastError(), cudaErrorInvalidDevice);
}

TidyTest(global, is_named_in_a_timeout) {
    int *latch = latch_make();
    const int line = __LINE__ + 2;
    for (int round = 0; round < 3; round++)
        ASSERT_OK(um_launch(global_hold, 1, (uintptr_t)latch, round == 1 ? HOLD_MS : 0));
    ASSERT_FAILS(um_sync(.timeout_ms = SOON_MS), UM_ERROR_TIMEOUT,
                 LAUNCH_NAME(global_hold, 2, line));
    latch_finish(latch);
}

/* The memory holds 100 ints. */
static void use_own_memory(int *memory) {
    int last = 0;
    cr_assert_eq(cudaMemset(memory, 0, 100 * sizeof(int)), cudaSuccess);
    ASSERT_OK(um_launch(increment, 100, memory));
    ASSERT_OK(um_launch(increment, 40, memory + 60));
    ASSERT_FAILS(um_launch(increment, 101, memory), UM_ERROR_LENGTH, "values");
    ASSERT_FAILS(um_launch(increment, 41, memory + 60), UM_ERROR_LENGTH, "values");
    cr_assert_eq(cudaMemcpy(&last, memory + 99, sizeof last, cudaMemcpyDefault), cudaSuccess);
    cr_assert_eq(last, 2);
}

TidyTest(own_memory, from_cudaMalloc_is_accepted_up_to_its_size) {
    void *memory = NULL;
    cr_assert_eq(cudaMalloc(&memory, 100 * sizeof(int)), cudaSuccess);
    use_own_memory(memory);
    cr_assert_eq(cudaFree(memory), cudaSuccess);
}

TidyTest(own_memory, from_cudaHostAlloc_is_accepted_up_to_its_size) {
    void *memory = NULL;
    cr_assert_eq(cudaHostAlloc(&memory, 100 * sizeof(int), cudaHostAllocDefault), cudaSuccess);
    use_own_memory(memory);
    cr_assert_eq(cudaFreeHost(memory), cudaSuccess);
}

TidyTest(own_launch, cannot_write_into_what_replaces_a_deleted_block) {
    enum { LENGTH = 1024, BLOCKS = 2000 };
    static int *fresh[BLOCKS];
    cudaStream_t stream = NULL;
    cr_assert_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    int *latch = latch_make();
    int *doomed = ASSERT_MADE(um_new_array_in(UM_SPACE_PINNED, int, LENGTH));
    own_fill_later(stream, latch, HOLD_MS, doomed, LENGTH);
    ASSERT_OK(um_delete(doomed));
    for (int i = 0; i < BLOCKS; i++) {
        ASSERT_OK(um_delete(um_new_array_in(UM_SPACE_PINNED, int, LENGTH)));
        fresh[i] = ASSERT_MADE(um_new_array_in(UM_SPACE_PINNED, int, LENGTH));
    }
    cr_assert_eq(cudaStreamQuery(stream), cudaErrorNotReady);
    latch_finish(latch);
    for (int i = 0; i < BLOCKS; i++) {
        cr_assert_eq(fresh[i][0], 0);
        ASSERT_OK(um_delete(fresh[i]));
    }
}

TidyTest(own_launch, in_a_non_blocking_stream_is_waited_for_and_not_laid_to_um) {
    cudaStream_t stream = NULL;
    cr_assert_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    int *latch = latch_make();
    int *value = ASSERT_MADE(um_new_in(UM_SPACE_PINNED, int));
    ASSERT_OK(um_launch(idle, 1));
    own_fill_later(stream, latch, HOLD_MS, value, 1);
    ASSERT_FAILS(um_sync(.timeout_ms = SOON_MS), UM_ERROR_TIMEOUT, "no kernel of um's is running");
    latch_open(latch);
    ASSERT_OK(um_sync());
    cr_assert_eq(*value, -1);
    ASSERT_OK(um_delete(value));
    latch_finish(latch);
}

TidyTest(cuda_file, makes_every_kind_of_call) {
    cr_assert_eq(sum_from_cuda_file(100), 5050);
}

TidyTest(cuda_file, constructs_on_both_sides) {
    cr_assert_eq(construct_from_cuda_file(), 50);
}
