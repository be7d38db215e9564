#include "harness/capture.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/assertions.h"

static const char *read_and_close(FILE *file) {
    static char text[8192];
    rewind(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    cr_assert_eq(fclose(file), 0);
    return text;
}

const char *stderr_of(void (*code)(void)) {
    FILE *file = ASSERT_MADE(tmpfile());
    const int saved = dup(STDERR_FILENO);
    cr_assert(saved >= 0 && dup2(fileno(file), STDERR_FILENO) >= 0);
    code();
    cr_assert(fflush(stderr) == 0 && dup2(saved, STDERR_FILENO) >= 0 && close(saved) == 0);
    return read_and_close(file);
}

static bool is_child;

/* After a fork, LeakSanitizer complains on stderr of the threads that stayed with the parent. */
int __lsan_is_turned_off(void) {
    return is_child;
}

const char *stderr_of_child(void (*code)(void)) {
    FILE *file = ASSERT_MADE(tmpfile());
    const pid_t child = fork();
    cr_assert_geq(child, 0);
    if (child == 0) {
        is_child = true;
        dup2(fileno(file), STDERR_FILENO);
        code();
        exit(0);
    }
    int status = -1;
    cr_assert_eq(waitpid(child, &status, 0), child);
    const char *text = read_and_close(file);
    cr_assert_eq(status, 0, "the child ended with status %#x: %s", status, text);
    return text;
}
