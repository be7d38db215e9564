/* um-doctor: says what um finds on this machine, and tries it. */
#include <stdlib.h>
#include <string.h>

#include "backend/survey.h"
#include "doctor.h"
#include "memory/arena.h"

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "usage: um-doctor [--bench | --version | --help]\n"
    "\n"
    "Prints um's back end and the GPUs, and runs a kernel in every memory space of this build.\n"
    "It exits with 0 if all of them work. UM_BACKEND=cuda insists on a GPU.\n"
    "\n"
    "  --bench  also time a hot loop on demand paging, with um_prefetch, and on a mirror\n";

/* Each failure is printed beside the step that it belongs to. */
static void keep_quiet(um_status status, const char *message, void *user) {
    (void)status, (void)message, (void)user;
}

static void print_version(void) {
    printf("um %s\n", um_version());
}

static const char *page_allocator(void) {
    if (!um_impl_jemalloc_arenas) return "um's own, since jemalloc is not linked";
    if (um_impl_jemalloc_arenas()) return "jemalloc; plug-ins get um's own";
    return "um's own, since jemalloc is older than 5.3, has large pages, or is set to fill memory";
}

static bool examine(bool is_timed) {
    um_on_error(keep_quiet, NULL);
    print_version();
    fflush(stdout);
    printf("back end: %s\n", um_backend());
    printf("page allocator: %s\n", page_allocator());
    const bool has_driver = survey_print(stdout);
    const char *wish = getenv("UM_BACKEND");
    if (has_driver && !(wish && *wish) && strcmp(um_backend(), "host") == 0) {
        printf("FAILED: there is a driver, but CUDA did not start; um has said why, above\n");
        return false;
    }
    if (um_sync() != UM_OK) {
        printf("FAILED: %s\n", um_last_error());
        return false;
    }
    return run_self_test() && (!is_timed || run_benchmark());
}

int main(int argc, char **argv) {
    bool is_timed = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (strcmp(argv[i], "--version") == 0) {
            print_version();
            return EXIT_SUCCESS;
        }
        if (strcmp(argv[i], "--bench") != 0) {
            fprintf(stderr, "um-doctor: unknown argument '%s'\n%s", argv[i], usage);
            return EXIT_USAGE;
        }
        is_timed = true;
    }
    return examine(is_timed) ? EXIT_SUCCESS : EXIT_FAILURE;
}
