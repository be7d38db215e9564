#include "trial.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    bool is_verbose;
    unsigned long seed, step;
    uint64_t random;
    char place[128];
    size_t tallies[EVENT_COUNT];
    struct sigaction earlier[NSIG];
} trial;

/* The signal comes again when this returns, and goes to whoever handled it before. */
static void name_crash(int signal) {
    static const char words[] = "crashed\n";
    sigaction(signal, &trial.earlier[signal], NULL);
    if (write(STDERR_FILENO, trial.place, strlen(trial.place)) < 0) return;
    if (write(STDERR_FILENO, words, sizeof words - 1) < 0) return;
}

void trials_begin(bool is_verbose) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGABRT};
    const struct sigaction action = {.sa_handler = name_crash};
    trial.is_verbose = is_verbose;
    for (size_t k = 0; k < COUNT_OF(signals); k++)
        sigaction(signals[k], &action, &trial.earlier[signals[k]]);
}

void trial_begin(unsigned long seed) {
    trial.random = trial.seed = seed;
    trial.random = random_bits();
    trial.step = 0;
}

void trial_step(const char *name) {
    snprintf(trial.place, sizeof trial.place, "seed %lu, step %lu (%s): ", trial.seed, trial.step++,
             name);
    if (trial.is_verbose) fprintf(stderr, "%s\n", trial.place);
}

/* SplitMix64, by Steele, Lea and Flood: the same numbers with any C library. */
uint64_t random_bits(void) {
    uint64_t bits = trial.random += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

size_t below(size_t limit) {
    REQUIRE(limit > 0, "the model has nothing to choose from");
    return random_bits() % limit;
}

bool chance(unsigned percent) {
    return below(100) < percent;
}

static void print_line(const char *start, const char *format, va_list arguments) {
    fputs(start, stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void tell(const char *format, ...) {
    if (!trial.is_verbose) return;
    va_list arguments;
    va_start(arguments, format);
    print_line("    ", format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(trial.place, format, arguments);
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

void tally(event happened) {
    trial.tallies[happened]++;
}

#define EVENT_TEXT(name, text) text,

bool print_tallies(event end) {
    static const char *const texts[] = {EVENTS(EVENT_TEXT)};
    bool has_all = true;
    for (size_t k = 0; k < end; k++) {
        printf("%10zu %s\n", trial.tallies[k], texts[k]);
        has_all &= trial.tallies[k] > 0;
    }
    return has_all;
}
