/* A walk that tags all that it scans, for graphs whose values decide what their bytes are. */
#ifndef UM_PACK_CLAIMS_H
#define UM_PACK_CLAIMS_H

#include "pack/tags.h"
#include "walk/walk.h"

/* The caller zeroes it, sets `map` and `placed`, and begins and ends the walk. */
typedef struct claims {
    walker walk;
    tags *map;
    /* For a copy: an earlier walk of the graph, which gives its edges' positions. */
    const graph *placed;

    size_t depth, owner; /* of structs within an element, and the edge that leads to it */
    size_t own_first, own_end;
} claims;

/* Adds the hooks that do the tagging. A `link` of the caller's own must call claims_take_link. */
walk_rules claims_rules(walk_rules rules);
um_status claims_take_link(scanner *scan, const um_type *type, const char *slot);

/* Fails because two walks of one graph differ. */
um_status claims_refuse_change(void);

#endif
