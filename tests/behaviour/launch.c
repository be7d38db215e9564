/* um_launch and um_launch_with: indices, arguments, shapes and order. */
#include <string.h>

#include "harness/graphs.h"
#include "kernels.um.h"

enum { MOST_RUNS = 70001 };

static void assert_runs_once_each(um_shape shape, size_t expected) {
    int *runs = ASSERT_MADE(um_new_array(int, MOST_RUNS + 1));
    ASSERT_OK(um_launch_with(count_runs, shape, runs));
    ASSERT_OK(um_sync());
    for (size_t k = 0; k <= MOST_RUNS; k++)
        cr_assert_eq(runs[k], k < expected, "index %zu of %zu ran %d times", k, expected, runs[k]);
    ASSERT_OK(um_delete(runs));
}

TidyTest(launch, runs_once_for_each_index) {
    static const size_t counts[] = {0, 1, 2, 255, 256, 257, 1025, MOST_RUNS};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++)
        assert_runs_once_each((um_shape){.n = counts[k]}, counts[k]);
}

TidyTest(launch, takes_n_with_a_block_or_shared_memory) {
    assert_runs_once_each((um_shape){.n = 1000, .block = {.x = 96}}, 1000);
    assert_runs_once_each((um_shape){.n = 1000, .block = {4, 4, 2}}, 1000);
    assert_runs_once_each((um_shape){.n = 1000, .shared_bytes = 4096}, 1000);
}

TidyTest(launch, runs_once_for_each_thread_of_a_grid) {
    assert_runs_once_each((um_shape){.grid = {.x = 7}, .block = {.x = 32}}, 224);
    assert_runs_once_each((um_shape){.grid = {3, 2, 5}, .block = {4, 3, 2}}, 720);
    assert_runs_once_each((um_shape){.grid = {.z = 3}, .block = {.y = 5}}, 15);
}

TidyTest(launch, runs_n_indices_on_a_grid_of_any_size) {
    assert_runs_once_each((um_shape){.n = 1000, .grid = {.x = 2}, .block = {.x = 32}}, 1000);
    assert_runs_once_each((um_shape){.n = 10, .grid = {.x = 2}, .block = {.x = 32}}, 10);
}

TidyTest(launch, refuses_shapes_that_no_gpu_takes) {
    const um_shape shapes[] = {{.n = 1, .block = {.x = 1025}},
                               {.n = 1, .block = {.x = 64, .y = 64}},
                               {.n = 1, .block = {1, 1, 65}},
                               {.grid = {.x = 1, .y = 65536}, .block = {.x = 1}},
                               {.grid = {.x = 1U << 31}, .block = {.x = 1}},
                               {.grid = {.x = 1}},
                               {.n = 1, .block = {.x = 0, .y = 1025}},
                               {.grid = {0, 0, 65536}, .block = {.x = 1}},
                               {.grid = {INT32_MAX, 65535, 65535}, .block = {.x = 1024}}};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++)
        ASSERT_FAILS(um_launch_with(do_nothing, shapes[k]), UM_ERROR_ARGUMENT, "not launched");
    ASSERT_FAILS(um_launch(do_nothing, -1), UM_ERROR_ARGUMENT, "do_nothing", "-1");
    RUN(do_nothing, 5);
}

TidyTest(launch, converts_arguments_as_a_call_does_and_evaluates_them_once) {
    Received *out = ASSERT_MADE(um_new(Received));
    int byte = 300;
    int real = 7;
    const double wide = -5e10;
    RUN(receive, 1, out, byte++, real++, 256, wide, 0.25);
    cr_assert(byte == 301 && real == 8);
    cr_assert(out->byte == 44 && out->real == 7 && out->truth);
    cr_assert(out->wide == -50000000000 && out->single == 0.25F);
    ASSERT_OK(um_delete(out));
}

TidyTest(launch, copies_its_arguments_before_it_returns) {
    int *out = ASSERT_MADE(um_new_array(int, 900));
    Bulk bulk;
    const int last = fill(bulk.values, 900)[899];
    ASSERT_OK(um_launch(unpack_bulk, 900, bulk, out));
    explicit_bzero(&bulk, sizeof bulk);
    ASSERT_OK(um_sync());
    cr_assert_eq(out[899], last);
    ASSERT_OK(um_delete(out));
}

static void assert_thousands_keep_their_order(const char *check) {
    set_variable("UM_CHECK", check);
    unsigned number = 0, expected = 0;
    unsigned *mirror = ASSERT_MADE(um_mirror(&number));
    for (unsigned digit = 0; digit < 5000; digit++) {
        ASSERT_OK(um_launch(append_digit, 1, mirror, digit));
        expected = expected * 31 + digit;
    }
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(number, expected);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(launch, thousands_keep_their_order) {
    assert_thousands_keep_their_order("deep");
}

TidyTest(launch, thousands_keep_their_order_under_args) {
    assert_thousands_keep_their_order("args");
}

TidyTest(launch, takes_a_mirrors_root_by_value) {
    Table *table = table_of(5);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const int before = table->rows[4].v[5];
    RUN(add_to_table_by_value, 5, um_by_value(mirror), 3);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(table->rows[4].v[5], before + 3);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(launch, passes_host_and_device_parameters_unchanged) {
    uintptr_t *addresses = ASSERT_MADE(um_new_array(uintptr_t, 2));
    RUN(note_addresses, 1, garbage(), addresses + 1, addresses);
    cr_assert(addresses[0] == (uintptr_t)garbage() && addresses[1] == (uintptr_t)(addresses + 1));
    ASSERT_OK(um_delete(addresses));
}

TidyTest(launch, a_global_kernel_is_for_the_cuda_back_end_and_is_checked_there) {
    int *values = ASSERT_MADE(um_new_array(int, 4));
    if (strcmp(um_backend(), "host") == 0) {
        ASSERT_FAILS(um_launch(own_kernel, 4, values, 4), UM_ERROR_UNSUPPORTED, "own_kernel");
    } else {
        ASSERT_FAILS(um_launch(own_kernel, 4, ints(4), 4), UM_ERROR_HOST_POINTER, "values");
        ASSERT_FAILS(um_launch(own_kernel, 4, values, 5), UM_ERROR_LENGTH, "values");
    }
    ASSERT_OK(um_delete(values));
}
