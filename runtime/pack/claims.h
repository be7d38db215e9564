/* A walk that tags all that it scans, for graphs whose values decide what their bytes are. */
#ifndef UM_PACK_CLAIMS_H
#define UM_PACK_CLAIMS_H

#include "pack/tags.h"
#include "walk/walk.h"

/* The caller sets `map` and `placed`, and begins and ends the walk. */
typedef struct claims {
    walker walk;
    tags *map;
    /* For a copy: an earlier walk of the graph, which gives its edges' positions. */
    const graph *placed;

    scan_fn *take_link;
    size_t depth, owner; /* of structs within an element, and the edge that leads to it */
    size_t own_first, own_end;
} claims;

/* Follows walk_begin. */
void claims_attach(claims *state);

/* Fails because two walks of one graph differ. */
um_status claims_refuse_change(void);

#endif
