/* Holds a graph that came from an image against its type. Nothing in it is trusted but its patches,
 * which lead into its parts. */
#ifndef UM_PACK_INSPECT_H
#define UM_PACK_INSPECT_H

#include "clone/clone.h"
#include "pack/claims.h"

/* The caller fills in the claims' tags, with the patches marked, and their bytes; and the fields up
 * to max_records. Positions are offsets in the block. */
typedef struct inspection {
    claims claims;
    const clone_request *request;
    const outline *shape;
    size_t stored_size;
    size_t max_records; /* edges and frames that a walk may keep */

    scan_fn *next_link;
    size_t part; /* that was found last */
    bool lacks_context;
} inspection;

/* Adds the graph's rooms to the table, which is the caller's to release. What is wrong with the
 * image is UM_ERROR_FORMAT. */
um_status inspect_graph(inspection *state, rooms *table);

#endif
