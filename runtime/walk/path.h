/* Names a value by the fields that lead to it. Nothing is kept for this during a walk: the path is
 * worked out from the edges' parents and the descriptors. */
#ifndef UM_WALK_PATH_H
#define UM_WALK_PATH_H

#include "walk/graph.h"

/* Adds the path of the value `inner`, which lies `slot` bytes into the range of edge `holder`:
 * "World.cells[3].mass". However long it is, it fits in a line. */
void graph_add_path(const graph *in, size_t holder, size_t slot, const um_type *inner, text *out);
void graph_add_edge_path(const graph *in, size_t index, text *out);

/* Records a failure whose cause follows the path of an edge, and returns status. */
__attribute__((format(printf, 4, 5), cold)) um_status
graph_fail(const graph *in, size_t index, um_status status, const char *format, ...);

#endif
