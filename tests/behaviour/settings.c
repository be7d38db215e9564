/* The environment variables. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "harness/graphs.h"
#include "objects.um.h"

static void assert_a_program_works(void) {
    Table *table = table_of(50);
    Table *clone = ASSERT_MADE(um_clone(table));
    Table *mirror = ASSERT_MADE(um_mirror(table));
    RUN(add_to_table, 50, clone, 1);
    RUN(add_to_table, 50, mirror, 1);
    ASSERT_OK(um_pull(mirror));
    ASSERT_SAME(Table, clone, table);
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(settings, the_host_back_end_can_be_insisted_on) {
    set_variable("UM_BACKEND", "host");
    cr_assert_str_eq(um_backend(), "host");
    assert_a_program_works();
}

TidyTest(settings, insisting_on_cuda_never_gives_the_host_back_end) {
    set_variable("UM_BACKEND", "cuda");
    if (strcmp(um_backend(), "cuda") == 0) {
        assert_a_program_works();
    } else {
        cr_assert_str_eq(um_backend(), "none");
        ASSERT_REFUSED(um_new(int), UM_ERROR_DEVICE, "UM_BACKEND");
    }
}

TidyTest(settings, pinned_can_be_the_default_space) {
    set_variable("UM_SPACE", "pinned");
    assert_a_program_works();
}

TidyTest(settings, managed_can_be_the_default_space_if_the_build_has_it) {
    set_variable("UM_SPACE", "managed");
#if UM_MANAGED
    assert_a_program_works();
#else
    ASSERT_REFUSED(um_new(int), UM_ERROR_ARGUMENT, "UM_SPACE", "UM_MANAGED");
#endif
}

TidyTest(settings, a_program_works_with_mirrors_closed_to_the_host) {
    set_variable("UM_EXPLAIN", "1");
    assert_a_program_works();
}

TidyTest(settings, an_empty_value_is_no_value) {
    static const char *const names[] = {"UM_SPACE",   "UM_CHECK", "UM_TIMEOUT_MS",   "UM_THREADS",
                                        "UM_EXPLAIN", "UM_LEAKS", "UM_OVERSUBSCRIBE"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) set_variable(names[k], "");
    assert_a_program_works();
}

static void try_calls(void) {
    int number = 0;
    if (um_new(int) || um_mirror(&number) || um_sync() != UM_ERROR_ARGUMENT) exit(1);
}

TidyTest(settings, a_value_that_makes_no_sense_fails_the_calls_by_name) {
    static const char *const cases[][2] = {
        {"UM_BACKEND", "gpu"},    {"UM_SPACE", "device"},
        {"UM_CHECK", "DEEP!"},    {"UM_TIMEOUT_MS", "-5"},
        {"UM_TIMEOUT_MS", "10s"}, {"UM_TIMEOUT_MS", "99999999999999999999"},
        {"UM_THREADS", "0"},      {"UM_THREADS", "many"},
        {"UM_LEAKS", "maybe"},    {"UM_OVERSUBSCRIBE", "2"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        set_variable(cases[k][0], cases[k][1]);
        ASSERT_HOLDS(stderr_of_child(try_calls), cases[k][0], cases[k][1]);
        set_variable(cases[k][0], NULL);
    }
}

static void leak_a_world(void) {
    um_new(World, .n_cells = 3);
}

static void leak_nothing(void) {
    um_delete(um_new(World, .n_cells = 3));
}

TidyTest(settings, leaks_are_reported_at_exit_only_when_asked_for) {
    set_variable("UM_LEAKS", "1");
    ASSERT_HOLDS(stderr_of_child(leak_a_world), "World", "settings.c:");
    cr_assert_str_eq(stderr_of_child(leak_nothing), "");
    set_variable("UM_LEAKS", "0");
    cr_assert_str_eq(stderr_of_child(leak_a_world), "");
}

static int thread_count(void) {
    int count = 0;
    DIR *tasks = ASSERT_MADE(opendir("/proc/self/task"));
    while (readdir(tasks)) count++;
    cr_assert_eq(closedir(tasks), 0);
    return count;
}

static void assert_no_thread_starts_for(int n) {
    ASSERT_OK(um_delete(ASSERT_MADE(um_mirror(ints(1)))));
    const int before = thread_count();
    Row row = row_of(n);
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(ASSERT_MADE(um_clone(&row))));
    ASSERT_OK(um_delete(mirror));
    cr_assert_eq(thread_count(), before);
}

TidyTest(settings, small_graphs_start_no_thread) {
    set_variable("UM_THREADS", NULL);
    assert_no_thread_starts_for(100);
}

TidyTest(settings, large_graphs_start_no_thread_beyond_the_cap) {
    set_variable("UM_THREADS", "1");
    assert_no_thread_starts_for(3 << 20);
}
