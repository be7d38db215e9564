/* After a pull, the tree is malloc's, for any C code to read and free. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "octree.h"

enum { SAMPLE = 100 };

/* For the root mean square of the errors, as a share of that of the forces. */
#define TOLERANCE 0.02

typedef struct Cube {
    double corner[3], width;
} Cube;

typedef struct Census {
    int *leaves; /* of each body */
    int n_nodes, n_wrong;
} Census;

static Cube cube_of_child(Cube cube, int octant, int level) {
    if (level >= SPACE_LEVELS) return cube;
    cube.width /= 2;
    for (int k = 0; k < 3; k++) cube.corner[k] += (octant >> k & 1) * cube.width;
    return cube;
}

/* Threads add in any order, and so round differently. */
static bool is_close(double got, double expected) {
    return fabs(got - expected) <= 1e-9 * expected;
}

static void visit(const Tree *tree, const Node *node, Cube cube, int level, Census *census) {
    double mass = 0, moment[3] = {0};
    bool is_right = node->body < tree->n_bodies;
    if (is_right && node->body >= 0) {
        const Body *body = &tree->bodies[node->body];
        census->leaves[node->body]++;
        mass = body->mass;
        for (int k = 0; k < 3; k++) {
            moment[k] = mass * body->position[k];
            is_right &= body->position[k] >= cube.corner[k] &&
                        body->position[k] < cube.corner[k] + cube.width;
        }
    }
    for (int octant = 0; octant < 8; octant++) {
        const Node *child = node->children[octant];
        if (!child) continue;
        visit(tree, child, cube_of_child(cube, octant, level), level + 1, census);
        mass += child->mass;
        for (int k = 0; k < 3; k++) moment[k] += child->moment[k];
    }
    is_right &= is_close(node->mass, mass);
    for (int k = 0; k < 3; k++) is_right &= is_close(node->moment[k], moment[k]);
    census->n_nodes++;
    census->n_wrong += !is_right;
}

bool check_nodes(const Tree *tree) {
    Census census = {.leaves = calloc(tree->n_bodies, sizeof(int))};
    if (!census.leaves) {
        perror("octree");
        return false;
    }
    if (tree->root) visit(tree, tree->root, (Cube){.width = 1}, 0, &census);
    int n_once = 0;
    for (int i = 0; i < tree->n_bodies; i++) n_once += census.leaves[i] == 1;
    free(census.leaves);
    printf("nodes:     %d, of which %d are wrong; %d of %d bodies are in one leaf\n",
           census.n_nodes, census.n_wrong, n_once, tree->n_bodies);
    return census.n_wrong == 0 && n_once == tree->n_bodies;
}

static void sum_directly(const Tree *tree, const Body *body, double force[3]) {
    for (const Body *other = tree->bodies; other < tree->bodies + tree->n_bodies; other++) {
        double apart[3], square = SOFTENING * SOFTENING;
        for (int k = 0; k < 3; k++) {
            apart[k] = other->position[k] - body->position[k];
            square += apart[k] * apart[k];
        }
        const double strength = body->mass * other->mass / (square * sqrt(square));
        for (int k = 0; k < 3; k++) force[k] += strength * apart[k];
    }
}

bool check_forces(const Tree *tree) {
    double force_squares = 0, error_squares = 0;
    for (int s = 0; s < SAMPLE; s++) {
        const Body *body = &tree->bodies[(size_t)tree->n_bodies * s / SAMPLE];
        double exact[3] = {0};
        sum_directly(tree, body, exact);
        for (int k = 0; k < 3; k++) {
            force_squares += exact[k] * exact[k];
            error_squares += (body->force[k] - exact[k]) * (body->force[k] - exact[k]);
        }
    }
    const double error = sqrt(error_squares / force_squares);
    printf("forces:    %.2f%% off direct summation, in a sample of %d\n", 100 * error, SAMPLE);
    return error <= TOLERANCE;
}

void free_nodes(Node *node) {
    if (!node) return;
    for (int octant = 0; octant < 8; octant++) free_nodes(node->children[octant]);
    free(node);
}
