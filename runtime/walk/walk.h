/* The one walker. It follows a graph's pointers breadth first, without recursion, and scans each
 * object once. A verb gives it rules, which say what a pointer may lead to. */
#ifndef UM_WALK_WALK_H
#define UM_WALK_WALK_H

#include "walk/sort.h"
#include "walk/step.h"

/* The walk adds to `found`, which is the caller's to begin and end. */
void walk_begin(walker *walk, const walk_rules *rules, graph *found, context given);
void walk_end(walker *walk);

/* Walks from `count` objects at root, whose edge has the kind UM_KIND_ROOT. type is NULL for the
 * address alone. Any edges of an earlier walk are dropped, but what it scanned is not scanned
 * again. */
um_status walk_from(walker *walk, const um_type *type, const void *root, size_t count);

/* The same from a kernel's parameters, which are not admitted themselves. */
um_status walk_arguments(walker *walk, const um_type *type, const void *arguments);

/* All three in one, for a verb with no state of its own. */
um_status walk_graph(const walk_rules *rules, graph *found, context given, const um_type *type,
                     const void *root, size_t count);

/* A link that was scanned under several chains of frames has an edge for each. This fails if their
 * lengths differ. The list is sorted by where the links lie. */
um_status walk_refuse_disagreement(walker *walk, const range_list *links);

#endif
