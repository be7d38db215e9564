#include "mirror/made_rooms.h"

#include "walk/ranges.h"

/* Whether the edge has all of an array that a kernel may have made. Of equals, only the first. */
static bool is_made_array(const mirror *of, size_t index) {
    const edge *own = table_edge(of->table, index);
    if (!own->type || !edge_has_range(own) || own->room == 0 || own->flags & EDGE_INSIDE ||
        (type_is_node(own->type) && own->room <= own->type->element->size) ||
        !room_is_made(of, own))
        return false;
    search around = {0};
    search_for(&around, &of->table->by_offset, edge_offset(own), 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(of->table, i);
        if (other->target + other->room > own->target &&
            (other->target < own->target || other->room > own->room ||
             (other->room == own->room && i < index)))
            return false;
    }
    return true;
}

/* What the next graph has in an old room. */
typedef struct tenancy {
    const edge *room;
    const edge *longest; /* of the ranges that start with it */
    bool has_others;     /* that overlap it */
    bool follows_other;  /* which ends where it starts */
    size_t last_empty;   /* how far into it an empty range lies */
    bool is_shared;      /* with the rest, in the push of a part */
} tenancy;

static bool is_outside_part(const revision *change, size_t index) {
    if (change->next != change->old) return false;
    const size_t old = index < change->first ? index : change->kin.at[index - change->first];
    const fate its = old == NO_EDGE ? FATE_KEPT : change->old->fates.at[old];
    return its < FATE_DOUBTED || its == FATE_HELD;
}

static void note_tenant(tenancy *found, const revision *change, size_t index) {
    const edge *link = table_edge(change->next, index), *longest = found->longest;
    const span room = {(uintptr_t)found->room->target, found->room->room};
    if (!edge_has_range(link)) return;
    const size_t lead = (uintptr_t)link->target - room.offset;
    if (lead != 0) {
        found->has_others |= edge_shared_room(link, room).size > 0;
        found->follows_other |= lead + link->room == 0;
        if (lead < room.size && lead > found->last_empty) found->last_empty = lead;
        return;
    }
    found->is_shared |= is_outside_part(change, index);
    if (!longest || link->room > longest->room ||
        (link->type->kind == UM_KIND_TAIL && link->room == longest->room))
        found->longest = link;
}

/* An empty pointer may be the end of the range before, and one in doubtful room may start a block.
 */
static bool is_still_there(const tenancy *found, bool *is_ums) {
    const edge *room = found->room, *link = found->longest;
    if (!link || found->has_others || edge_is_retired(link) ||
        (link->room == 0 && found->follows_other))
        return false;
    place where;
    *is_ums = place_in_um(room->target, &where);
    if (*is_ums)
        return !where.copy && place_is_handle(&where, room->target) && where.room >= room->room;
    return found->last_empty == 0 || found->last_empty < link->room;
}

/* The added ranges by address; and for each, how far the ones before it reach. */
typedef struct additions {
    range_list ranges;
    VECTOR(uintptr_t) reached;
} additions;

static um_status list_additions(const revision *change, additions *all) {
    const graph *next = &change->next->graph;
    TRY(ranges_of(next, change->first, RANGES_BY_ADDRESS, &all->ranges));
    TRY(VECTOR_ZEROS(all->reached, all->ranges.count + 1));
    for (size_t i = 0; i < all->ranges.count; i++) {
        const uintptr_t end = all->ranges.at[i].key + range_room(next, &all->ranges.at[i]);
        all->reached.at[i + 1] = end > all->reached.at[i] ? end : all->reached.at[i];
    }
    return UM_OK;
}

static tenancy find_tenants(const revision *change, const additions *added, const edge *room) {
    const uintptr_t start = (uintptr_t)room->target;
    size_t at = ranges_find(&added->ranges, start);
    tenancy found = {.room = room,
                     .has_others = added->reached.at[at] > start,
                     .follows_other = added->reached.at[at] == start};
    for (; at < added->ranges.count && added->ranges.at[at].key < start + room->room; at++)
        note_tenant(&found, change, added->ranges.at[at].edge);
    search around = {0};
    search_for(&around, &change->old->by_host, start, room->room, FIND_RANGES | FIND_DEPENDENTS);
    for (size_t i; change->old == change->next && (i = search_next(&around)) != NO_EDGE;)
        if (revision_keeps(change, i)) note_tenant(&found, change, i);
    return found;
}

static um_status keep_room(mirror *of, revision *change, const additions *added, const edge *room,
                           survey *part) {
    const tenancy found = find_tenants(change, added, room);
    const edge *link = found.longest;
    bool is_ums = false;
    if (!is_still_there(&found, &is_ums)) {
        visited_remove(&of->made_arrays, (uintptr_t)of, (uintptr_t)room->target);
        return UM_OK;
    }
    if (!is_ums)
        TRY(visited_add(&of->made_arrays, (uintptr_t)of, (uintptr_t)room->target, &(bool){false}));
    if (link->room >= room->room) return UM_OK;
    const size_t doubted = is_ums ? 0 : (size_t)room->room - (size_t)link->room;
    /* A retired tail has no place for the doubt, so its struct stands for it. */
    if (link->type->kind == UM_KIND_TAIL && !is_ums) link = table_edge(change->next, link->parent);
    const bool is_tail = link->type->kind == UM_KIND_TAIL;
    const edge kept = {.target = room->target,
                       .type = link->type,
                       .room = room->room,
                       .flags = EDGE_ADMITTED | EDGE_CLOSED |
                                (is_ums ? EDGE_IN_UM | EDGE_STARTS_BLOCK : 0),
                       .slot = is_tail ? table_head(change->next, link) : doubted,
                       .parent = NO_EDGE};
    if (part && !found.is_shared) VECTOR_PUSH(part->met, (uint32_t)change->next->graph.edges.count);
    VECTOR_PUSH(change->next->graph.edges, kept);
    if (change->next == change->old) VECTOR_PUSH(change->kin, NO_EDGE);
    change->next->retired_count += change->next != change->old;
    return UM_OK;
}

um_status made_rooms_keep(mirror *of, revision *change, survey *part) {
    if (!of->keeper.newest || !change->old) return UM_OK;
    const bool is_in_place = change->next == change->old;
    const size_t count = is_in_place ? change->gone.count : change->old->graph.edges.count;
    additions added = {0};
    um_status status = UM_OK;
    for (size_t i = 0; status == UM_OK && i < count; i++) {
        const size_t index = is_in_place ? change->gone.at[i] : i;
        if (!is_made_array(of, index)) continue;
        if (added.reached.count == 0) status = list_additions(change, &added);
        if (status == UM_OK)
            status = keep_room(of, change, &added, table_edge(change->old, index), part);
    }
    VECTOR_RELEASE(added.ranges);
    VECTOR_RELEASE(added.reached);
    return status;
}
