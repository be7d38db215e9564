#include "image/layout.h"

#include "base/error.h"
#include "image/anchor.h"
#include "image/points.h"

static size_t taken_by(const placement *state, const edge *of) {
    return edge_reach(of) + placement_gap(state, type_is_single(of->type), of->type->element->size);
}

static um_status list_taken(const placement *state, range_list *taken) {
    const table *old = state->change->old;
    TRY(VECTOR_RESERVE(*taken, state->claims.count + state->change->first));
    for (size_t i = 0; i < state->change->first; i++) {
        const edge *each = table_edge(old, i);
        if (each->type && edge_has_range(each) && revision_keeps(state->change, i))
            taken->at[taken->count++] =
                (range){.key = edge_offset(each), .length = taken_by(state, each)};
    }
    for (size_t i = 0; i < state->claims.count; i++)
        taken->at[taken->count++] = state->claims.at[i];
    return UM_OK;
}

static um_status reclaim(placement *state) {
    const revision *change = state->change;
    size_t freed = 0;
    for (size_t i = 0; i < change->gone.count; i++) {
        const edge *gone = table_edge(change->old, change->gone.at[i]);
        if (edge_has_range(gone) && !(gone->flags & EDGE_INSIDE)) freed += taken_by(state, gone);
    }
    for (size_t i = 0; i < state->claims.count; i++)
        freed -= state->claims.at[i].length < freed ? state->claims.at[i].length : freed;
    state->space->freed += freed;
    state->has_swept = change->next != change->old || space_wants_sweep(state->space);
    if (!state->has_swept) return UM_OK;
    range_list taken = {0};
    um_status status = list_taken(state, &taken);
    if (status == UM_OK) status = space_sweep(state->space, &taken);
    VECTOR_RELEASE(taken);
    return status;
}

static um_status defer_all(placement *state) {
    const revision *change = state->change;
    for (size_t i = 0; i < change->ranges.count;) {
        const segment next = segment_at(&change->next->graph, &change->ranges, i);
        if (next.end > i + 1 || state->has_tool) TRY(placement_defer(state, &next));
        i = next.end;
    }
    return UM_OK;
}

/* Places the edge's range or its group, if that belongs in this zone. Otherwise gives its size. */
static inline size_t place_in_zone(placement *state, size_t index, bool is_shape) {
    edge *own = table_edge(state->change->next, index);
    if (!edge_has_range(own) || (own->room == 0 && index > 0)) return 0;
    if (!(own->flags & EDGE_TAKEN)) {
        const segment alone = segment_of_edge(own, index);
        if (index > 0 && alone.is_shape != is_shape) return alone.reach;
        edge_set_offset(own, placement_take(state, &alone, placement_size(state, &alone)));
        return 0;
    }
    if (edge_offset(own) < MAX_IMAGE_SIZE) return 0;
    group *whole = &state->groups.at[edge_offset(own) - MAX_IMAGE_SIZE];
    if (whole->is_placed) return 0;
    if (index > 0 && whole->members.is_shape != is_shape) return edge_reach(own);
    whole->offset = placement_take(state, &whole->members, placement_size(state, &whole->members));
    whole->is_placed = true;
    return 0;
}

static void place_afresh(placement *state) {
    const revision *change = state->change;
    const size_t count = change->next->graph.edges.count;
    size_t bulk = 0;
    for (size_t i = change->first; i < count; i++) bulk += place_in_zone(state, i, true);
    const size_t align = state->rules.bulk_align(bulk);
    if (bulk >= align) state->overflow += -state->overflow & (align - 1);
    for (size_t i = change->first ? change->first : 1; bulk > 0 && i < count; i++)
        place_in_zone(state, i, false);

    for (const group *each = state->groups.at; each < state->groups.at + state->groups.count;
         each++)
        placement_settle(state, &each->members, each->offset, false);
}

static void move_into_extent(const placement *state) {
    const graph *of = &state->change->next->graph;
    for (edge *each = of->edges.at + state->change->first; each < of->edges.at + of->edges.count;
         each++) {
        each->flags &= ~EDGE_TAKEN;
        if (edge_offset(each) >= MAX_IMAGE_SIZE)
            edge_set_offset(each, edge_offset(each) - MAX_IMAGE_SIZE + state->added.offset);
    }
}

um_status layout_place(placement *state) {
    revision *change = state->change;
    const graph *of = &change->next->graph;
    state->has_tool = memory_has_tool();
    state->align = sizeof(void *);
    TRY(ranges_of(of, change->first, FILLED_BY_ADDRESS, &change->ranges));
    if (change->ranges.count < of->edges.count - change->first)
        TRY(ranges_of(of, change->first, DEPENDENTS_BY_ADDRESS, &state->points));

    TRY(change->old ? anchor_ranges(state) : defer_all(state));
    if (change->old) TRY(reclaim(state));
    place_afresh(state);
    if (state->overflow < MAX_IMAGE_SIZE) TRY(points_place(state));
    if (state->overflow > 0) state->added = space_plan_extent(state->space, state->overflow);
    if (state->added.offset + state->added.size >= MAX_IMAGE_SIZE)
        return fail(UM_ERROR_MEMORY,
                    "the graph and its capacities take more than 512 GiB, which is "
                    "um's limit for one copy; check its lengths");
    move_into_extent(state);
    return UM_OK;
}
