#include "harness/harness.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/cores.h"
#include "harness/report.h"

enum { EXIT_USAGE = 2 };

static bool is_tiny;

bool bench_is_tiny(void) {
    return is_tiny;
}

size_t bench_size(size_t full, size_t tiny) {
    return is_tiny ? tiny : full;
}

size_t bench_rounds(size_t full) {
    return bench_size(full, 2);
}

bool bench_has_gpu(void) {
    return strcmp(um_backend(), "cuda") == 0;
}

void bench_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\n", basename(file), line, condition);
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

void *bench_allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    REQUIRE(memory);
    return memory;
}

static void print_cases(FILE *stream, const char *heading, const bench_case *cases, size_t count) {
    if (count > 0) fprintf(stream, "%s:\n", heading);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "  %-12s %s\n", cases[i].name, cases[i].about);
}

static void print_usage(FILE *stream, const bench_suite *suite) {
    fputs("Options: [--tiny] [--cores N] [--json FILE] [CASE...]\n"
          "  --tiny       small sizes, on all cores: verifies the results and judges no time\n"
          "  --cores N    holds to just N cores, in place of 1, 4 and all in turn\n"
          "  --json FILE  appends a line to FILE for each figure\n"
          "If no case is named, all are run.\n",
          stream);
    print_cases(stream, "Cases that are held to cores", suite->on_cores, suite->on_cores_count);
    print_cases(stream, "Others", suite->others, suite->others_count);
}

static size_t case_count(const bench_suite *suite) {
    return suite->on_cores_count + suite->others_count;
}

static const bench_case *case_at(const bench_suite *suite, size_t index) {
    return index < suite->on_cores_count ? &suite->on_cores[index]
                                         : &suite->others[index - suite->on_cores_count];
}

/* case_count if there is none. */
static size_t find_case(const bench_suite *suite, const char *name) {
    size_t i = 0;
    while (i < case_count(suite) && strcmp(case_at(suite, i)->name, name) != 0) i++;
    return i;
}

/* With no cores, it is not held. */
static void run_here(const bench_case *chosen, size_t cores, size_t rank) {
    report_case(chosen->name);
    if (cores > 1 && !cores_can_share() && !is_tiny) {
        report_skipped("the code by hand needs OpenMP to use several cores");
        return;
    }
    if (cores > 0) cores_hold(cores, rank);
    chosen->run();
}

static bool run_apart(const bench_case *chosen, size_t cores) {
    fflush(NULL);
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        run_here(chosen, cores, 0);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status)) fprintf(stderr, "%s: %s\n", chosen->name, strsignal(WTERMSIG(status)));
    if (status != 0) fprintf(stderr, "%s FAILED\n", chosen->name);
    return status == 0;
}

static bool run_on_each_count(const bench_case *chosen) {
    const size_t all = cores_of_machine();
    bool passed = true;
    for (size_t cores = 1; cores <= 4 && cores < all; cores *= 4)
        if (!run_apart(chosen, cores)) passed = false;
    return run_apart(chosen, all) && passed;
}

/* With no cores, on each count of them. */
static int run_named(const bench_suite *suite, char *const *names, size_t named, size_t cores) {
    const size_t total = named ? named : case_count(suite);
    bool passed = true;
    for (size_t i = 0; i < total; i++) {
        const size_t index = named ? find_case(suite, names[i]) : i;
        const bench_case *chosen = case_at(suite, index);
        const bool is_held = index < suite->on_cores_count;
        if (is_held && cores == 0)
            passed &= run_on_each_count(chosen);
        else if (total == 1)
            run_here(chosen, is_held ? cores : 0, suite->rank);
        else
            passed &= run_apart(chosen, is_held ? cores : 0);
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* 0 after a complaint. */
static size_t read_cores(const char *program, const char *text) {
    char *end = NULL;
    const size_t cores = strtoul(text, &end, 10);
    if (*end == '\0' && cores > 0 && cores <= cores_of_machine()) return cores;
    fprintf(stderr, "%s: --cores takes a number from 1 to %zu\n", program, cores_of_machine());
    return 0;
}

int bench_main(int argc, char **argv, const bench_suite *suite) {
    static const struct option options[] = {{"tiny", no_argument, NULL, 't'},
                                            {"cores", required_argument, NULL, 'c'},
                                            {"json", required_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *json_path = NULL;
    size_t cores = 0;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 't')
            is_tiny = true;
        else if (option == 'j')
            json_path = optarg;
        else if (option == 'c') {
            cores = read_cores(argv[0], optarg);
            if (cores == 0) return EXIT_USAGE;
        } else {
            print_usage(option == 'h' ? stdout : stderr, suite);
            return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
        }
    }
    for (int i = optind; i < argc; i++) {
        if (find_case(suite, argv[i]) < case_count(suite)) continue;
        fprintf(stderr, "%s: there is no case named %s\n", argv[0], argv[i]);
        print_usage(stderr, suite);
        return EXIT_USAGE;
    }
    if (!report_open(json_path)) {
        perror(json_path);
        return EXIT_USAGE;
    }
    if (cores == 0 && (is_tiny || suite->is_parallel)) cores = cores_of_machine();
    return run_named(suite, argv + optind, (size_t)(argc - optind), cores);
}
