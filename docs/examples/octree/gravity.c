/* The kernels. This file is compiled for the CPU and for the GPU. */
#include <math.h>
#include <stdatomic.h>

#include "octree.um.h"

/* A cell acts as one body from further away than twice its width. */
#define OPENING_ANGLE 0.5

static int octant_of(const Tree *tree, int body, int level) {
    if (level >= SPACE_LEVELS) return body >> 3 * (level - SPACE_LEVELS) & 7;
    int octant = 0;
    for (int k = 0; k < 3; k++)
        octant |= ((int)(tree->bodies[body].position[k] * (2 << level)) & 1) << k;
    return octant;
}

static void add_sums(Node *cell, const Node *leaf) {
    um_atomic_add(&cell->mass, leaf->mass);
    for (int k = 0; k < 3; k++) um_atomic_add(&cell->moment[k], leaf->moment[k]);
}

/* Puts a cell in the place of a leaf, with the leaf below it, and returns the cell that is then
 * there. If another thread's came first, this one's is kept as a spare for the next level. */
static Node *split(Node *_Atomic *slot, Node *leaf, int octant, Node **spare) {
    Node *cell = *spare ? *spare : um_new(Node), *found = leaf;
    if (!cell) return NULL;
    cell->mass = leaf->mass;
    for (int k = 0; k < 3; k++) cell->moment[k] = leaf->moment[k];
    atomic_init(&cell->children[octant], leaf);
    *spare = NULL;
    if (atomic_compare_exchange_strong(slot, &found, cell)) return cell;
    atomic_init(&cell->children[octant], NULL); /* or the leaf would be deleted with it */
    *spare = cell;
    return found;
}

/* A slot goes only from empty to a leaf to a cell. So a thread that loses a race goes on with what
 * the winner put there, and none waits or tries again. If um_new fails, the next wait says why. */
UM_KERNEL void insert_bodies(size_t i, Tree *tree) {
    const Body *body = &tree->bodies[i];
    Node *leaf = um_new(Node, .body = (int)i, .mass = body->mass), *spare = NULL;
    if (!leaf) return;
    for (int k = 0; k < 3; k++) leaf->moment[k] = body->mass * body->position[k];

    Node *_Atomic *slot = &tree->root;
    for (int level = 0; level <= LEVELS; level++) {
        Node *node = atomic_load_explicit(slot, memory_order_acquire);
        if (!node && atomic_compare_exchange_strong(slot, &node, leaf)) break;
        if (node->body >= 0) node = split(slot, node, octant_of(tree, node->body, level), &spare);
        if (!node) break;
        add_sums(node, leaf);
        slot = &node->children[octant_of(tree, (int)i, level)];
    }
    um_delete(spare);
}

/* Adds the node's pull as that of one body, unless it is a cell that is too near for that. */
static bool attract(Body *body, const Node *node, int level) {
    const double width = 1.0 / (1 << (level < SPACE_LEVELS ? level : SPACE_LEVELS));
    double apart[3], square = SOFTENING * SOFTENING;
    for (int k = 0; k < 3; k++) {
        apart[k] = node->moment[k] / node->mass - body->position[k];
        square += apart[k] * apart[k];
    }
    if (node->body < 0 && width * width > OPENING_ANGLE * OPENING_ANGLE * square) return false;
    const double strength = body->mass * node->mass / (square * sqrt(square));
    for (int k = 0; k < 3; k++) body->force[k] += strength * apart[k];
    return true;
}

UM_KERNEL void compute_forces(size_t i, Tree *tree) {
    Body body = {.mass = tree->bodies[i].mass};
    for (int k = 0; k < 3; k++) body.position[k] = tree->bodies[i].position[k];

    /* For each level on the way down, the slots that are still to be visited. */
    struct {
        Node *_Atomic *next, *_Atomic *end;
    } path[LEVELS + 1];
    path[0].next = &tree->root;
    path[0].end = &tree->root + 1;
    for (int level = 0; level >= 0;) {
        if (path[level].next == path[level].end) {
            level--;
            continue;
        }
        Node *node = atomic_load_explicit(path[level].next++, memory_order_relaxed);
        if (!node || attract(&body, node, level)) continue;
        level++;
        path[level].next = node->children;
        path[level].end = node->children + 8;
    }
    tree->bodies[i] = body;
}
