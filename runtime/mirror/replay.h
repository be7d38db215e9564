/* Tells whether a graph still has the shape that a walk found. */
#ifndef UM_MIRROR_REPLAY_H
#define UM_MIRROR_REPLAY_H

#include "walk/context.h"
#include "walk/graph.h"

/* Scans the same objects again, on several threads, and holds each link against its edge. The walk
 * made edges of every kind, and kept checkpoints. No object is read before the pointer to it has
 * been confirmed, so memory that has since been freed is never touched.
 *
 * image is NULL for the host's graph, or else a copy whose pointers lead into that copy.
 *
 * It never fails: false means that only a new walk can tell. */
bool graph_replays(const graph *walked, context given, const char *image, size_t image_size);

/* The first edge at which two walks differ, or SIZE_MAX. */
size_t graph_difference(const graph *a, const graph *b);

#endif
