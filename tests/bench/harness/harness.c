#include "harness/harness.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/report.h"

enum { EXIT_USAGE = 2 };

static bool is_tiny;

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

static void print_usage(FILE *stream, const bench_case *cases, size_t count) {
    fputs("Options: [--tiny] [--json FILE] [CASE...]\n"
          "  --tiny       small sizes: verifies the results and judges no time\n"
          "  --json FILE  appends a line to FILE for each figure\n"
          "Cases (all, if none is named):\n",
          stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "  %-12s %s\n", cases[i].name, cases[i].about);
}

static const bench_case *find_case(const char *name, const bench_case *cases, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(cases[i].name, name) == 0) return &cases[i];
    return NULL;
}

static void run_here(const bench_case *chosen) {
    report_case(chosen->name);
    chosen->run();
}

static bool run_apart(const bench_case *chosen) {
    fflush(NULL);
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        run_here(chosen);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status)) fprintf(stderr, "%s: %s\n", chosen->name, strsignal(WTERMSIG(status)));
    if (status != 0) fprintf(stderr, "%s FAILED\n", chosen->name);
    return status == 0;
}

static int run_named(char *const *names, size_t named, const bench_case *cases, size_t count) {
    const size_t total = named ? named : count;
    bool passed = true;
    for (size_t i = 0; i < total; i++) {
        const bench_case *chosen = named ? find_case(names[i], cases, count) : &cases[i];
        if (total == 1)
            run_here(chosen);
        else if (!run_apart(chosen))
            passed = false;
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int bench_main(int argc, char **argv, const bench_case *cases, size_t count) {
    static const struct option options[] = {{"tiny", no_argument, NULL, 't'},
                                            {"json", required_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *json_path = NULL;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 't')
            is_tiny = true;
        else if (option == 'j')
            json_path = optarg;
        else {
            print_usage(option == 'h' ? stdout : stderr, cases, count);
            return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
        }
    }
    for (int i = optind; i < argc; i++) {
        if (find_case(argv[i], cases, count)) continue;
        fprintf(stderr, "%s: there is no case named %s\n", argv[0], argv[i]);
        print_usage(stderr, cases, count);
        return EXIT_USAGE;
    }
    if (!report_open(json_path, is_tiny)) {
        perror(json_path);
        return EXIT_USAGE;
    }
    return run_named(argv + optind, (size_t)(argc - optind), cases, count);
}
