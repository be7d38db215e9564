/* Assertions about um's calls. */
#include "support/assertions.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local unsigned reports;

__attribute__((format(printf, 2, 3))) static _Noreturn void fail_at(test_place place,
                                                                    const char *format, ...) {
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    criterion_send_assert(&(struct criterion_assert_stats){
        .message = message, .file = place.file, .line = place.line});
    criterion_abort_test();
}

static const char *first_missing(const char *text, va_list parts) {
    const char *part = va_arg(parts, const char *);
    while (part && strstr(text, part)) part = va_arg(parts, const char *);
    return part;
}

static void count_report(um_status status, const char *message, void *user) {
    (void)status, (void)message, (void)user;
    reports++;
}

void watch_errors(void) {
    reports = 0;
    um_on_error(count_report, NULL);
}

void assert_ok(test_place place, um_status status) {
    if (status != UM_OK) fail_at(place, "gave %s: %s", um_status_name(status), um_last_error());
}

void fail_for_null(test_place place) {
    fail_at(place, "gave NULL: %s", um_last_error());
}

void assert_fails(test_place place, um_status status, int expected, ...) {
    um_on_error(NULL, NULL);
    const char *wanted = um_status_name((um_status)expected);
    if (status == UM_OK) fail_at(place, "succeeded, instead of %s", wanted);
    if (reports != 1) fail_at(place, "reported its failure %u times", reports);
    if ((int)status != expected)
        fail_at(place, "gave %s instead of %s: %s", um_status_name(status), wanted,
                um_last_error());
    if (um_last_status() != status)
        fail_at(place, "left %s as the last status", um_status_name(um_last_status()));

    va_list parts;
    va_start(parts, expected);
    const char *missing = first_missing(um_last_error(), parts);
    va_end(parts);
    if (missing) fail_at(place, "\"%s\" is not in the message: %s", missing, um_last_error());
}

void assert_holds(test_place place, const char *text, ...) {
    va_list parts;
    va_start(parts, text);
    const char *missing = first_missing(text, parts);
    va_end(parts);
    if (missing) fail_at(place, "\"%s\" is not in: %s", missing, text);
}

const char *leak_report(void) {
    static char *report;
    size_t size = 0;
    free(report);
    report = NULL;
    FILE *stream = open_memstream(&report, &size);
    cr_assert_not_null(stream);
    um_report_leaks(stream);
    cr_assert_eq(fclose(stream), 0);
    return report;
}

void assert_live(test_place place, size_t expected) {
    const size_t live = um_report_leaks(NULL);
    if (live != expected)
        fail_at(place, "%zu live blocks instead of %zu:\n%s", live, expected, leak_report());
}
