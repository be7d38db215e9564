/* igraph: end pointers, which a kernel moves. The graph is W. W. Zachary's karate club (1977), as
 * igraph carries it. */
#include <igraph/igraph.h>

#include "libraries/copies.h"
#include "network.um.h"

enum { MEMBERS = 34 };

CopyTest(igraph, degrees_and_neighbours_equal_those_of_the_library) {
    igraph_t graph;
    igraph_vector_int_t expected_degrees;
    igraph_adjlist_t lists, expected;
    igraph_famous(&graph, "Zachary");
    cr_assert_eq(igraph_vcount(&graph), MEMBERS);
    igraph_vector_int_init(&expected_degrees, 0);
    igraph_degree(&graph, &expected_degrees, igraph_vss_all(), IGRAPH_ALL, IGRAPH_LOOPS);
    igraph_adjlist_init(&graph, &expected, IGRAPH_ALL, IGRAPH_LOOPS_TWICE, IGRAPH_MULTIPLE);

    /* Every other list ends up full, with its end one past its block. */
    igraph_adjlist_init_empty(&lists, MEMBERS);
    for (int i = 0; i < MEMBERS; i++)
        igraph_vector_int_reserve(&lists.adjs[i], VECTOR(expected_degrees)[i] + i % 2);

    igraph_t *graph_copy = COPY(kind, &graph);
    igraph_adjlist_t *lists_copy = COPY(kind, &lists);
    igraph_destroy(&graph);
    igraph_integer_t *degrees = NEW_ARRAY(igraph_integer_t, MEMBERS);
    RUN(network_neighbours, MEMBERS, graph_copy, lists_copy, degrees);

    const igraph_adjlist_t *filled = EDITED(kind, lists_copy, &lists);
    for (int i = 0; i < MEMBERS; i++) {
        cr_assert_eq(degrees[i], VECTOR(expected_degrees)[i]);
        cr_assert(igraph_vector_int_all_e(&filled->adjs[i], &expected.adjs[i]), "vertex %d", i);
        cr_assert_eq(igraph_vector_int_capacity(&filled->adjs[i]), degrees[i] + i % 2);
    }
    DELETE(degrees, lists_copy, graph_copy);
    igraph_adjlist_destroy(&lists);
    igraph_adjlist_destroy(&expected);
    igraph_vector_int_destroy(&expected_degrees);
}
