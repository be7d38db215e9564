/* Machines with no GPU, an old driver, or a GPU that lacks something. */
#include <string.h>

#include "rig.h"
#include "support/require.h"

static void run_a_program(const char *backend) {
    Table *table = new_table(3, 5);
    cr_assert_str_eq(um_backend(), backend);
    ASSERT_OK(um_launch(advance, 3, table));
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_launch(advance, 3, mirror));
    ASSERT_OK(um_pull(mirror));
    assert_values(table, 2);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

TidyTest(drivers, without_one_programs_run_on_the_host) {
    use_platform("no_driver");
    run_a_program("host");
}

TidyTest(drivers, without_a_gpu_programs_run_on_the_host) {
    use_platform("no_device");
    run_a_program("host");
}

static void use_the_host_twice(void) {
    REQUIRE(um_delete(um_new(Table)) == UM_OK && strcmp(um_backend(), "host") == 0);
}

static void assert_warned(const char *platform, const char *cause, const char *cure) {
    use_platform(platform);
    const child_result result = run_child(use_the_host_twice);
    cr_assert(result.has_passed, "%s", result.output);
    if (!cause) cr_assert_str_empty(result.output);
    if (!cause) return;
    ASSERT_HOLDS(result.output, "kernels run on the CPU", cause, cure);
    cr_assert_str_eq(strchr(result.output, '\n'), "\n");
}

Test(drivers, only_the_lack_of_a_driver_or_a_gpu_is_passed_over_in_silence) {
    assert_warned("no_driver", NULL, NULL);
    assert_warned("stub_driver", NULL, NULL);
    assert_warned("no_device", NULL, NULL);
    assert_warned("too_old_driver", "cudaErrorInsufficientDriver", "update the driver");
    assert_warned("mps_down", "cudaErrorMpsConnectionFailed", "MPS daemon");
    assert_warned("under_asan", "out of memory", "protect_shadow_gap=0");
    cuda_double_fail((cuda_double_failure){"cudaGetDeviceCount", .error = cudaErrorUnknown});
    assert_warned("discrete", "cudaErrorUnknown", "nvidia-smi");
}

TidyTest(drivers, insisting_on_cuda_gives_the_cause) {
    use_platform("no_driver");
    set_variable("UM_BACKEND", "cuda");
    ASSERT_REFUSED(um_new(Table), UM_ERROR_DEVICE, "UM_BACKEND=cuda",
                   "cudaErrorInsufficientDriver");
    cr_assert_str_eq(um_backend(), "none");
}

TidyTest(drivers, insisting_on_the_host_leaves_cuda_alone) {
    set_variable("UM_BACKEND", "host");
    run_a_program("host");
    cr_assert_eq(cuda_double_calls(NULL), 0);
}

TidyTest(drivers, one_that_lacks_a_needed_entry_point_is_not_used) {
    cuda_double_hide("cuCtxGetId");
    run_a_program("host");
    EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
}

TidyTest(drivers, optional_entry_points_may_be_missing) {
    cuda_double_hide("cuCtxRecordEvent");
    cuda_double_hide("cuStreamWriteValue64");
    run_a_program("cuda");
}

TidyTest(drivers, optional_entry_points_may_be_unsupported) {
    fail_calls("cuCtxRecordEvent", cudaErrorNotSupported);
    run_a_program("cuda");
}

TidyTest(drivers, naming_the_back_end_makes_no_context) {
    cr_assert_str_eq(um_backend(), "cuda");
    cr_assert_not(cuda_double_has_context(0));
}

TidyTest(drivers, a_gpu_without_managed_memory_says_what_to_use) {
    need_managed();
    use_platform("no_managed");
    ASSERT_REFUSED(um_new(Table), UM_ERROR_UNSUPPORTED, "no managed memory", "UM_SPACE=pinned");
}

TidyTest(drivers, a_gpu_without_managed_memory_runs_pinned_programs) {
    use_platform("no_managed");
    set_variable("UM_SPACE", "pinned");
    run_a_program("cuda");
}

TidyTest(drivers, a_gpu_that_is_taken_gives_the_cause) {
    fail_calls("cudaSetDevice", cudaErrorUnknown);
    ASSERT_REFUSED(um_new(Table), UM_ERROR_DEVICE, "device 0", "cudaErrorUnknown");
    fail_calls(NULL, cudaSuccess);
    run_a_program("cuda");
}

TidyTest(drivers, malloc_memory_is_refused_even_where_the_gpu_reads_it) {
    use_platform("pageable");
    static int values[4];
    Table *table = ASSERT_MADE(um_new(Table, .n = 1));
    table->rows[0] = (Row){4, values};
    ASSERT_FAILS(um_check(table), UM_ERROR_HOST_POINTER, "Table.rows[0].v");
    ASSERT_OK(um_delete(table));
}

static void run_a_program_with_workers(void) {
    run_a_program("cuda");
    static int values[4 << 20];
    int *mirror = ASSERT_MADE(um_mirror(values, .count = sizeof values / sizeof *values));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
    ASSERT_FAILS(um_check(values), UM_ERROR_HOST_POINTER, "host memory");
    cr_assert_gt(um_trim(), 0);
}

/* compute-sanitizer reports each call that fails, whether or not that was expected. */
TidyTest(drivers, no_call_fails_in_a_sound_program) {
    run_a_program_with_workers();
    on_other_thread(run_a_program_with_workers);
    cr_assert_eq(cuda_double_total().errors, 0);
    cr_assert_neq(cudaSetDevice(-1), cudaSuccess);
    cr_assert_eq(cuda_double_total().errors, 1);
}

TidyTest(drivers, a_global_kernel_gets_a_thread_for_each_index_or_is_refused) {
    const size_t most = (size_t)INT32_MAX * 256;
    ASSERT_OK(um_launch(handwritten, most, 0, 0));
    ASSERT_FAILS(um_launch(handwritten, most + 1, 0, 0), UM_ERROR_ARGUMENT,
                 "handwritten not launched", "2147483648 blocks of 256 threads", "UM_GLOBAL");
    um_shape shape = {.n = (size_t)1 << 32, .block = {.y = 2}};
    ASSERT_FAILS(um_launch_with(handwritten, shape, 0, 0), UM_ERROR_ARGUMENT, "of 2 threads");
    shape.grid.x = 100;
    ASSERT_OK(um_launch_with(handwritten, shape, 0, 0));
    ASSERT_OK(um_sync());
}

/* Its threads loop. So many indices would take hours, so the start fails, and tells its shape. */
TidyTest(drivers, a_um_kernel_with_more_indices_than_threads_gets_the_largest_grid) {
    ASSERT_OK(um_launch(fault_if, 1, 0));
    fail_calls("cuda_double_launch", cudaErrorInvalidConfiguration);
    ASSERT_FAILS(um_launch(fault_if, (size_t)1 << 45, 0), UM_ERROR_ARGUMENT,
                 "start 2147483647x1x1 blocks of 256x1x1 threads");
}
