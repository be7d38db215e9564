/* UM_EXPLAIN's signal handler, and forked children, on either back end. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "latch.h"
#include "support/require.h"

static sigjmp_buf way_out;
static const void *touched;

static void escape(int number) {
    siglongjmp(way_out, number);
}

static void note_and_escape(int number, siginfo_t *info, void *context) {
    (void)context;
    touched = info->si_addr;
    escape(number);
}

static void explain_after(struct sigaction earlier) {
    cr_redirect_stderr();
    cr_assert_eq(sigaction(SIGSEGV, &earlier, NULL), 0);
    setenv("UM_EXPLAIN", "1", 1);
    ASSERT_OK(um_sync());
}

__attribute__((no_sanitize("address"))) static bool crashes(volatile int *address) {
    if (sigsetjmp(way_out, 1) != 0) return true;
    *address = 1;
    return false;
}

static const char *all_of_stderr(void) {
    static char printed[1024];
    fclose(stderr);
    printed[fread(printed, 1, sizeof printed - 1, cr_get_redirected_stderr())] = '\0';
    return printed;
}

Test(explain, names_the_mirror_and_calls_the_earlier_handler) {
    explain_after((struct sigaction){.sa_sigaction = note_and_escape, .sa_flags = SA_SIGINFO});
    int values[4] = {0};
    char place[64];
    snprintf(place, sizeof place, "made at crashes.c:%d", __LINE__ + 1);
    int *mirror = ASSERT_MADE(um_mirror(values, .count = 4));
    ASSERT_OK(um_launch(increment, 4, mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(values[3], 1);
    cr_assert(crashes(mirror + 3));
    cr_assert_eq(touched, mirror + 3);
    ASSERT_HOLDS(all_of_stderr(), "the host touched the mirror of int", place, "um_pull");
}

Test(explain, names_a_device_block_and_where_it_was_deleted) {
    explain_after((struct sigaction){.sa_handler = escape});
    int *values = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 4));
    ASSERT_OK(um_delete(values));
    cr_assert(crashes(values));
    ASSERT_HOLDS(all_of_stderr(), "the device block of int made at", "and deleted at crashes.c:");
}

Test(explain, says_nothing_of_other_crashes) {
    explain_after((struct sigaction){.sa_handler = escape});
    int *closed = mmap(NULL, sizeof(int), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(crashes(closed));
    cr_assert_str_empty(all_of_stderr());
}

Test(explain, a_signal_that_was_sent_still_kills, .signal = SIGSEGV) {
    explain_after((struct sigaction){.sa_handler = SIG_DFL});
    raise(SIGSEGV);
}

TidyTest(explain, device_memory_can_be_given_back_and_made_again) {
    explain_after((struct sigaction){.sa_handler = escape});
    for (int round = 0; round < 2; round++) {
        int *values = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 1 << 20));
        ASSERT_OK(um_launch(increment, 1 << 20, values));
        ASSERT_OK(um_sync());
        cr_assert(crashes(values));
        ASSERT_OK(um_delete(values));
        cr_assert_geq(um_trim(), sizeof(int) << 20);
    }
}

/* ---- fork ---- */

static um_status bump_in_child(int *held) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(HOLD_MS / 1000);
        um_on_error(ignore_error, NULL);
        int *value = um_new(int);
        if (value && um_launch(increment, 1, value) == UM_OK && um_check(value) == UM_OK)
            _exit(*value - 1);
        const int refusal = strstr(um_last_error(), "forked") ? (int)um_last_status() : -1;
        _exit(um_report_leaks(tmpfile()) == !!held && um_delete(held) == UM_OK ? refusal : -1);
    }
    int outcome = 0;
    cr_assert_eq(waitpid(child, &outcome, 0), child);
    cr_assert(WIFEXITED(outcome));
    return (um_status)WEXITSTATUS(outcome);
}

TidyTest(fork, a_child_works_on_the_host_and_is_refused_the_gpu) {
    if (getenv("QEMU_LD_PREFIX")) cr_skip_test("qemu 7.2 aborts if a forked child starts a thread");
    ASSERT_OK(um_launch(idle, 1));
    ASSERT_OK(um_sync());
    cr_assert_eq(bump_in_child(NULL),
                 strcmp(um_backend(), "host") == 0 ? UM_OK : UM_ERROR_UNSUPPORTED);
}

TidyTest(fork, a_child_is_refused_a_running_kernel) {
    int *latch = latch_make();
    ASSERT_OK(um_launch(hold, 1, (uintptr_t)latch, HOLD_MS));
    ASSERT_OK(um_launch(increment, 1, latch));
    cr_assert_eq(bump_in_child(latch), UM_ERROR_UNSUPPORTED);
    latch_finish(latch);
}

static atomic_bool has_forked_enough;

static void *keep_launching(void *unused) {
    while (!has_forked_enough && um_launch(idle, 1) == UM_OK) um_sync();
    return unused;
}

/* Some forks come after a kernel has ended, but before its launch has returned. */
TidyTest(fork, a_child_waits_for_its_kernel_whenever_another_thread_has_launched) {
    if (strcmp(um_backend(), "host") != 0) cr_skip_test("a child is refused the GPU");
    if (getenv("QEMU_LD_PREFIX")) cr_skip_test("qemu 7.2 aborts if a forked child starts a thread");
    skip_under_asan("a fork can leave malloc locked");
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(int))));
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, keep_launching, NULL), 0);
    for (int i = 0; i < 50; i++) {
        usleep(100);
        const um_status outcome = bump_in_child(NULL);
        cr_assert(outcome == UM_OK || outcome == UM_ERROR_UNSUPPORTED, "it gave %d", outcome);
    }
    has_forked_enough = true;
    cr_assert_eq(pthread_join(thread, NULL), 0);
}
