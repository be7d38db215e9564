/* A walk's short cuts for nodes and rows. They find the same edges as the scanner would, and leave
 * to it each element that is out of the ordinary. */
#ifndef UM_WALK_SIMPLE_H
#define UM_WALK_SIMPLE_H

#include "walk/step.h"

/* A struct that leaves the scope as it is, and whose links each are a UM_ONE or a UM_LEN, with no
 * UM_CAP or UM_FIRST; or just such a UM_ONE. None is under UM_TEST=slow. */
bool type_is_simple(const um_type *item);

typedef struct simple_links {
    const um_field *first, *end;
} simple_links;

/* A pointer is its own one link, for which `room` must last. */
static inline simple_links simple_links_of(const um_type *item, um_field *room) {
    if (item->kind == UM_KIND_STRUCT)
        return (simple_links){item->fields, item->fields + item->active_count};
    *room = (um_field){.type = item};
    return (simple_links){room, room + 1};
}

/* Admits an edge, and with it those after it, short of `end`, that are now known to be plain. */
um_status simple_admit(walker *walk, size_t first, size_t end);

/* Does what walk_scan does, for elements that lie where the edge leads. */
um_status simple_scan(walker *walk, size_t index, elements which);

/* Nodes are edges in a row that each lead to one object of the same type. This claims them from
 * `first` on, for as long as they have these flags, and lowers *end to where it has stopped. */
um_status simple_claim_nodes(walker *walk, size_t first, size_t *end, unsigned flags);

/* Scans in the same way those that are admitted, and have had their turn to claim. It looks ahead
 * at edges up to `limit`. */
um_status simple_scan_nodes(walker *walk, size_t first, size_t *end, size_t limit);

#endif
