/* For where Criterion is not at hand: a plain program, or a child that a test has forked. */
#ifndef UM_SUPPORT_REQUIRE_H
#define UM_SUPPORT_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>
#include <um/um.h>

/* Ends the process with a failure, which shows the condition and um's last error. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail_required(#condition, __FILE__, __LINE__))

static inline _Noreturn void fail_required(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: not so: %s\nlast error: %s\n", file, line, condition, um_last_error());
    _Exit(EXIT_FAILURE);
}

/* A handler for um_on_error that prints nothing. */
static inline void ignore_error(um_status status, const char *message, void *user) {
    (void)status, (void)message, (void)user;
}

#endif
