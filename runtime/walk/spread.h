/* Shares the wide levels of a walk among threads. They find the same edges in the same order as one
 * thread would, or else give up; so every message comes from a walk on one thread. */
#ifndef UM_WALK_SPREAD_H
#define UM_WALK_SPREAD_H

#include "walk/walk.h"

enum { WALK_BATCH = 16, CHECKPOINT_WORK = 4096, SPREAD_EDGES = 2048, SPREAD_ELEMENTS = 8192 };

/* ---- From walk.c ---- */

/* Whether elements have expressions that see the struct whose pointer led to them. */
bool type_uses_scope(const um_type *type);

um_status walk_admit(walker *walk, size_t index);
void walk_prefetch(const walker *walk, size_t first, size_t end);

static inline bool walk_will_scan(const walker *walk, const edge *holder) {
    return !(holder->flags & (EDGE_CLOSED | EDGE_INLINE)) &&
           holder->type->element->flags & walk->client.wanted;
}

/* ---- From spread.c ---- */

static inline bool walk_is_wide_at(const walker *walk, size_t index) {
    const edge *next = walk_edge(walk, index);
    return walk->graph->edges.count - index >= SPREAD_EDGES ||
           (next->live >= SPREAD_ELEMENTS && walk_will_scan(walk, next) &&
            next->live >= SPREAD_ELEMENTS * next->type->element->size);
}

/* Takes the turns of as many edges from *next on as it can, and moves *next past them. It may set
 * has_given_up, and then returns a status that is no failure of the call's. */
um_status walk_spread(walker *walk, size_t *next);

void walk_dismiss(walker *walk);

#endif
