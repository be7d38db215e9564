#include "support/process.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60 };

void set_variable(const char *name, const char *value) {
    cr_assert_eq(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

void skip_under_asan(const char *reason) {
    if (dlsym(RTLD_DEFAULT, "__asan_init")) cr_skip_test("under ASan, %s", reason);
}

static int gathered, real_stderr;

void stderr_begin(void) {
    real_stderr = dup(STDERR_FILENO);
    gathered = memfd_create("stderr", 0);
    cr_assert(real_stderr >= 0 && dup2(gathered, STDERR_FILENO) == STDERR_FILENO);
}

const char *stderr_end(void) {
    static char text[8192];
    cr_assert(fflush(stderr) == 0 && dup2(real_stderr, STDERR_FILENO) == STDERR_FILENO);
    const ssize_t length = pread(gathered, text, sizeof text - 1, 0);
    cr_assert(length >= 0 && close(gathered) == 0 && close(real_stderr) == 0);
    text[length] = '\0';
    return text;
}

const char *stderr_of(void (*code)(void)) {
    stderr_begin();
    code();
    return stderr_end();
}

static void *run_body(void *body) {
    (*(void (**)(void))body)();
    return NULL;
}

void on_other_thread(void (*body)(void)) {
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, run_body, &body), 0);
    cr_assert_eq(pthread_join(thread, NULL), 0);
}

static bool is_child;

/* In a child, LeakSanitizer would miss the parent's other threads, and call their memory leaks. */
int __lsan_is_turned_off(void) {
    return is_child;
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

const char *stderr_of_child(void (*body)(void)) {
    static child_result result;
    result = run_child(body);
    cr_assert(result.has_passed, "the child failed: %s", result.output);
    return result.output;
}
