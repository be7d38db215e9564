/* The strongly connected components of a graph, in linear time and with no recursion. */
#ifndef UMGEN_MODEL_COMPONENTS_H
#define UMGEN_MODEL_COMPONENTS_H

#include "base/arena.h"

typedef LIST(size_t) vertex_list;

typedef struct components {
    LIST(vertex_list) members; /* each component comes after all that it reaches */
    size_t *of;                /* by vertex */
} components;

/* edges[v] lists where vertex v leads. */
components components_find(const vertex_list *edges, size_t count);

#endif
