/* A test's own process: its variables, its stderr, and its threads and children. */
#ifndef UM_SUPPORT_PROCESS_H
#define UM_SUPPORT_PROCESS_H

#include <stdbool.h>

/* Sets one of um's variables, or with NULL unsets it. It must come before the first call to um. */
void set_variable(const char *name, const char *value);

void skip_under_asan(const char *reason);

/* Gathers what is printed on stderr from now on. The second ends that, and gives the text, which
 * lasts until the next time. The third does both around some code. */
void stderr_begin(void);
const char *stderr_end(void);
const char *stderr_of(void (*code)(void));

void on_other_thread(void (*body)(void));

typedef struct child_result {
    bool has_passed;
    char output[4096]; /* the start of its stderr, and the signal that ended it */
} child_result;

/* Runs the body in a fork, where it checks with REQUIRE. The child passes when the body returns, or
 * when it exits with 0. One that hangs is ended. */
child_result run_child(void (*body)(void));

/* The child must pass. The text lasts until the next call. */
const char *stderr_of_child(void (*body)(void));

#endif
