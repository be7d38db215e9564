/* The end of the process, and forks of it. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"
#include "support/require.h"

static Table *table, *mirror, *clone_of_table;
static um_pages *pages;

static void make_objects(void) {
    REQUIRE((table = um_new(Table, .n = 3)) != NULL);
    REQUIRE((mirror = um_mirror(table)) != NULL);
    REQUIRE((clone_of_table = um_clone(table)) != NULL);
    REQUIRE((pages = um_pages_of(table)) != NULL);
    REQUIRE(um_launch(advance, 3, table) == UM_OK);
}

static void delete_objects(void) {
    REQUIRE(um_delete(pages) == UM_OK);
    REQUIRE(um_delete(mirror) == UM_OK);
    REQUIRE(um_delete(clone_of_table) == UM_OK);
    REQUIRE(um_delete(table) == UM_OK);
}

static void assert_silent(void (*body)(void)) {
    const child_result result = run_child(body);
    cr_assert(result.has_passed && !*result.output, "%s", result.output);
}

static void exit_then_delete_after_cuda(void) {
    REQUIRE(atexit(delete_objects) == 0);
    make_objects();
    exit(0);
}

Test(exit, a_delete_after_cuda_has_gone_is_silent) {
    assert_silent(exit_then_delete_after_cuda);
}

Test(exit, so_it_is_without_concurrent_access) {
    use_platform("no_concurrent");
    assert_silent(exit_then_delete_after_cuda);
}

static void delete_all_of_the_objects(void) {
    delete_objects();
    REQUIRE(um_report_leaks(NULL) == 0);
}

static void exit_then_delete_before_cuda(void) {
    make_objects();
    REQUIRE(atexit(delete_all_of_the_objects) == 0);
    exit(0);
}

Test(exit, a_delete_before_cuda_has_gone_frees_all_that_is_owned) {
    assert_silent(exit_then_delete_before_cuda);
}

/* Each call that needs the device fails with that status, and with those words. */
static void require_refusals(um_status status, const char *words) {
    um_on_error(ignore_error, NULL);
#define REQUIRE_REFUSED(failed)                                                                    \
    if (!(failed) || um_last_status() != status || !strstr(um_last_error(), words))                \
    fail_required(#failed, __FILE__, __LINE__)
    REQUIRE_REFUSED(!um_new(Table));
    REQUIRE_REFUSED(!um_new_array(int, 10));
    REQUIRE_REFUSED(!um_resize(table, 2));
    REQUIRE_REFUSED(!um_clone(table));
    REQUIRE_REFUSED(!um_mirror(table));
    REQUIRE_REFUSED(um_check(table) != UM_OK);
    REQUIRE_REFUSED(um_push(mirror) != UM_OK);
    REQUIRE_REFUSED(um_pull(mirror) != UM_OK);
    REQUIRE_REFUSED(um_launch(advance, 3, table) != UM_OK);
    REQUIRE_REFUSED(um_launch(advance, 3, mirror) != UM_OK);
    REQUIRE_REFUSED(!um_pages_of(table));
    REQUIRE_REFUSED(!um_pack(table, &(size_t){0}));
    REQUIRE(um_trim() == 0);
}

static void use_objects_late(void) {
    REQUIRE(um_sync() == UM_OK);
    require_refusals(UM_ERROR_DEVICE, "exiting");
}

static void exit_then_use(void) {
    REQUIRE(atexit(use_objects_late) == 0);
    make_objects();
    exit(0);
}

Test(exit, other_calls_after_cuda_has_gone_say_so) {
    assert_silent(exit_then_use);
}

static void run_a_program(void) {
    make_objects();
    REQUIRE(um_pull(mirror) == UM_OK);
    delete_all_of_the_objects();
}

Test(fork, before_the_first_call_the_child_has_the_gpu) {
    assert_silent(run_a_program);
}

static void use_parents_objects(void) {
    const size_t calls = cuda_double_calls(NULL);
    require_refusals(UM_ERROR_UNSUPPORTED, "fork");
    REQUIRE(um_sync() == UM_ERROR_UNSUPPORTED);
    delete_objects();
    REQUIRE(cuda_double_calls(NULL) == calls);
}

Test(fork, afterwards_the_child_is_refused_and_makes_no_cuda_call) {
    make_objects();
    assert_silent(use_parents_objects);
    ASSERT_OK(um_pull(mirror));
    delete_all_of_the_objects();
}

static void run_on_the_host(void) {
    REQUIRE(strcmp(um_backend(), "host") == 0);
    run_a_program();
}

Test(fork, where_only_the_program_has_used_cuda_the_child_runs_on_the_host) {
    ASSERT_CUDA(cudaFree(NULL));
    ASSERT_HOLDS(stderr_of_child(run_on_the_host), "kernels run on the CPU",
                 "fork before the first CUDA call");
}

static atomic_bool is_over;

static void *keep_busy(void *unused) {
    while (!is_over) {
        Table *own = um_new(Table, .n = 3);
        Table *copy = own ? um_mirror(own) : NULL;
        REQUIRE(copy && um_launch(advance, 3, copy) == UM_OK);
        REQUIRE(um_delete(copy) == UM_OK && um_delete(own) == UM_OK);
    }
    return unused;
}

static void fork_under_busy_threads(void) {
    make_objects();
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) cr_assert_eq(pthread_create(&threads[i], NULL, keep_busy, NULL), 0);
    for (int i = 0; i < 25; i++) assert_silent(use_parents_objects);
    is_over = true;
    for (int i = 0; i < 2; i++) cr_assert_eq(pthread_join(threads[i], NULL), 0);
}

Test(fork, under_busy_threads_the_child_never_hangs) {
    fork_under_busy_threads();
}

Test(fork, nor_does_it_without_concurrent_access) {
    use_platform("no_concurrent");
    fork_under_busy_threads();
}
