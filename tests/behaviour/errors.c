/* The last error, and where failures are reported. */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "harness/graphs.h"

typedef struct Heard {
    int count;
    um_status status;
    char message[512];
} Heard;

static void hear(um_status status, const char *message, void *user) {
    Heard *heard = user;
    heard->count++;
    heard->status = status;
    (void)snprintf(heard->message, sizeof heard->message, "%s", message);
}

static void fail_once(void) {
    const int *refused = um_new_array(int, -1);
    cr_assert_null(refused);
}

static void *fail_on_a_thread(void *unused) {
    cr_assert_eq(um_last_status(), UM_OK);
    fail_once();
    return unused;
}

TidyTest(errors, there_is_none_at_first) {
    cr_assert_eq(um_last_status(), UM_OK);
    cr_assert_str_eq(um_last_error(), "");
}

TidyTest(errors, the_last_one_stays_until_the_next) {
    ASSERT_REFUSED(um_new_array(int, -1), UM_ERROR_LENGTH, "um_new_array");
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(int))));
    cr_assert_eq(um_last_status(), UM_ERROR_LENGTH);
    ASSERT_HOLDS(um_last_error(), "um_new_array");
    ASSERT_FAILS(um_delete(garbage()), UM_ERROR_ARGUMENT, "um_delete");
    cr_assert_null(strstr(um_last_error(), "um_new_array"));
}

TidyTest(errors, go_to_stderr_as_one_line_with_the_files_base_name) {
    const char *printed = stderr_of(fail_once);
    cr_assert_eq(strncmp(printed, "um: errors.c:", 13), 0, "%s", printed);
    cr_assert_eq(strchr(printed, '\n'), printed + strlen(printed) - 1, "%s", printed);
    ASSERT_HOLDS(printed, um_last_error());
}

TidyTest(errors, a_handler_replaces_stderr_until_it_is_taken_away) {
    Heard heard = {0};
    um_on_error(hear, &heard);
    cr_assert_str_eq(stderr_of(fail_once), "");
    cr_assert(heard.count == 1 && heard.status == UM_ERROR_LENGTH);
    cr_assert_str_eq(heard.message, um_last_error());
    um_on_error(NULL, NULL);
    cr_assert_str_neq(stderr_of(fail_once), "");
    cr_assert_eq(heard.count, 1);
}

TidyTest(errors, each_thread_has_its_last_one_and_all_share_the_handler) {
    Heard heard = {0};
    pthread_t thread;
    ASSERT_FAILS(um_delete(garbage()), UM_ERROR_ARGUMENT);
    um_on_error(hear, &heard);
    cr_assert_eq(pthread_create(&thread, NULL, fail_on_a_thread, NULL), 0);
    cr_assert_eq(pthread_join(thread, NULL), 0);
    cr_assert(heard.count == 1 && heard.status == UM_ERROR_LENGTH);
    cr_assert_eq(um_last_status(), UM_ERROR_ARGUMENT);
}

static void delete_the_culprit(um_status status, const char *message, void *culprit) {
    cr_assert_eq(um_last_status(), status);
    ASSERT_OK(um_delete(culprit));
    ASSERT_HOLDS(message, "Row.v");
}

TidyTest(errors, a_handler_may_call_um) {
    Row row = row_of(2);
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    um_on_error(delete_the_culprit, mirror);
    row.n = -1;
    cr_assert_eq(um_push(mirror), UM_ERROR_LENGTH);
}

static void fail_in_turn(um_status status, const char *message, void *calls) {
    cr_assert_lt(++*(int *)calls, 10, "the handler is called without end");
    if (status == UM_ERROR_LENGTH) {
        const um_status refusal = um_delete(garbage());
        cr_assert_eq(refusal, UM_ERROR_ARGUMENT);
    }
    if (status == UM_ERROR_LENGTH) ASSERT_HOLDS(message, "um_new_array");
}

static void fail_with_a_failing_handler(void) {
    int calls = 0;
    um_on_error(fail_in_turn, &calls);
    fail_once();
    cr_assert_geq(calls, 1);
}

TidyTest(errors, a_failure_inside_the_handler_spoils_neither_its_message_nor_the_last_error) {
    stderr_of(fail_with_a_failing_handler);
    cr_assert_eq(um_last_status(), UM_ERROR_LENGTH);
    ASSERT_HOLDS(um_last_error(), "um_new_array");
}

TidyTest(errors, every_status_has_a_name_and_a_text) {
#define ASSERT_NAMED(name, text)                                                                   \
    cr_assert_str_eq(um_status_name(UM_ERROR_##name), "UM_ERROR_" #name);                          \
    cr_assert_str_eq(um_status_text(UM_ERROR_##name), text);
    UM_ERRORS(ASSERT_NAMED)
    cr_assert_str_eq(um_status_name(UM_OK), "UM_OK");
    cr_assert_str_not_empty(um_status_name((um_status)99));
    cr_assert_str_not_empty(um_status_text((um_status)-1));
}

TidyTest(errors, um_installs_no_signal_handler) {
    struct sigaction before;
    struct sigaction after;
    set_variable("UM_EXPLAIN", NULL);
    cr_assert_eq(sigaction(SIGSEGV, NULL, &before), 0);
    Table *table = table_of(1);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_SAME(Table, mirror, table);
    cr_assert_eq(sigaction(SIGSEGV, NULL, &after), 0);
    cr_assert_eq(after.sa_sigaction, before.sa_sigaction);
    ASSERT_OK(um_delete(mirror));
}
