/* A walk that tags all that it scans, for graphs whose values decide what their bytes are. */
#ifndef UM_PACK_TAGGER_H
#define UM_PACK_TAGGER_H

#include "pack/tags.h"
#include "walk/walk.h"

/* The caller zeroes it, sets `map` and `placed`, and begins and ends the walk. */
typedef struct tagger {
    walker walk;
    tags *map;
    /* For a copy: an earlier walk of the graph, which gives its edges' positions. */
    const graph *placed;

    size_t depth, owner; /* of structs within an element, and the edge that leads to it */
    size_t own_first, own_end;
} tagger;

/* Adds the hooks that do the tagging. A `link` of the caller's own must call tagger_take_link. */
walk_rules tagger_rules(walk_rules rules);
um_status tagger_take_link(scanner *scan, const um_type *type, const char *slot);

/* Fails because two walks of one graph differ. */
um_status tagger_refuse_change(void);

#endif
