#include "image/layout.h"

#include "base/error.h"
#include "base/threads.h"
#include "image/anchor.h"
#include "image/pinned.h"
#include "image/points.h"

static size_t taken_by(const placement *state, const edge *of) {
    return edge_reach(of) + placement_gap(state, type_is_single(of->type), of->type->element->size);
}

static um_status list_taken(const placement *state, range_list *taken) {
    const table *old = state->change->old;
    TRY(VECTOR_RESERVE(*taken, state->reused.count + state->change->first));
    for (size_t i = 0; i < state->change->first; i++) {
        const edge *each = table_edge(old, i);
        if (each->type && edge_has_range(each) && revision_keeps(state->change, i))
            taken->at[taken->count++] =
                (range){.key = edge_offset(each), .length = taken_by(state, each)};
    }
    for (size_t i = 0; i < state->reused.count; i++)
        taken->at[taken->count++] = state->reused.at[i];
    return UM_OK;
}

static um_status sweep(const placement *state, range_list *linked) {
    range_list taken = {0};
    um_status status = list_taken(state, &taken);
    if (status == UM_OK) status = space_sweep(state->space, &taken, linked);
    VECTOR_RELEASE(taken);
    return status;
}

um_status layout_sweep(table *of, space *in, layout_rules rules, range_list *linked) {
    revision none = {.old = of, .next = of, .first = of->graph.edges.count};
    return sweep(
        &(placement){.change = &none, .space = in, .rules = rules, .has_tool = memory_has_tool()},
        linked);
}

static um_status reclaim(placement *state) {
    const revision *change = state->change;
    size_t freed = 0;
    for (size_t i = 0; i < change->gone.count; i++) {
        const edge *gone = table_edge(change->old, change->gone.at[i]);
        if (edge_has_range(gone) && !(gone->flags & EDGE_INSIDE)) freed += taken_by(state, gone);
    }
    for (size_t i = 0; i < state->reused.count; i++)
        freed -= state->reused.at[i].length < freed ? state->reused.at[i].length : freed;
    state->space->freed += freed;
    state->has_swept =
        !state->rules.is_part && (change->next != change->old || space_wants_sweep(state->space));
    return state->has_swept ? sweep(state, &(range_list){0}) : UM_OK;
}

static um_status defer_all(placement *state) {
    const graph *of = &state->change->next->graph;
    const range_list *list = &state->change->ranges;
    const bool joins = state->rules.joins_pinned && !state->has_tool && pinned_are_many(of, list);
    if (!state->has_tool && !joins && !ranges_touch(of, list, RANGE_STARTS_BLOCK)) return UM_OK;
    for (size_t i = 0, tried = joins ? 0 : SIZE_MAX; i < list->count;) {
        segment next = segment_at(of, list, i);
        if (i >= tried) tried = pinned_widen(of, list, &next);
        if (next.end > i + 1 || state->has_tool) TRY(placement_defer(state, &next));
        i = next.end;
    }
    return UM_OK;
}

enum { ZONE_SHAPE, ZONE_BULK, ZONES };

/* Threads line up the ranges that are in no group, a slice of the edges each. */
typedef struct zoning {
    placement *state;
    slicing slices;
    lineup lineups[MAX_SLICES][ZONES]; /* once all are measured, the origin is the true one */
} zoning;

static inline bool is_alone(const edge *of, size_t index) {
    return edge_has_range(of) && of->room > 0 && !(of->flags & EDGE_TAKEN) && index > 0;
}

static um_status line_up_slice(void *shared, size_t slice) {
    zoning *job = shared;
    placement *state = job->state;
    const size_t first = state->change->first;
    edge *edges = state->change->next->graph.edges.at;
    lineup shape = job->lineups[slice][ZONE_SHAPE], bulk = job->lineups[slice][ZONE_BULK];
    /* Rows keep the distance that an allocator's headers give them, to make solid windows. */
    const size_t longest_gap = state->rules.is_dense || state->change->old ? 0 : LONGEST_HEADER;
    uintptr_t last_end = 0; /* on the host, with its gap */
    for (size_t i = first + slice_start(job->slices, slice),
                end = first + slice_start(job->slices, slice + 1);
         i < end; i++) {
        edge *each = &edges[i];
        edge_fetch_ahead(each);
        if (!is_alone(each, i)) continue;
        const segment alone = segment_of_edge(each, i);
        const size_t size =
            alone.reach + placement_gap(state, alone.is_single, each->type->element->size);
        if (alone.is_shape) {
            edge_set_offset(each, placement_take(state, &shape, &alone, size));
            continue;
        }
        if (alone.start - last_end < longest_gap) bulk.size += alone.start - last_end;
        last_end = alone.start + size;
        edge_set_offset(each, placement_take(state, &bulk, &alone, size));
    }
    job->lineups[slice][ZONE_SHAPE] = shape;
    job->lineups[slice][ZONE_BULK] = bulk;
    return UM_OK;
}

static um_status shift_slice(void *shared, size_t slice) {
    const zoning *job = shared;
    const size_t first = job->state->change->first;
    edge *edges = job->state->change->next->graph.edges.at;
    const size_t shape = job->lineups[slice][ZONE_SHAPE].origin,
                 bulk = job->lineups[slice][ZONE_BULK].origin;
    if (job->lineups[slice][ZONE_SHAPE].size + job->lineups[slice][ZONE_BULK].size == 0)
        return UM_OK;
    for (size_t i = first + slice_start(job->slices, slice),
                end = first + slice_start(job->slices, slice + 1);
         i < end; i++) {
        edge *each = &edges[i];
        edge_fetch_ahead(each);
        if (is_alone(each, i) && edge_offset(each) >= MAX_IMAGE_SIZE)
            edge_set_offset(each, edge_offset(each) - MAX_IMAGE_SIZE +
                                      (type_leads_to_shape(each->type) ? shape : bulk));
    }
    return UM_OK;
}

static void place_group(placement *state, const segment *of) {
    placement_settle(state, of,
                     placement_take(state, &state->overflow, of, placement_size(state, of)));
}

static void append_zone(zoning *job, size_t zone) {
    placement *state = job->state;
    lineup *all = &state->overflow;
    for (size_t i = 0; i < job->slices.count; i++) {
        lineup *part = &job->lineups[i][zone];
        all->size += -all->size & (part->align - 1);
        part->origin = all->origin + all->size;
        all->size += part->size;
        if (part->align > all->align) all->align = part->align;
    }
    for (size_t i = 0; i < state->groups.count; i++) {
        const segment *each = &state->groups.at[i];
        if (!each->has_root && each->is_shape == (zone == ZONE_SHAPE)) place_group(state, each);
    }
}

static void place_afresh(placement *state) {
    const revision *change = state->change;
    zoning job = {.state = state,
                  .slices = threads_slice(change->next->graph.edges.count - change->first)};
    if (state->space->filled_bins) job.slices.count = 1;
    for (size_t i = 0; i < job.slices.count * ZONES; i++)
        job.lineups[i / ZONES][i % ZONES] = (lineup){.origin = MAX_IMAGE_SIZE, .align = 1};
    threads_run_slices(line_up_slice, &job, job.slices);

    edge *root = table_edge(change->next, 0);
    if (!change->old && !(root->flags & EDGE_TAKEN)) {
        const segment alone = segment_of_edge(root, 0);
        edge_set_offset(
            root, placement_take(state, &state->overflow, &alone, placement_size(state, &alone)));
    }
    size_t bulk = 0;
    for (size_t i = 0; i < job.slices.count; i++) bulk += job.lineups[i][ZONE_BULK].size;
    for (size_t i = 0; i < state->groups.count; i++) {
        const segment *each = &state->groups.at[i];
        if (each->has_root) place_group(state, each);
        if (!each->has_root && !each->is_shape) bulk += each->reach;
    }
    append_zone(&job, ZONE_SHAPE);
    const size_t align = state->rules.bulk_align(bulk);
    if (bulk >= align) state->overflow.size += -state->overflow.size & (align - 1);
    append_zone(&job, ZONE_BULK);
    threads_run_slices(shift_slice, &job, job.slices);
}

typedef struct moving {
    edge *edges;
    size_t origin;
    slicing slices;
} moving;

static um_status move_slice(void *shared, size_t slice) {
    const moving job = *(const moving *)shared;
    const edge *end = job.edges + slice_start(job.slices, slice + 1);
    for (edge *each = job.edges + slice_start(job.slices, slice); each < end; each++) {
        edge_fetch_ahead(each);
        each->flags &= ~EDGE_TAKEN;
        if (edge_offset(each) >= MAX_IMAGE_SIZE)
            edge_set_offset(each, edge_offset(each) - MAX_IMAGE_SIZE + job.origin);
    }
    return UM_OK;
}

static void move_into_extent(const placement *state) {
    const revision *change = state->change;
    moving job = {table_edge(change->next, change->first), state->added.offset,
                  threads_slice(change->next->graph.edges.count - change->first)};
    threads_run_slices(move_slice, &job, job.slices);
}

um_status layout_place(placement *state) {
    revision *change = state->change;
    const graph *of = &change->next->graph;
    state->has_tool = memory_has_tool();
    state->overflow = (lineup){.origin = change->old ? MAX_IMAGE_SIZE : 0, .align = sizeof(void *)};
    TRY(ranges_of(of, change->first, FILLED_BY_ADDRESS, &change->ranges));
    if (change->ranges.count < of->edges.count - change->first)
        TRY(ranges_of(of, change->first, DEPENDENTS_BY_ADDRESS, &state->points));

    TRY(change->old ? anchor_ranges(state) : defer_all(state));
    if (change->old) TRY(reclaim(state));
    place_afresh(state);
    const size_t *used = &state->overflow.size;
    if (*used < MAX_IMAGE_SIZE) TRY(points_place(state));
    if (*used > 0) state->added = space_plan_extent(state->space, *used);
    if (state->added.offset + state->added.size >= MAX_IMAGE_SIZE)
        return fail(UM_ERROR_MEMORY,
                    "the graph and its capacities take more than 512 GiB, which is "
                    "um's limit for one copy; check its lengths");
    if (change->old || state->groups.count > 0) move_into_extent(state);
    return UM_OK;
}
