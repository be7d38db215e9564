/* One kernel builds an octree and another computes forces from it. A pull then brings the tree
 * into malloc's memory. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "octree.um.h"

enum { MIN_BODIES = 2, MAX_BODIES = 100000000 };

/* Prints the time since the last call, unless the label is NULL. */
static void lap(const char *label) {
    static double last;
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    const double now = (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
    if (label) printf("%-10s %.1f ms\n", label, now - last);
    last = now;
}

/* From 0 up to 1, without 1. */
static double random_share(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 32) / 0x1p32;
}

/* A cloud that is dense in the middle. Ten bodies in every ten thousand share one place. */
static void place_bodies(Body *bodies, int n) {
    uint64_t state = 1;
    for (int i = 0; i < n; i++) {
        bodies[i].mass = (0.5 + random_share(&state)) / n;
        for (int draw = 0; draw < 12; draw++)
            bodies[i].position[draw % 3] += random_share(&state) / 4;
        if (i % 10000 > 100 && i % 10000 < 110)
            memcpy(bodies[i].position, bodies[i - 1].position, sizeof bodies->position);
    }
}

static bool build_and_pull(Tree *mirror, int n) {
    /* For each body a leaf, about half a cell and at worst a spare, and what um adds to each. */
    if (um_reserve(mirror, (3 * (size_t)n + 100) * (sizeof(Node) + 32)) != UM_OK) return false;
    lap("set up:");
    if (um_launch(insert_bodies, n, mirror) != UM_OK || um_sync() != UM_OK) return false;
    lap("build:");
    if (um_launch(compute_forces, n, mirror) != UM_OK || um_sync() != UM_OK) return false;
    lap("compute:");
    if (um_pull(mirror) != UM_OK) return false;
    lap("pull:");
    return true;
}

int main(int argc, char **argv) {
    char *end = NULL;
    const long n = argc > 1 ? strtol(argv[1], &end, 10) : 1000000;
    if (argc > 2 || (end && *end) || n < MIN_BODIES || n > MAX_BODIES) {
        fprintf(stderr, "usage: octree [bodies, %d to %d]\n", MIN_BODIES, MAX_BODIES);
        return 2;
    }
    printf("%-10s %s\n", "back end:", um_backend());

    lap(NULL);
    Tree tree = {.n_bodies = (int)n, .bodies = calloc(n, sizeof(Body))};
    if (!tree.bodies) {
        perror("octree");
        return EXIT_FAILURE;
    }
    place_bodies(tree.bodies, tree.n_bodies);
    Tree *mirror = um_mirror(&tree, .allocate = malloc, .release = free);
    const bool is_home = mirror && build_and_pull(mirror, tree.n_bodies);
    um_delete(mirror);

    const bool is_right = is_home && check_nodes(&tree) && check_forces(&tree);
    printf("%-10s %s\n", "check:", is_right ? "passed" : "FAILED");
    free_nodes(tree.root);
    free(tree.bodies);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
