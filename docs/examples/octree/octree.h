/* A Barnes-Hut octree over bodies in the unit cube. */
#ifndef OCTREE_H
#define OCTREE_H

#include <stdbool.h>
#include <um/um.h>

/* The first levels halve space. Bodies that those do not part, such as two in one place, are parted
 * by the octal digits of their indices, of which an int has 11. */
enum { SPACE_LEVELS = 20, LEVELS = SPACE_LEVELS + 11 };

/* Gravity fades within this distance, so a body does not attract itself. */
#define SOFTENING 1e-3

typedef struct Body {
    double mass, position[3], force[3];
} Body;

/* A leaf has a body, and a cell has children. Bit k of a child's index is its half along axis k. */
typedef struct Node {
    int body UM_DEFAULT(-1);
    double mass, moment[3]; /* the sums of mass, and of mass times position */
    struct Node *_Atomic children[8] UM_EACH(UM_ONE);
} Node;

typedef struct Tree {
    int n_bodies;
    Body *bodies UM_LEN(n_bodies);
    Node *_Atomic root UM_ONE;
} Tree;

/* ---- gravity.c: each has one index for each body ---- */

UM_KERNEL void insert_bodies(size_t i, Tree *tree);
UM_KERNEL void compute_forces(size_t i, Tree *tree);

/* ---- check.c: plain C, with no call of um. Each check prints what it finds. ---- */

/* Every body is in one leaf, within the cubes above it, and every node has the right sums. */
bool check_nodes(const Tree *tree);

/* For a sample of the bodies, the forces are close to those of direct summation. */
bool check_forces(const Tree *tree);

void free_nodes(Node *node);

#endif
