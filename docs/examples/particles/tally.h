/* The result of a simulation, and a second way to get it that checks the first. */
#ifndef TALLY_H
#define TALLY_H

#include "world.h"

/* Each is a sum over particles, so the tallies of bands add up to that of the box. */
typedef struct Tally {
    uint64_t alive, absorbed;
    uint64_t misplaced; /* in the list of a cell that they do not lie in */
    uint64_t digest;    /* of the whole state of the living */
} Tally;

Tally tally_world(const World *world);

/* Follows each particle that started in the world's rows, and its fragments, with no list or
 * kernel. */
Tally tally_replay(const World *world, int n_steps);

bool tally_equal(Tally a, Tally b);

#endif
