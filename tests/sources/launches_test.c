/* Globals, function pointers, atomics and failures, on whichever back end there is. */
#include "launches.um.h"
#include "mixed.um.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <stdlib.h>
#include <string.h>

#include "support/assertions.h"

const int defined_in_the_test = 500;

static void need_gpu(void) {
    if (strcmp(um_backend(), "cuda") != 0) cr_skip_test("there is no GPU");
}

TidyTest(global, has_its_value_as_of_the_launch) {
    enum { LAUNCHES = 200 };
    double *out = ASSERT_MADE(um_new_array(double, LAUNCHES));
    for (int k = 0; k < LAUNCHES; k++) {
        gain = k;
        set_offset(-k);
        ASSERT_OK(um_launch(read_globals, 1, out + k));
    }
    ASSERT_OK(um_sync());
    for (int k = 0; k < LAUNCHES; k++) cr_assert_eq(out[k], 9 * k + 500);
    ASSERT_OK(um_delete(out));
}

TidyTest(global, that_is_large_has_its_value_as_of_the_launch) {
    double *out = ASSERT_MADE(um_new_array(double, 20));
    for (int k = 0; k < 20; k++) {
        const int changes = k / 2;
        curve[CURVE_POINTS - 1] = changes;
        ASSERT_OK(um_launch(read_curve, 1, out + k));
    }
    ASSERT_OK(um_sync());
    for (int k = 0; k < 20; k++) cr_assert_eq((int)out[k], k / 2);
    ASSERT_OK(um_delete(out));
}

TidyTest(global, is_checked_by_its_words) {
    double *out = ASSERT_MADE(um_new(double));
    int on_stack[1] = {3};
    settings = (Settings){"a host's string", 2, ASSERT_MADE(um_new(Row, .n = 1, .v = on_stack))};
    ASSERT_FAILS(um_launch(read_settings, 1, out), UM_ERROR_HOST_POINTER, "settings", "row.v",
                 "points to host memory");
    Row *row = settings.row;
    settings.row = ASSERT_MADE(um_mirror(row));
    ASSERT_OK(um_launch(read_settings, 1, out));
    ASSERT_OK(um_sync());
    cr_assert_eq(*out, 6);
    ASSERT_OK(um_delete(settings.row));
    row->v = NULL;
    ASSERT_OK(um_delete(row));
    ASSERT_OK(um_delete(out));
}

TidyTest(global, that_is_a_static_pointer_is_checked_too) {
    double *out = ASSERT_MADE(um_new(double));
    float on_stack[1] = {3};
    set_private_row(on_stack);
    ASSERT_FAILS(um_launch(read_private_row, 1, out), UM_ERROR_HOST_POINTER, "private_row");
    float *mirror = ASSERT_MADE(um_mirror(on_stack));
    set_private_row(mirror);
    ASSERT_OK(um_launch(read_private_row, 1, out));
    ASSERT_OK(um_sync());
    cr_assert_eq(*out, 3);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(out));
}

TidyTest(global, that_is_a_long_array_has_each_pointer_checked) {
    double *out = ASSERT_MADE(um_new(double));
    float on_stack[1] = {3}, *mirror = ASSERT_MADE(um_mirror(on_stack));
    set_probe(PROBES - 1, mirror);
    set_probe(41234, on_stack);
    ASSERT_FAILS(um_launch(read_last_probe, 1, out), UM_ERROR_HOST_POINTER, "probes",
                 "[41234].sides[1]");
    set_probe(41234, NULL);
    ASSERT_OK(um_launch(read_last_probe, 1, out));
    ASSERT_OK(um_sync());
    cr_assert_eq(*out, 3);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(out));
}

TidyTest(global, keeps_its_first_strings_until_the_host_changes_it) {
    double *out = ASSERT_MADE(um_new_array(double, 4));
    ASSERT_OK(um_launch(read_labels, 2, out));
    labels[0] = "up";
    ASSERT_FAILS(um_launch(read_labels, 2, out), UM_ERROR_HOST_POINTER, "labels[0]");
    labels[0] = labels[1] = ASSERT_MADE(um_strdup("down"));
    ASSERT_OK(um_launch(read_labels, 2, out + 2));
    ASSERT_OK(um_sync());
    cr_assert(out[0] == 'l' && out[1] == 'r' && out[2] == 'd' && out[3] == 'd');
    ASSERT_OK(um_delete(labels[0]));
    ASSERT_OK(um_delete(out));
}

TidyTest(function_pointer, is_the_hosts_address_on_both_sides) {
    Shape shapes[2] = {{.size = 2, .area = square_area}, {.size = 3}};
    make_disc(&shapes[1]);
    gain = 2;
    Shape *mirror = ASSERT_MADE(um_mirror(shapes, .count = 2));
    ASSERT_OK(um_launch(measure, 2, mirror));
    ASSERT_OK(um_launch(make_discs, 2, mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert(shapes[0].result == 4 && shapes[1].result == 54);
    cr_assert_eq(shapes[0].area, shapes[1].area);
    cr_assert_eq(shapes[0].area(&shapes[0]), 24);
    ASSERT_OK(um_delete(mirror));
}

static double area_elsewhere(const Shape *shape) {
    return shape->size;
}

TidyTest(function_pointer, that_the_gpu_lacks_is_refused_at_the_launch) {
    Shape *shape = ASSERT_MADE(um_new(Shape, .area = area_elsewhere));
    ASSERT_FAILS(um_launch(measure, 1, shape), UM_ERROR_HOST_POINTER, "Shape.area", "host-only");
#ifdef BUILT_FOR_GPU
    shape->area = logged_area;
    ASSERT_FAILS(um_launch(measure, 1, shape), UM_ERROR_HOST_POINTER, "Shape.area", "host-only");
#endif
    ASSERT_OK(um_delete(shape));
}

TidyTest(atomics, lose_no_update) {
    enum { N = 100000 };
    static char taken[N];
    static Tally sums;
    Tally *mirror = ASSERT_MADE(um_mirror(&sums));
    char *tickets = ASSERT_MADE(um_mirror(taken, .count = N));
    ASSERT_OK(um_launch(tally, N, mirror, tickets));
    ASSERT_OK(um_launch(tally_under_lock, 2000, mirror));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_pull(tickets));
    cr_expect(sums.hits == N && sums.counter == N && sums.sum == -(long long)N * (N - 1) / 2);
    cr_expect(sums.least == 6 - N && sums.most == (N - 1) * 40000U && sums.bits == INT64_MAX);
    cr_expect(sums.weight == N / 2.0 && sums.mass == N / 4.0 && sums.total == -2 * N);
    cr_expect(sums.lowest == 1 - N && sums.highest == N - 1);
    cr_expect_eq(sums.faint, 1001 * 0x1p-149F);
    cr_expect(sums.bytes[0] == 251 && sums.bytes[3] == 250);
    cr_expect_null(memchr(taken, 0, N));
    cr_expect_eq(sums.locked, 2000);
#ifdef _OPENMP
    cr_expect_eq(sums.by_pragma, 1.5 * N);
#endif
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(tickets));
}

TidyTest(atomics, work_in_kernels_files_beside_sources) {
    enum { N = 100000 };
    Extremes sums = {0}, *mirror = ASSERT_MADE(um_mirror(&sums));
    ASSERT_OK(um_launch(tally_through_nvcc, N, mirror));
    ASSERT_OK(um_launch(negate_sum, 1, mirror));
    ASSERT_OK(um_pull(mirror));
    cr_expect(sums.sum == -2 * N && sums.least == 6 - N && sums.most == (uint64_t)(N - 1) << 32);
    cr_expect(sums.weight == N / 2.0 && sums.mass == N / 4.0 && sums.lowest == 1 - N);
    ASSERT_OK(um_delete(mirror));
}

Test(output, is_as_the_hosts_printf_writes_it, .init = cr_redirect_stdout) {
    ASSERT_OK(um_launch(print, 1, 2.5));
    ASSERT_OK(um_sync());
    fflush(stdout);
    char text[200] = {0};
    fclose(stdout);
    cr_assert_gt(fread(text, 1, sizeof text - 1, cr_get_redirected_stdout()), 0);
    cr_assert_str_eq(text, "7| 2.50|Local|-3  |-2|-1099511627776|z|100%|2.5e+00|0xff\nright\n!");
}

Test(fault, of_an_assertion_gives_its_text_file_and_line, .init = cr_redirect_stderr) {
    need_gpu();
    ASSERT_OK(um_launch(insist, 100000, 100000));
    ASSERT_OK(um_launch(insist, 100000, 10));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "kernel insist (launch 1 at",
                 "faulted: ", "the assertion 'i < limit' failed at ", "launches.c:");
}

Test(fault, of_abort_says_so) {
    need_gpu();
    ASSERT_OK(um_launch(give_up, 64));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "kernel give_up", "abort was called");
}

Test(fault, of_a_wild_store_is_laid_to_its_launch) {
    need_gpu();
    float *values = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, float, 4));
    ASSERT_OK(um_launch(overrun, 4, values, (size_t)1 << 40));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "kernel overrun", "faulted: ");
}

TidyTest(timeout, names_the_running_launch_and_leaves_it_to_finish) {
    /* Each turn on a GPU crosses the bus. */
    const long turns = strcmp(um_backend(), "cuda") == 0 ? 1500L * 1000 : 2000L * 1000 * 1000;
    int *latch = ASSERT_MADE(um_new_in(UM_SPACE_PINNED, int));
    for (int k = 0; k < 2; k++) ASSERT_OK(um_launch(linger, 1, (uintptr_t)latch, k * turns));
    ASSERT_OK(um_launch(insist, 1, 1));
    ASSERT_FAILS(um_sync(.timeout_ms = 100), UM_ERROR_TIMEOUT, "after 100 ms",
                 "kernel linger (launch 2 at launches_test.c:", "is still running");
    __atomic_store_n(latch, 1, __ATOMIC_RELAXED);
    ASSERT_OK(um_sync(.timeout_ms = 10000));
    ASSERT_OK(um_delete(latch));
}
