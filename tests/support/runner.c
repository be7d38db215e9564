/* Runs Criterion's tests, each in a fork of the program. Criterion's own runner starts the program
 * anew for each, which takes longer than most tests, and which qemu cannot do. So this file takes
 * the place of the functions by which a test would talk to that runner.
 *
 * Of Criterion's options it heeds --filter, --jobs, --timeout, --verbose and --list. */
#include "support/runner.h"

#include <criterion/criterion.h>
#include <criterion/internal/ordered-set.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum verdict { PASSED, FAILED, SKIPPED, VERDICT_COUNT } verdict;

/* It lies in memory that the test's process shares with the runner. */
typedef struct run {
    const struct criterion_test_extra_data *test, *suite;
    pid_t process;
    atomic_bool has_ended, has_failed, is_skipped;
} run;

static run *current;
static int report = STDERR_FILENO; /* stays where it is when a test redirects stderr */

static bool is_verbose(void) {
    return criterion_options.logging_threshold <= CRITERION_INFO;
}

static void say(const char *word, const run *about, const char *format, va_list arguments) {
    char text[4096];
    (void)vsnprintf(text, sizeof text, format, arguments);
    dprintf(report, "[%s] %s%s%s\n", word, about->test->identifier_, *text ? ": " : "", text);
}

__attribute__((format(printf, 2, 3))) static void fail(run *failed, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("FAIL", failed, format, arguments);
    va_end(arguments);
    failed->has_failed = true;
}

/* ---- In a test's process ---- */

void criterion_internal_test_setup(void) {
    if (current->suite->init) current->suite->init();
    if (current->test->init) current->test->init();
}

void criterion_internal_test_main(void (*body)(void)) {
    body();
}

void criterion_internal_test_teardown(void) {
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_begun) || getpid() != current->process) return;
    if (current->test->fini) current->test->fini();
    if (current->suite->fini) current->suite->fini();
    current->has_ended = true;
}

void criterion_send_assert(struct criterion_assert_stats *stats) {
    if (!stats->passed) fail(current, "%s:%u: %s", stats->file, stats->line, stats->message);
}

void criterion_abort_test(void) {
    current->has_failed = true;
    criterion_internal_test_teardown();
    (void)fflush(NULL);
    _exit(EXIT_FAILURE);
}

void criterion_skip_test(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("SKIP", current, format, arguments);
    va_end(arguments);
    current->is_skipped = true;
    criterion_internal_test_teardown();
    exit(EXIT_SUCCESS);
}

void cr_log(enum criterion_severity severity, const char *msg, ...) {
    va_list arguments;
    va_start(arguments, msg);
    if (severity != CR_LOG_INFO || is_verbose()) say("NOTE", current, msg, arguments);
    va_end(arguments);
}

static _Noreturn void perform(run *own, void (*test)(void)) {
    current = own;
    own->process = getpid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    double seconds = own->test->timeout > 0 ? own->test->timeout : own->suite->timeout;
    if (seconds <= 0) seconds = criterion_options.timeout;
    if (seconds > 0) alarm(seconds < 1 ? 1 : (unsigned)seconds);
    test();
    exit(EXIT_SUCCESS);
}

/* ---- In the runner ---- */

/* A sanitizer tells of a leak by the exit status, after the test has ended. */
static verdict judge(run *ended, int status) {
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    const int expected = ended->is_skipped ? 0 : ended->test->signal;
    if (signal && signal != expected)
        fail(ended, "%s", signal == SIGALRM ? "it ran out of time" : strsignal(signal));
    if (ended->has_failed) return FAILED;
    if (signal != expected)
        fail(ended, "it did not end by: %s", strsignal(expected));
    else if (!signal && (status != 0 || !ended->has_ended))
        fail(ended, "it exited %s its end, with status %d", ended->has_ended ? "after" : "before",
             WEXITSTATUS(status));
    if (ended->has_failed) return FAILED;
    if (ended->is_skipped) return SKIPPED;
    if (is_verbose()) dprintf(report, "[PASS] %s\n", ended->test->identifier_);
    return PASSED;
}

typedef struct session {
    run *runs;
    size_t started, running, verdicts[VERDICT_COUNT];
} session;

static _Noreturn void give_up(const char *call) {
    perror(call);
    exit(EXIT_FAILURE);
}

static void await_one(session *all) {
    int status = 0;
    const pid_t process = wait(&status);
    if (process < 0) give_up("wait");
    for (size_t i = all->started; i-- > 0;) {
        if (all->runs[i].process != process) continue;
        all->verdicts[judge(&all->runs[i], status)]++;
        all->running--;
        return;
    }
}

static void start(session *all, const struct criterion_suite *suite,
                  const struct criterion_test *test) {
    static const struct criterion_test_extra_data no_suite;
    const char *pattern = criterion_options.pattern;
    if (pattern && fnmatch(pattern, test->data->identifier_, FNM_EXTMATCH) != 0) return;
    const size_t jobs = criterion_options.jobs;
    if (all->running == (jobs ? jobs : (size_t)sysconf(_SC_NPROCESSORS_ONLN))) await_one(all);

    run *next = &all->runs[all->started++];
    next->test = test->data;
    next->suite = suite->data ? suite->data : &no_suite;
    /* Unlike fork, it runs no handlers: the test finds um as a new process would. */
    const pid_t process = _Fork();
    if (process < 0) give_up("_Fork");
    if (process == 0) perform(next, test->test);
    next->process = process;
    all->running++;
}

static bool run_all(const struct criterion_test_set *tests) {
    const size_t size = tests->tests * sizeof(run);
    session all = {.runs = mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0)};
    if (all.runs == MAP_FAILED) give_up("mmap");
    report = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    (void)fflush(NULL);
    FOREACH_SET(const struct criterion_suite_set *suite, tests->suites) {
        if (!suite->tests) continue;
        FOREACH_SET(const struct criterion_test *test, suite->tests) {
            start(&all, &suite->suite, test);
        }
    }
    while (all.running > 0) await_one(&all);
    munmap(all.runs, size);
    dprintf(report, "%zu passed, %zu failed, %zu skipped\n", all.verdicts[PASSED],
            all.verdicts[FAILED], all.verdicts[SKIPPED]);
    return all.started > 0 && all.verdicts[FAILED] == 0;
}

int run_tests(int argc, char **argv) {
    /* A static, so that no test's process takes it for a leak. */
    static struct criterion_test_set *volatile tests;
    tests = criterion_initialize();
    (void)signal(SIGTERM, SIG_DFL); /* Criterion has set a handler. */
    const bool has_passed = !criterion_handle_args(argc, argv, true) || run_all(tests);
    criterion_finalize(tests);
    return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

__attribute__((weak)) int main(int argc, char **argv) {
    return run_tests(argc, argv);
}
