/* Which calls wait for kernels, which do not, and timeouts. */
#include <string.h>

#include "harness/graphs.h"
#include "kernels.um.h"

/* Only a failing test lets a kernel wait this long. */
enum { PATIENCE_MS = 10000 };

/* cudaStreamPerThread: the one stream other than NULL that needs no CUDA call to make. */
#define THREADS_STREAM ((struct CUstream_st *)2) /* NOLINT(performance-no-int-to-ptr) */

static Gate *new_gate(void) {
    return ASSERT_MADE(um_new_in(UM_SPACE_PINNED, Gate));
}

/* Fails unless so many kernels were still waiting, or yet to start. */
static void open_gate(Gate *gate, int waiting) {
    __atomic_store_n(&gate->is_open, 1, __ATOMIC_RELEASE);
    ASSERT_OK(um_sync());
    cr_assert_eq(gate->passed, waiting);
    ASSERT_OK(um_delete(gate));
}

static Row *late_row(int add) {
    Row *row = ASSERT_MADE(um_new(Row, .n = 2, .v = um_new_array(int, 2)));
    ASSERT_OK(um_launch(add_to_row_late, 1, row, add));
    return row;
}

TidyTest(waiting, a_launch_does_not_wait_for_its_kernel) {
    Gate *gate = new_gate();
    ASSERT_OK(um_launch(wait_at_gate, 1, gate, PATIENCE_MS));
    open_gate(gate, 1);
}

TidyTest(waiting, a_launch_under_args_does_not_wait_for_earlier_ones) {
    set_variable("UM_CHECK", "args");
    Gate *gate = new_gate();
    for (int k = 0; k < 3; k++) ASSERT_OK(um_launch(wait_at_gate, 1, gate, PATIENCE_MS));
    open_gate(gate, 3);
}

TidyTest(waiting, sync_with_nothing_pending_succeeds_at_once) {
    ASSERT_OK(um_sync());
    ASSERT_OK(um_sync(.timeout_ms = 1000));
    ASSERT_OK(um_sync(.stream = NULL, .timeout_ms = 1000));
    ASSERT_FAILS(um_sync(.timeout_ms = -1), UM_ERROR_ARGUMENT, ".timeout_ms", "-1");
}

TidyTest(waiting, a_timeout_names_the_running_kernel_and_one_may_wait_again) {
    set_variable("UM_CHECK", "args");
    char site[32];
    Gate *gate = new_gate();
    RUN(do_nothing, 1);
    (void)snprintf(site, sizeof site, "waiting.c:%d", __LINE__ + 1);
    ASSERT_OK(um_launch(wait_at_gate, 1, gate, PATIENCE_MS));
    ASSERT_OK(um_launch(do_nothing, 1));
    ASSERT_FAILS(um_sync(.timeout_ms = 0), UM_ERROR_TIMEOUT, "wait_at_gate", site);
    ASSERT_FAILS(um_sync(.timeout_ms = 30), UM_ERROR_TIMEOUT, "wait_at_gate", site, "30");
    cr_assert_null(strstr(um_last_error(), "do_nothing"), "%s", um_last_error());
    open_gate(gate, 1);
}

TidyTest(waiting, the_timeout_variable_holds_for_every_wait_and_nothing_is_lost) {
    set_variable("UM_TIMEOUT_MS", "150");
    heap_use_um();
    Row *row = rows_of(1);
    Row *mirror = ASSERT_MADE(um_mirror(row));
    Gate *gate = new_gate();
    ASSERT_OK(um_launch(wait_at_gate, 1, gate, PATIENCE_MS));
    ASSERT_FAILS(um_sync(), UM_ERROR_TIMEOUT, "UM_TIMEOUT_MS", "kernel wait_at_gate");
    ASSERT_FAILS(um_check(row), UM_ERROR_TIMEOUT, "UM_TIMEOUT_MS", "kernel wait_at_gate");
    ASSERT_REFUSED(um_clone(row), UM_ERROR_TIMEOUT, "UM_TIMEOUT_MS", "kernel wait_at_gate");
    ASSERT_FAILS(um_push(mirror), UM_ERROR_TIMEOUT, "UM_TIMEOUT_MS", "kernel wait_at_gate");
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_TIMEOUT, "UM_TIMEOUT_MS", "kernel wait_at_gate");
    ASSERT_FAILS(um_delete(row), UM_ERROR_TIMEOUT, "UM_TIMEOUT_MS", "kernel wait_at_gate");
    __atomic_store_n(&gate->is_open, 1, __ATOMIC_RELEASE);
    ASSERT_OK(um_sync(.timeout_ms = PATIENCE_MS));
    open_gate(gate, 1);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(row));
}

TidyTest(waiting, clone_mirror_and_resize_read_after_pending_launches) {
    Row *row = late_row(1);
    Row *clone = ASSERT_MADE(um_clone(row));
    cr_assert_eq(clone->v[1], 1);
    ASSERT_OK(um_launch(add_to_row_late, 1, row, 10));
    Row *mirror = ASSERT_MADE(um_mirror(row));
    ASSERT_SAME(Row, mirror, row);
    int *v = row->v;
    ASSERT_OK(um_launch(add_to_row_late, 1, row, 100));
    v = ASSERT_MADE(um_resize(v, 5000));
    row->v = v;
    cr_assert_eq(v[1], 111);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(row));
}

TidyTest(waiting, push_pull_and_by_value_follow_pending_launches) {
    Row row = {2, TAKE(int, 2)};
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    ASSERT_OK(um_launch(add_to_row_late, 1, mirror, 1));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(row.v[1], 1);
    ASSERT_OK(um_launch(add_to_row_late, 1, mirror, 10));
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Row, mirror, &row);
    int *number = ASSERT_MADE(um_mirror(row.v));
    ASSERT_OK(um_launch(add_to_row_late, 1, mirror, 10));
    ASSERT_OK(um_launch(copy_ints, 1, number, um_by_value(mirror).v));
    cr_assert_eq(um_by_value(number), 11);
    ASSERT_OK(um_delete(number));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(waiting, memory_deleted_under_a_kernel_is_not_reused_before_it_ends) {
    enum { FRESH = 3000 };
    static int *fresh[FRESH];
    Row row = {2, TAKE(int, 2)};
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    ASSERT_OK(um_launch(add_to_row_late, 1, mirror, 1));
    ASSERT_OK(um_delete(mirror));
    mirror = ASSERT_MADE(um_mirror(&row));
    ASSERT_OK(um_delete(late_row(1)));
    for (int k = 0; k < FRESH; k++) fresh[k] = ASSERT_MADE(um_new_array(int, 2));
    ASSERT_SAME(Row, mirror, &row);
    for (int k = 0; k < FRESH; k++) {
        cr_assert_eq(fresh[k][1], 0);
        ASSERT_OK(um_delete(fresh[k]));
    }
    ASSERT_OK(um_delete(mirror));
}

static void assert_ordered_in(struct CUstream_st *stream, int n) {
    Row row = {n, TAKE(int, n)};
    Row *mirror = ASSERT_MADE(um_mirror(&row, .stream = stream));
    const um_shape shape = {.n = (size_t)n, .stream = stream};
    ASSERT_OK(um_launch_with(add_to_row, shape, mirror, 1));
    row.v[n - 1] = 50;
    ASSERT_OK(um_push(mirror, .stream = stream));
    row.v[n - 1] = -1;
    ASSERT_OK(um_launch_with(add_to_row, shape, mirror, 2));
    ASSERT_OK(um_pull(mirror, .stream = stream));
    cr_assert(row.v[0] == 2 && row.v[n / 2] == 2 && row.v[n - 1] == 52);
    ASSERT_OK(um_sync(.stream = stream));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(waiting, a_stream_orders_mirror_launch_push_and_pull) {
    assert_ordered_in(NULL, 10);
    assert_ordered_in(THREADS_STREAM, 10);
}

TidyTest(waiting, a_threads_own_stream_orders_copies_that_other_threads_help_with) {
    assert_ordered_in(THREADS_STREAM, 3 << 20);
}
