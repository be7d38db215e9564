#include "faults/child.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <um/um.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60 };

static bool is_child;

/* In a child, LeakSanitizer would miss the parent's other threads, and call their memory leaks. */
int __lsan_is_turned_off(void) {
    return is_child;
}

void child_fail(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: not so: %s\nlast error: %s\n", file, line, condition, um_last_error());
    _exit(1);
}

child_result run_child(void (*body)(void)) {
    const int log = memfd_create("stderr", 0);
    const pid_t child = log < 0 ? -1 : fork();
    if (child == 0) {
        is_child = true;
        alarm(PATIENCE_SECONDS);
        dup2(log, STDERR_FILENO);
        body();
        exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) cr_assert_fail("no child could be run");

    child_result result = {.has_passed = status == 0};
    const size_t room = sizeof result.output - 64;
    const ssize_t length = pread(log, result.output, room, 0);
    close(log);
    if (length >= 0 && WIFSIGNALED(status))
        snprintf(result.output + length, 64, "ended by: %s", strsignal(WTERMSIG(status)));
    return result;
}
