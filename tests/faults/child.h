/* Runs part of a test in a forked process, where Criterion's assertions do not work. */
#ifndef UM_FAULTS_CHILD_H
#define UM_FAULTS_CHILD_H

#include <stdbool.h>

/* Ends the child with a failure, which shows the condition and um's last error. */
#define REQUIRE(condition) ((condition) ? (void)0 : child_fail(#condition, __FILE__, __LINE__))

_Noreturn void child_fail(const char *condition, const char *file, int line);

typedef struct child_result {
    bool has_passed;
    char output[4096]; /* the start of its stderr, and the signal that ended it */
} child_result;

/* The child passes when body returns, or when it exits with 0. One that hangs is ended. */
child_result run_child(void (*body)(void));

#endif
