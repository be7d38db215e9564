/* The managed pages that a graph lies in, as few runs. */
#ifndef UM_HINTS_FOOTPRINT_H
#define UM_HINTS_FOOTPRINT_H

#include "backend/backend.h"
#include "base/vector.h"

/* Starts zeroed. */
typedef VECTOR(page_run) footprint;

/* Walks the graph, and reads none of its pointer-free arrays. */
um_status footprint_take(const um_type *type, const void *root, const um_options *options,
                         footprint *taken);

#endif
