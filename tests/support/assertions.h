/* Assertions about um's calls, for Criterion tests. Each ends the test at its caller's line. */
#ifndef UM_SUPPORT_ASSERTIONS_H
#define UM_SUPPORT_ASSERTIONS_H

#include <criterion/criterion.h>
#include <um/um.h>

#include "support/process.h"

/* The call returns UM_OK. */
#define ASSERT_OK(call) assert_ok(TEST_PLACE, call)

/* The call does not return NULL; gives what it does return. */
#define ASSERT_MADE(call) ASSERT_MADE_AS(UM_FRESH_, call)

/* ASSERT_FAILS(call, status, "part", ...): the call returns that status and reports it exactly
 * once, in a message that holds each part. It prints nothing, and leaves no error handler set. */
#define ASSERT_FAILS(call, ...)                                                                    \
    assert_fails(TEST_PLACE, (watch_errors(), (call)), __VA_ARGS__, (const char *)NULL)

/* The same for a call that fails by returning NULL or 0. */
#define ASSERT_REFUSED(call, ...)                                                                  \
    assert_fails(TEST_PLACE, (watch_errors(), (call) ? UM_OK : um_last_status()), __VA_ARGS__,     \
                 (const char *)NULL)

/* ASSERT_HOLDS(text, "part", ...): the text holds each part. */
#define ASSERT_HOLDS(text, ...) assert_holds(TEST_PLACE, text, __VA_ARGS__, (const char *)NULL)

/* So many um blocks are live; otherwise it lists them. */
#define ASSERT_LIVE(count) assert_live(TEST_PLACE, count)

/* Criterion's Test, which also fails if it leaves a um block behind. */
#define TidyTest(suite, name) TidyTestWith(suite, name, .timeout = 0)
#define TidyTestWith(suite, name, ...)                                                             \
    static void suite##_##name##_body(void);                                                       \
    Test(suite, name, __VA_ARGS__) {                                                               \
        suite##_##name##_body();                                                                   \
        ASSERT_LIVE(0);                                                                            \
    }                                                                                              \
    static void suite##_##name##_body(void)

/* What um_report_leaks prints. The text lasts until the next call. */
const char *leak_report(void);

/* ---- Behind the macros. Lists of parts end in NULL. ---- */

typedef struct test_place {
    const char *file;
    unsigned line;
} test_place;

#define TEST_PLACE ((test_place){__FILE__, __LINE__})

#define ASSERT_MADE_AS(made, call)                                                                 \
    __extension__({                                                                                \
        __auto_type made = (call); /* NOLINT(bugprone-macro-parentheses) */                        \
        if (!(made)) fail_for_null(TEST_PLACE);                                                    \
        made;                                                                                      \
    })

void watch_errors(void);
void assert_ok(test_place place, um_status status);
_Noreturn void fail_for_null(test_place place);
void assert_fails(test_place place, um_status status, int expected, ...);
void assert_holds(test_place place, const char *text, ...);
void assert_live(test_place place, size_t expected);

#endif
