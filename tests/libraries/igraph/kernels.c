#include "network.um.h"

/* `edges` is sorted by vertex, and `starts` says where each one's begin. */
static UM_FUNCTION igraph_integer_t append_ends(igraph_vector_int_t *list, size_t vertex,
                                                igraph_vector_int_t starts,
                                                igraph_vector_int_t edges,
                                                igraph_vector_int_t far_ends) {
    const igraph_integer_t first = VECTOR(starts)[vertex], end = VECTOR(starts)[vertex + 1];
    for (igraph_integer_t k = first; k < end && list->end < list->stor_end; k++)
        *list->end++ = VECTOR(far_ends)[VECTOR(edges)[k]];
    return end - first;
}

UM_KERNEL void network_neighbours(size_t i, const igraph_t *graph, igraph_adjlist_t *lists,
                                  igraph_integer_t *degrees) {
    degrees[i] = append_ends(&lists->adjs[i], i, graph->os, graph->oi, graph->to);
    degrees[i] += append_ends(&lists->adjs[i], i, graph->is, graph->ii, graph->from);
}
