/* The sidecar for igraph's graphs and adjacency lists, whose vector types come from macros. */
#ifndef LIBRARIES_NETWORK_H
#define LIBRARIES_NETWORK_H

#include <igraph/igraph_adjlist.h>
#include <igraph/igraph_datatype.h>
#include <um/um.h>

UM_FIELD(igraph_vector_int_t, stor_begin, UM_LEN(end - stor_begin) UM_CAP(stor_end - stor_begin));
UM_FIELD(igraph_vector_int_t, *, UM_VIEW_OF(stor_begin));

UM_TYPE(igraph_t);
UM_FIELD(igraph_t, *, UM_HOST);

UM_TYPE(igraph_adjlist_t);
UM_FIELD(igraph_adjlist_t, adjs, UM_LEN(length));

/* Appends vertex i's neighbours to its list, as far as there is room, and gives its degree. */
UM_KERNEL void network_neighbours(size_t i, const igraph_t *graph, igraph_adjlist_t *lists,
                                  igraph_integer_t *degrees UM_LEN(UM_N));

#endif
