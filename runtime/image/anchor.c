#include "image/anchor.h"

#include "base/error.h"
#include "walk/path.h"

typedef enum cohesion { TOUCHING, BONDED, OVERLAPPING } cohesion;

typedef struct anchor {
    uintptr_t shift; /* from a host address to its offset */
    bool has_start;  /* an old range with that shift holds the segment's start */
    bool has_all;    /* or all of it, with the gap that it needs */
    bool is_fixed;   /* it overlaps a range that stays, or is the root's */
    bool is_bonded;  /* to a range that stays */
    bool is_known;   /* some member was in the old table */
    bool clashes;    /* with another range that stays */
    bool displaces;  /* a member that was in the old table with another shift */
} anchor;

static const edge *added_at(const placement *state, size_t position) {
    return table_edge(state->change->next, state->change->ranges.at[position].edge);
}

static bool are_bonded(const edge *before, const edge *after) {
    return !type_is_node(before->type) && !type_is_node(after->type) && !edge_is_retired(before) &&
           !edge_is_retired(after) && !(after->flags & EDGE_STARTS_BLOCK) &&
           (before->type->element == after->type->element ||
            (before->type->element->id && before->type->element->id == after->type->element->id));
}

/* The members from `first` on that hold together so strongly. */
static segment cut_at(const placement *state, const segment *whole, size_t first, cohesion level) {
    const range_list *ranges = &state->change->ranges;
    const graph *of = &state->change->next->graph;
    size_t farthest = first;
    size_t end = first + 1;
    for (; end < whole->end; end++) {
        const uintptr_t reach = ranges->at[farthest].key + range_room(of, &ranges->at[farthest]);
        if (ranges->at[end].key >= reach && ranges->at[end].key > ranges->at[first].key &&
            (level == OVERLAPPING || !are_bonded(added_at(state, farthest), added_at(state, end))))
            break;
        if (ranges->at[end].key + range_room(of, &ranges->at[end]) > reach) farthest = end;
    }
    return segment_join(of, &(range_list){.at = ranges->at, .count = end}, first);
}

/* Whether a member starts where the old range does, or lies inside it. */
static bool holds_member(const placement *state, const segment *of, const edge *old) {
    const range_list members = {.at = state->change->ranges.at + of->first,
                                .count = of->end - of->first};
    const size_t at = ranges_find(&members, (uintptr_t)old->target);
    if (at == members.count) return false;
    const size_t lead = members.at[at].key - (uintptr_t)old->target;
    return lead == 0 ||
           lead + range_room(&state->change->next->graph, &members.at[at]) <= old->room;
}

/* Why a segment would take the shift of an old range, from the weakest reason up. */
typedef enum tie_kind {
    TIE_NONE,
    TIE_NEIGHBOUR, /* it is bonded to one that stays, which cannot be moved to join it */
    TIE_PLACE,     /* it starts in one that goes */
    TIE_BOND,
    TIE_OVERLAP /* with one that stays, or with the root */
} tie_kind;

static tie_kind tie_of(const placement *state, const segment *of, cohesion level, size_t index) {
    const edge *old = table_edge(state->change->old, index);
    const uintptr_t start = (uintptr_t)old->target;
    const bool overlaps = start < of->start + of->size && of->start < start + old->room;
    if (index == 0 && of->has_root) return TIE_OVERLAP;
    if (old->room == 0) return TIE_NONE;
    if (!revision_keeps(state->change, index))
        return overlaps && start <= of->start ? TIE_PLACE : TIE_NONE;
    if (overlaps) return TIE_OVERLAP;
    if (level == OVERLAPPING ||
        !(start < of->start ? are_bonded(old, added_at(state, of->first))
                            : are_bonded(added_at(state, of->end - 1), old)))
        return TIE_NONE;
    return state->rules.is_part || state->rules.is_pinned ? TIE_NEIGHBOUR : TIE_BOND;
}

static anchor find_anchor(placement *state, const segment *of, cohesion level) {
    const table *old = state->change->old;
    anchor found = {0};
    tie_kind best = TIE_NONE;
    search_for(&state->by_host, &old->by_host, of->start, of->size, FIND_RANGES);
    for (size_t i; (i = search_next(&state->by_host)) != NO_EDGE;) {
        const tie_kind rank = tie_of(state, of, level, i);
        if (rank > best) found.shift = edge_shift(table_edge(old, i));
        if (rank > best) best = rank;
    }
    search_for(&state->by_host, &old->by_host, of->start, of->size, FIND_RANGES);
    for (size_t i; (i = search_next(&state->by_host)) != NO_EDGE;) {
        const edge *other = table_edge(old, i);
        const tie_kind rank = tie_of(state, of, level, i);
        const bool is_alike = best != TIE_NONE && edge_shift(other) == found.shift;
        const size_t lead = of->start - (uintptr_t)other->target;
        found.is_fixed |= rank == TIE_OVERLAP;
        found.is_bonded |= rank == TIE_BOND;
        found.clashes |= rank >= TIE_BOND && !is_alike;
        found.has_start |= is_alike && lead <= other->room;
        found.has_all |=
            is_alike && lead <= other->room && lead + of->reach <= edge_reach(other) &&
            (of->is_single || !state->rules.nodes_touch || !type_is_single(other->type));
        if (revision_keeps(state->change, i) || other->room == 0 || !holds_member(state, of, other))
            continue;
        found.is_known = true;
        found.displaces |= !is_alike;
    }
    return found;
}

static bool lies_in_extent(const placement *state, const segment *of, size_t offset, size_t align) {
    const extent *around = space_extent(state->space, offset);
    return offset < MAX_IMAGE_SIZE && offset + of->reach < around->offset + around->size &&
           ((of->start - of->skew - (uintptr_t)space_address(state->space, offset)) &
            (align - 1)) == 0;
}

/* No range moves for the wider gap that a memory tool would like. */
static size_t least_size(const placement *state, const segment *of) {
    return of->reach + !(of->is_single && state->rules.nodes_touch);
}

static bool meets_root(const placement *state, uintptr_t shift, size_t offset, size_t size) {
    return shift != state->root_shift && offset < state->root.offset + state->root.size &&
           state->root.offset < offset + size;
}

/* Ranges with one shift lie as on the host, so they are never in each other's way. */
static bool is_clear(placement *state, const segment *of, uintptr_t shift) {
    const table *old = state->change->old;
    const size_t offset = of->start + shift;
    search_for(&state->by_offset, &old->by_offset, offset, least_size(state, of) - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&state->by_offset)) != NO_EDGE;) {
        const edge *other = table_edge(old, i);
        if (other->flags & EDGE_UNPLACED && !state->rules.is_part) continue;
        if (edge_shift(other) != shift && edge_offset(other) + other->room + !other->room > offset)
            return false;
    }
    return true;
}

/* Whether a member needs bytes that no one range with that shift had. */
static bool grows(placement *state, const segment *of, uintptr_t shift) {
    const table *old = state->change->old;
    for (size_t k = of->first; k < of->end; k++) {
        const edge *member = added_at(state, k);
        bool is_held = false;
        search_for(&state->by_host, &old->by_host, (uintptr_t)member->target, 0, FIND_RANGES);
        for (size_t i; !is_held && (i = search_next(&state->by_host)) != NO_EDGE;) {
            const edge *was = table_edge(old, i);
            is_held = edge_shift(was) == shift &&
                      member->target + member->room <= was->target + was->room;
        }
        if (!is_held) return true;
    }
    return false;
}

/* A segment grows only upwards, so two never grow into one gap. */
static bool fits(placement *state, const segment *of, const anchor *at) {
    const size_t offset = of->start + at->shift;
    if (!at->has_start || at->clashes ||
        meets_root(state, at->shift, offset, least_size(state, of)))
        return false;
    if (at->has_all) return lies_in_extent(state, of, offset, of->align);
    if (((state->rules.is_part && state->space->has_orphans) ||
         space_extent(state->space, offset)->is_nursery) &&
        grows(state, of, at->shift))
        return false;
    const bool is_one = of->end - of->first == 1;
    return lies_in_extent(state, of, offset, is_one ? placement_modulus(state, of) : of->align) &&
           is_clear(state, of, at->shift);
}

static um_status note_reused(placement *state, size_t offset, size_t size) {
    VECTOR_PUSH(state->reused, (range){.key = offset, .length = size});
    return UM_OK;
}

static um_status stay(placement *state, const segment *of, uintptr_t shift) {
    placement_settle(state, of, of->start + shift);
    return note_reused(state, of->start + shift, placement_size(state, of));
}

static um_status refuse_move(const placement *state, const segment *of) {
    size_t named = of->first;
    while (named < of->end && edge_is_retired(added_at(state, named))) named++;
    return graph_fail(&state->change->next->graph,
                      named < of->end ? state->change->ranges.at[named].edge : 0, UM_ERROR_STALE,
                      "has grown, and overlaps a range outside the part that would have to move "
                      "with it; push a part that holds both, or all");
}

static um_status anchor_segment(placement *state, const segment *of, cohesion level) {
    const anchor found = find_anchor(state, of, level);
    const bool may_move = level == OVERLAPPING || (level == BONDED && !state->rules.is_pinned);
    if (fits(state, of, &found) && (may_move || !found.displaces))
        return stay(state, of, found.shift);
    if (level == OVERLAPPING && of->has_root) return stay(state, of, state->root_shift);
    if (level == OVERLAPPING && found.is_fixed) return refuse_move(state, of);
    if (level == BONDED && found.is_bonded) return refuse_move(state, of);
    if (!found.is_fixed && !of->has_root &&
        (may_move || (!found.is_known && (level == BONDED || !found.is_bonded))))
        return placement_defer(state, of);
    for (size_t i = of->first; i < of->end;) {
        const segment piece = cut_at(state, of, i, level + 1);
        TRY(anchor_segment(state, &piece, level + 1));
        i = piece.end;
    }
    return UM_OK;
}

/* The program holds the root's address, so it stays with all that overlaps it. */
static um_status reserve_root(placement *state) {
    const range_list *ranges = &state->change->ranges;
    const segment all = {.end = ranges->count};
    segment root = {0};
    while (!root.has_root) root = cut_at(state, &all, root.end, OVERLAPPING);
    state->root_shift = edge_shift(table_edge(state->change->old, 0));
    state->root = (span){root.start + state->root_shift, least_size(state, &root)};
    if (state->root.offset < state->space->extents.at->size &&
        lies_in_extent(state, &root, state->root.offset, root.align) &&
        (!state->rules.is_pinned || is_clear(state, &root, state->root_shift)))
        return UM_OK;
    return graph_fail(&state->change->next->graph, 0, UM_ERROR_STALE,
                      "would have to move, because it or memory that overlaps it has grown; delete "
                      "this mirror, and make a new one");
}

/* Whether it will need its old place shows only when all ranges have theirs. */
static um_status anchor_empty(placement *state, edge *empty) {
    const table *old = state->change->old;
    search_for(&state->by_host, &old->by_host, (uintptr_t)empty->target, 0, FIND_POINTS);
    for (size_t i; (i = search_next(&state->by_host)) != NO_EDGE;) {
        const edge *was = table_edge(old, i);
        if (!edge_has_range(was) || was->room > 0 || was->flags & EDGE_UNPLACED) continue;
        if (meets_root(state, edge_shift(was), edge_offset(was), 1)) break;
        edge_set_offset(empty, edge_offset(was));
        empty->flags |= EDGE_TAKEN;
        return note_reused(state, edge_offset(was), 1);
    }
    return UM_OK;
}

um_status anchor_ranges(placement *state) {
    const revision *change = state->change;
    if (change->next != change->old) TRY(reserve_root(state));
    for (size_t i = 0; i < change->ranges.count;) {
        const segment next = segment_at(&change->next->graph, &change->ranges, i);
        TRY(anchor_segment(state, &next, TOUCHING));
        i = next.end;
    }
    for (size_t i = 0; i < state->points.count; i++) {
        edge *point = table_edge(change->next, state->points.at[i].edge);
        if (edge_has_range(point)) TRY(anchor_empty(state, point));
    }

    /* They may nest, and a search looks only at the last that starts before an offset. */
    range_list *reused = &state->reused;
    TRY(ranges_sort(reused));
    for (size_t i = 1; i < reused->count; i++) {
        range *each = &reused->at[i];
        if (each[-1].key + each[-1].length > each->key + each->length)
            each->length = each[-1].key + each[-1].length - each->key;
    }
    return UM_OK;
}
