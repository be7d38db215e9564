/* Each way in which a test can end. The runner must tell them apart as the suites are named. */
#include <criterion/criterion.h>
#include <signal.h>
#include <unistd.h>

static int steps;

static void step(void) {
    steps++;
}

static void expect_three_steps(void) {
    cr_expect_eq(steps, 3);
}

static void exit_badly(void) {
    _exit(1);
}

TestSuite(passes, .init = step);

Test(passes, between_its_hooks, .init = step, .fini = expect_three_steps) {
    step();
}

Test(passes, by_its_signal, .signal = SIGTERM) {
    raise(SIGTERM);
}

Test(skips, when_asked) {
    cr_skip_test("as it should");
}

Test(fails, an_assertion) {
    cr_assert_eq(steps, 1);
}

Test(fails, an_expectation) {
    cr_expect_eq(steps, 1);
}

Test(fails, before_a_skip) {
    cr_expect_eq(steps, 1);
    cr_skip_test("too late");
}

Test(fails, in_its_last_hook, .fini = expect_three_steps) {}

Test(fails, by_a_signal) {
    raise(SIGTERM);
}

Test(fails, without_its_signal, .signal = SIGTERM) {}

Test(fails, by_an_early_exit) {
    exit(EXIT_SUCCESS);
}

Test(fails, at_exit) {
    atexit(exit_badly);
}

Test(fails, by_taking_too_long, .timeout = 1) {
    sleep(60);
}
