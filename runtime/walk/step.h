/* The steps of a walk, for one thread or many: a link becomes an edge, the edge is admitted, and it
 * claims the elements that nothing has scanned yet. */
#ifndef UM_WALK_STEP_H
#define UM_WALK_STEP_H

#include "base/error.h"
#include "walk/link.h"
#include "walk/report.h"

enum { WALK_BATCH = 16 };

um_status walk_add_edge(walker *walk, const um_type *type, const char *slot, const link_value *link,
                        unsigned flags);

/* Adds the link's edge, if it makes one. With EDGE_INLINE, its elements are still to be scanned. */
um_status walk_add_link(walker *walk, const um_type *type, const char *slot);

/* Scans those, in the scope of the struct that holds the slot. They lie at `target`. */
um_status walk_scan_inline(walker *walk, size_t index, const char *slot, const char *target);

/* Both. */
um_status walk_take_link(scanner *scan, const um_type *type, const char *slot);

um_status walk_admit(walker *walk, size_t index);
void walk_prefetch(const walker *walk, size_t first, size_t end);

static inline bool walk_will_scan(const walker *walk, const edge *holder) {
    return !(holder->flags & (EDGE_CLOSED | EDGE_INLINE)) &&
           holder->type->element->flags & walk->client.wanted;
}

um_status walk_claim_slowly(walker *walk, size_t index, elements *claimed);

/* Gives the elements that the edge is to scan, and sets EDGE_SCANNED if there are any. */
static inline um_status walk_claim(walker *walk, size_t index, elements *claimed) {
    edge *holder = walk_edge(walk, index);
    const um_type *item = holder->type->element;
    if (holder->live - 1 >= item->size || item->flags & UM_LOOKS_ABOVE)
        return walk_claim_slowly(walk, index, claimed);
    bool is_new = false;
    TRY(visited_add(&walk->scan.known, (uintptr_t)item, (uintptr_t)holder->target, &is_new));
    if (is_new) holder->flags |= EDGE_SCANNED;
    *claimed = (elements){0, is_new};
    return UM_OK;
}

/* Scans elements of an edge, which lie at `items`. */
static inline um_status walk_scan(walker *walk, size_t index, const char *items, elements which,
                                  const frame *frames) {
    const um_type *item = walk_edge(walk, index)->type->element;
    walk->holder = index;
    walk->items = items;
    walk->scan.inherited = frames;
    for (size_t i = which.first; i < which.end; i++)
        TRY(scan_value(&walk->scan, item, items + i * item->size));
    return UM_OK;
}

/* ---- For admit ---- */

/* Gives what the edge leads to the context that its clone remembers. */
um_status walk_enter_copy(walker *walk, size_t index, const copy_record *copy);

/* Takes note of the edge's place, and gives its room. */
static inline um_status walk_accept(walker *walk, size_t index, const place *where, size_t *room) {
    edge *accepted = walk_edge(walk, index);
    *room = where->room;
    if (where->kind != PLACE_UM) return UM_OK;
    accepted->flags |=
        EDGE_IN_UM | (accepted->target == where->block.start ? EDGE_STARTS_BLOCK : 0);
    return where->copy ? walk_enter_copy(walk, index, where->copy) : UM_OK;
}

/* What a um block must start at for the edge to own it: the target; or a pointer with UM_FIRST,
 * if that is the start of the block that the target lies in. */
const char *walk_owned_start(const walker *walk, size_t index);

/* Looks for UM_ALLOC pointers in `count` objects that are constructed but not live. They lie past
 * the live range of edge `index`. */
um_status walk_spare(walker *walk, size_t index, const um_type *type, const char *objects,
                     size_t count);

/* The same for the edge of a trailing array, up to so many bytes from the start of its struct. */
um_status walk_spare_tail(walker *walk, size_t index, size_t end);

#endif
