/* Shares the wide levels of a walk among threads. They find the same edges in the same order as one
 * thread would, or else give up. */
#ifndef UM_WALK_PARALLEL_H
#define UM_WALK_PARALLEL_H

#include "walk/step.h"

enum { WIDE_EDGES = 2048 };

/* Whether `wide` edges are waiting from this one on, or it has several times as many elements. */
static inline bool walk_is_wide_at(const walker *walk, size_t index, size_t wide) {
    const edge *next = walk_edge(walk, index);
    return walk->graph->edges.count - index >= wide ||
           (next->live >= 4 * wide && walk_will_scan(walk, next) &&
            next->live >= 4 * wide * next->type->element->size);
}

/* Takes the turns of as many edges from *next on as it can, and moves *next past them. It may set
 * has_given_up, and then returns a status that is no failure of the call's. */
um_status walk_in_parallel(walker *walk, size_t *next);

#endif
