/* Without concurrent managed access, the host crashes on a managed page while any kernel is
 * pending. So each test here fails by crashing. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rig.h"
#include "support/require.h"

static void start(void) {
    use_platform("no_concurrent");
    need_managed();
}

TestSuite(no_concurrent, .init = start);

/* The hardest kernel to notice: the user's own, in a stream apart, and on other memory. */
static void close_managed_memory(const Table *table) {
    LAUNCH_OWN(.stream = new_stream(cudaStreamNonBlocking));
    cr_assert_not(cuda_double_is_open_to_host(table));
}

#define UNDER_A_KERNEL(call) (close_managed_memory(table), call)

static void make_every_call(void) {
    Table *table = new_table(4, 3);
    Row *row = ASSERT_MADE(UNDER_A_KERNEL(um_new(Row, .n = 5)));
    ASSERT_OK(um_delete(UNDER_A_KERNEL(um_new_in(UM_SPACE_PINNED, Column, .of = table))));
    int *values = ASSERT_MADE(UNDER_A_KERNEL(um_new_array(int, 5)));
    char *text = ASSERT_MADE(UNDER_A_KERNEL(um_strdup("text")));
    values = ASSERT_MADE(UNDER_A_KERNEL(um_resize(values, 50000)));
    ASSERT_OK(UNDER_A_KERNEL(um_destruct(row)));
    ASSERT_OK(UNDER_A_KERNEL(um_construct(row, .n = 2)));
    ASSERT_OK(UNDER_A_KERNEL(um_check(table)));
    ASSERT_OK(UNDER_A_KERNEL(um_launch(advance, 4, table)));
    Table *clone = ASSERT_MADE(UNDER_A_KERNEL(um_clone(table)));
    Table *mirror = ASSERT_MADE(UNDER_A_KERNEL(um_mirror(table)));
    ASSERT_OK(UNDER_A_KERNEL(um_push(mirror)));
    ASSERT_OK(UNDER_A_KERNEL(um_push(mirror, .stream = new_stream(cudaStreamNonBlocking))));
    ASSERT_CUDA(cudaDeviceSynchronize());
    ASSERT_OK(um_launch(advance, 4, mirror));
    ASSERT_OK(UNDER_A_KERNEL(um_pull(mirror)));
    assert_values(table, 2);
    ASSERT_OK(UNDER_A_KERNEL(um_prefetch(table, UM_TO_DEVICE)));
    ASSERT_OK(UNDER_A_KERNEL(um_advise(table, UM_READ_MOSTLY)));
    um_pages *pages = ASSERT_MADE(UNDER_A_KERNEL(um_pages_of(table)));
    size_t size = 0;
    void *image = ASSERT_MADE(UNDER_A_KERNEL(um_pack(table, &size)));
    Table *unpacked = ASSERT_MADE(UNDER_A_KERNEL(um_unpack(Table, image, size)));
    free(image);
    cr_assert_eq(UNDER_A_KERNEL(um_count(values)), 50000);
    ASSERT_HOLDS(UNDER_A_KERNEL(leak_report()), "Table");

    void *const made[] = {unpacked, pages, mirror, clone, text, values, row, table};
    for (size_t i = 0; i < sizeof made / sizeof *made; i++)
        ASSERT_OK(UNDER_A_KERNEL(um_delete(made[i])));
}

TidyTest(no_concurrent, no_call_touches_managed_pages_under_the_users_kernel) {
    make_every_call();
}

TidyTest(no_concurrent, nor_does_any_on_a_driver_without_context_events) {
    cuda_double_hide("cuCtxRecordEvent");
    make_every_call();
}

TidyTest(no_concurrent, a_sync_opens_managed_memory) {
    Table *table = new_table(4, 3);
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    ASSERT_OK(um_launch(advance, 4, table));
    ASSERT_OK(um_sync());
    assert_values(table, 1);
    ASSERT_OK(um_launch_with(advance, IN_STREAM(stream, 4), table));
    ASSERT_OK(um_sync(.stream = stream));
    assert_values(table, 2);
    ASSERT_OK(um_delete(table));
}

TidyTest(no_concurrent, an_idle_device_is_not_synchronised) {
    ASSERT_OK(um_delete(new_table(4, 3)));
    cr_assert_eq(cuda_double_calls("cudaDeviceSynchronize"), 0);
}

TidyTest(no_concurrent, new_pinned_objects_wait_for_no_kernel) {
    set_variable("UM_TIMEOUT_MS", "300");
    gate *held = new_gate();
    LAUNCH_OWN(.gate = held);
    gate_await(held, NULL);
    Row *row = ASSERT_MADE(um_new_in(UM_SPACE_PINNED, Row, .n = 3));
    int *values = ASSERT_MADE(um_new_array_in(UM_SPACE_PINNED, int, 3));
    ASSERT_OK(um_delete(values));
    gate_open(held);
    ASSERT_OK(um_delete(row));
}

static void read_under_a_kernel(void) {
    volatile int *cell = um_new(int);
    REQUIRE(cell && um_launch(fill, 1, (int *)cell, 1) == UM_OK);
    REQUIRE(*cell == 0);
}

Test(no_concurrent, the_programs_own_read_under_a_kernel_is_explained) {
    set_variable("UM_EXPLAIN", "1");
    const child_result result = run_child(read_under_a_kernel);
    cr_assert_not(result.has_passed);
    ASSERT_HOLDS(result.output, "the managed block of int made at no_concurrent.c", "um_sync()");
}

static void leave_quietly(int number) {
    _exit(number == SIGBUS ? 0 : 1);
}

/* A page past the end of a file gives the signal that a Jetson gives. */
static void read_with_a_bus_error(void) {
    signal(SIGBUS, leave_quietly);
    volatile int *cells = um_new_array(int, 1 << 20);
    REQUIRE(cells && mmap((int *)cells, sizeof *cells, PROT_READ, MAP_SHARED | MAP_FIXED,
                          memfd_create("empty", 0), 0) == cells);
    REQUIRE(*cells == -1);
}

Test(no_concurrent, a_bus_error_is_explained_too_and_reaches_the_programs_handler) {
    set_variable("UM_EXPLAIN", "1");
    ASSERT_HOLDS(stderr_of_child(read_with_a_bus_error),
                 "the managed block of int made at no_concurrent.c", "um_sync()");
}

TidyTest(no_concurrent, launches_under_args_do_not_wait) {
    set_variable("UM_CHECK", "args");
    Table *table = new_table(4, 3);
    for (int i = 0; i < 5; i++) ASSERT_OK(um_launch(advance, 4, table));
    cr_assert_eq(cuda_double_total().pending_kernels, 5);
    ASSERT_OK(um_delete(table));
}

TidyTest(no_concurrent, a_hook_may_launch_in_the_middle_of_a_construction) {
    Primed *all = ASSERT_MADE(um_new_array(Primed, 3));
    for (int i = 0; i < 3; i++) cr_assert_eq(*all[i].cell, 7);
    ASSERT_OK(um_delete(all));
}

TidyTest(no_concurrent, a_constructor_times_out_rather_than_touch_a_page) {
    set_variable("UM_TIMEOUT_MS", "300");
    gate *held = new_gate();
    ASSERT_OK(um_launch(linger, 1, (size_t)held));
    gate_await(held, NULL);
    ASSERT_REFUSED(um_new(Table), UM_ERROR_TIMEOUT, "linger");
    gate_open(held);
    ASSERT_CUDA(cudaDeviceSynchronize());
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Table))));
}

static atomic_bool is_over;

static void *keep_launching(void *cell) {
    while (!is_over)
        if (um_launch(increment, 1, (int *)cell) != UM_OK) return cell;
    return NULL;
}

TidyTest(no_concurrent, another_threads_launches_are_held_back) {
    set_variable("UM_CHECK", "args");
    int *cell = ASSERT_MADE(um_new_in(UM_SPACE_PINNED, int));
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, keep_launching, cell), 0);
    bool is_well = true;
    for (int i = 0; is_well && (i < 200 || cuda_double_calls("cuda_double_launch") < 200); i++) {
        Table *table = um_new(Table, .step = (sched_yield(), 3), .n = 2);
        is_well = table && um_check(table) == UM_OK && um_delete(table) == UM_OK;
    }
    is_over = true;
    void *failed = NULL;
    cr_assert_eq(pthread_join(thread, &failed), 0);
    cr_assert(is_well && !failed);
    ASSERT_OK(um_delete(cell));
}
