/* A Monte Carlo particle simulation with a list of particles in each cell. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tally.h"
#include "world.um.h"

enum { MAX_SIZE = 4096, MAX_STEPS = 1000000 };

static double milliseconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* 0 unless the text is a number from 1 to max. */
static int parse_count(const char *text, int max) {
    char *end;
    const long value = strtol(text, &end, 10);
    return *end == '\0' && value >= 1 && value <= max ? (int)value : 0;
}

static void print_tally(const char *label, Tally tally) {
    printf("%-10s %" PRIu64 " alive, %" PRIu64 " absorbed, %" PRIu64
           " misplaced, digest %016" PRIx64 "\n",
           label, tally.alive, tally.absorbed, tally.misplaced, tally.digest);
}

static bool simulate_and_check(World *world, int n_steps) {
    const double start = milliseconds();
    if (!world_run(world, n_steps)) return false;
    const double simulated = milliseconds();
    printf("%-10s %.1f ms for %d steps\n", "simulate:", simulated - start, n_steps);

    const Tally result = tally_world(world), expected = tally_replay(world, n_steps);
    printf("%-10s %.1f ms on one CPU thread\n", "replay:", milliseconds() - simulated);
    print_tally("result:", result);
    if (!tally_equal(result, expected)) {
        print_tally("expected:", expected);
        fprintf(stderr, "particles: the result differs from the replay\n");
        return false;
    }
    printf("%-10s passed, the result equals the replay\n", "check:");
    return true;
}

int main(int argc, char **argv) {
    const int size = argc > 1 ? parse_count(argv[1], MAX_SIZE) : 64;
    const int n_steps = argc > 2 ? parse_count(argv[2], MAX_STEPS) : 50;
    if (argc > 3 || size == 0 || n_steps == 0) {
        fprintf(stderr, "usage: particles [cells along a side, 1 to %d [steps, 1 to %d]]\n",
                MAX_SIZE, MAX_STEPS);
        return 2;
    }
    printf("%-10s %s\n", "back end:", um_backend());

    const double start = milliseconds();
    World *world = world_new(size, 0, size);
    if (!world) return EXIT_FAILURE;
    printf("%-10s %.1f ms for %d particles in %d cells\n", "set up:", milliseconds() - start,
           size * size * world->per_cell, size * size);

    const bool is_right = simulate_and_check(world, n_steps);
    const bool is_clean = um_delete(world) == UM_OK && um_report_leaks(NULL) == 0;
    if (!is_clean) um_report_leaks(stderr);
    return is_right && is_clean ? EXIT_SUCCESS : EXIT_FAILURE;
}
