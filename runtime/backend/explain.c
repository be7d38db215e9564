#include "backend/explain.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "backend/blame.h"
#include "backend/host/host.h"

static _Atomic(backend_describer *) describe;
static struct sigaction earlier_segv, earlier_bus;

void backend_set_describer(backend_describer *describer) {
    atomic_store(&describe, describer);
}

static void print(const crash_text *message) {
    (void)!write(STDERR_FILENO, message->chars, message->length);
}

/* A kernel's threads crash together. One speaks, and the others wait so as not to cut it short. */
static void explain_in_kernel(void) {
    static atomic_flag has_speaker = ATOMIC_FLAG_INIT;
    static atomic_bool has_spoken;
    if (!atomic_flag_test_and_set(&has_speaker)) {
        crash_text message = {0};
        crash_text_add(&message, "um: ");
        blame_crash(&message);
        crash_text_add(&message, " faulted: it used an address that is not valid; check its "
                                 "indices, or build with -fsanitize=address to find the line\n");
        print(&message);
        atomic_store(&has_spoken, true);
    }
    while (!atomic_load(&has_spoken)) {
    }
}

static void explain_on_host(const void *address) {
    backend_describer *const describer = atomic_load(&describe);
    crash_text message = {0};
    crash_text_add(&message, "um: the host touched ");
    if (!describer || !describer(address, &message)) return;
    crash_text_add(&message, "\n");
    print(&message);
}

static void pass_on(int number, siginfo_t *info, void *context) {
    const struct sigaction earlier = number == SIGBUS ? earlier_bus : earlier_segv;
    const bool is_function = earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN;
    if (!is_function || (earlier.sa_flags & SA_RESETHAND)) {
        /* A faulting instruction runs again, and then meets the earlier action. */
        sigaction(number, &earlier, NULL);
        if (info->si_code <= 0) raise(number);
    } else if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, info, context);
    } else {
        earlier.sa_handler(number);
    }
}

static void on_fault(int number, siginfo_t *info, void *context) {
    const int saved_errno = errno;
    const bool is_fault = info->si_code > 0; /* and not sent by kill */
    if (is_fault && !backend_in_kernel())
        explain_on_host(info->si_addr);
    else if (is_fault && platform == &host_platform)
        explain_in_kernel();
    errno = saved_errno;
    pass_on(number, info, context);
}

void explain_crashes(void) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigemptyset(&action.sa_mask);
    sigaction(SIGSEGV, &action, &earlier_segv);
    /* A Jetson answers a touch of closed managed memory with this one. */
    if (backend_is_exclusive) sigaction(SIGBUS, &action, &earlier_bus);
}
