/* Holds a graph that came from an image against its type. Nothing in it is trusted but its patches,
 * which lead into its parts. */
#ifndef UM_PACK_INSPECT_H
#define UM_PACK_INSPECT_H

#include "clone/clone.h"
#include "pack/tags.h"

typedef struct arrival {
    clone_request request;
    outline shape;
    tags map; /* by offset in the clone's block, with the patches marked */
    const char *root;
    size_t max_records; /* edges and frames that a walk may keep */
} arrival;

/* Adds the graph's rooms to the table, which is the caller's to release. What is wrong with the
 * image is UM_ERROR_FORMAT. */
um_status inspect_graph(arrival *image, rooms *table);

#endif
