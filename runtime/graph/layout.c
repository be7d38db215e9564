/* Gives each segment of a graph its offset in the image. */
#include "base/error.h"
#include "graph/plan.h"

enum { PREFETCH_DISTANCE = 24 };

typedef struct layout {
    plan *plan;
    const layout_rules *rules;
    range_list ranges;
    size_t cursor;
    bool packs_nodes, has_tool;
} layout;

static size_t round_up(size_t offset, size_t align) {
    return (offset + align - 1) & ~(align - 1);
}

/* An array may be more aligned than its type says, for vector loads or for views into it. So it
 * keeps the low bits of its address: the more of them, the larger it is. */
static size_t modulus_of(const segment *of) {
    const size_t kept = of->is_node ? 1 : of->size < 64 ? 16 : of->size < 4096 ? 64 : 256;
    return kept > of->align ? kept : of->align;
}

static size_t offset_from(size_t cursor, const segment *of) {
    return cursor + ((of->start - of->skew - cursor) & (modulus_of(of) - 1));
}

static bool is_aligned_at(size_t offset, const segment *of) {
    return ((of->start - of->skew - offset) & (of->align - 1)) == 0;
}

/* Without a gap, a pointer just past one segment would be a pointer to the next. */
static size_t gap_after(const layout *state, const segment *of) {
    if (!state->has_tool) return !(of->is_node && state->packs_nodes);
    const edge *last = &state->plan->graph.edges.at[state->ranges.at[of->end - 1].edge];
    return layout_tool_gap(last->type->element->size);
}

static void set_offsets(layout *state, const segment *of, size_t offset) {
    edge *edges = state->plan->graph.edges.at;
    for (size_t i = of->first; i < of->end; i++) {
        if (i + PREFETCH_DISTANCE < state->ranges.count)
            __builtin_prefetch(&edges[state->ranges.at[i + PREFETCH_DISTANCE].edge].target + 2, 1);
        const range *member = &state->ranges.at[i];
        edge_set_offset(&edges[member->edge], offset + (member->key - of->start));
    }
    if (modulus_of(of) > state->plan->align) state->plan->align = modulus_of(of);
}

static um_status advance_past(layout *state, const segment *of, size_t offset) {
    state->cursor = offset + of->reach + gap_after(state, of);
    if (state->cursor % UNPLACED_OFFSET >= offset % UNPLACED_OFFSET && of->reach < UNPLACED_OFFSET)
        return UM_OK;
    return fail(UM_ERROR_MEMORY, "the graph and its capacities take more than 512 GiB, which is "
                                 "um's limit for one copy; check its lengths");
}

static um_status put(layout *state, const segment *of, size_t offset) {
    TRY(advance_past(state, of, offset));
    set_offsets(state, of, offset);
    for (size_t i = of->first; i < of->end; i++) {
        const range *member = &state->ranges.at[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        TRY(plan_add_range(state->plan, member, (const char *)member->key,
                           offset + (member->key - of->start)));
    }
    state->plan->size = offset + of->reach + (state->has_tool ? gap_after(state, of) : 0);
    return UM_OK;
}

static bool fits_home(const layout_rules *rules, const segment *of, size_t offset) {
    return offset + of->reach < rules->home_size && of->align <= rules->home_align;
}

static um_status put_next(layout *state, const segment *of) {
    const layout_rules *rules = state->rules;
    size_t offset = offset_from(state->cursor, of);
    if (rules->home_size > 0 && !fits_home(rules, of, offset)) {
        const size_t annex = round_up(rules->home_size, WINDOW_SIZE);
        if (offset < annex) offset = offset_from(annex, of);
    }
    return put(state, of, offset);
}

static um_status put_root(layout *state, const segment *of) {
    const layout_rules *rules = state->rules;
    if (rules->home_size == 0) return put_next(state, of);
    const size_t lead = (uintptr_t)state->plan->graph.edges.at[0].target - of->start;
    const size_t offset = rules->root_offset - lead;
    if (lead <= rules->root_offset && fits_home(rules, of, offset) && is_aligned_at(offset, of))
        return put(state, of, offset);
    return graph_fail(&state->plan->graph, 0, UM_ERROR_STALE,
                      "would have to move, because it or the memory that it touches has grown; "
                      "delete this mirror, and make a new one");
}

static um_status put_all(layout *state) {
    const graph *found = &state->plan->graph;
    const range_list *ranges = &state->ranges;
    segment next = segment_at(found, ranges, 0);
    while (!next.has_root) next = segment_at(found, ranges, next.end);
    TRY(put_root(state, &next));

    size_t bulk_size = 0;
    size_t first_bulk = ranges->count;
    for (size_t i = 0; i < ranges->count; i = next.end) {
        next = segment_at(found, ranges, i);
        if (next.has_root) continue;
        if (next.is_shape) {
            TRY(put_next(state, &next));
        } else {
            bulk_size += next.size;
            if (i < first_bulk) first_bulk = i;
        }
    }
    if (bulk_size >= state->rules->bulk_align)
        state->cursor = round_up(state->cursor, state->rules->bulk_align);
    for (size_t i = first_bulk; i < ranges->count; i = next.end) {
        next = segment_at(found, ranges, i);
        if (!next.has_root && !next.is_shape) TRY(put_next(state, &next));
    }
    return UM_OK;
}

um_status plan_lay_out(plan *of, const layout_rules *rules) {
    const bool has_views = of->graph.root_link.element->flags & UM_REACHES_VIEW;
    layout state = {.plan = of,
                    .rules = rules,
                    .packs_nodes = rules->packs_nodes && !has_views,
                    .has_tool = memory_has_tool()};
    um_status status = ranges_of(&of->graph, RANGES_BY_ADDRESS, &state.ranges);
    if (status == UM_OK) status = put_all(&state);
    if (status == UM_OK) status = ranges_place_views(&of->graph, &state.ranges);
    VECTOR_RELEASE(state.ranges);
    return status == UM_OK ? plan_finish(of) : status;
}

static um_status put_over(layout *state, const graph *old, const range_list *before) {
    segment was = segment_at(old, before, 0);
    segment next;
    for (size_t i = 0; i < state->ranges.count; i = next.end) {
        next = segment_at(&state->plan->graph, &state->ranges, i);
        while (was.end < before->count && before->at[was.end].key <= next.start)
            was = segment_at(old, before, was.end);
        const size_t lead = next.start - was.start;
        size_t offset = edge_offset(&old->edges.at[before->at[was.first].edge]) + lead;
        if (lead > was.size || next.reach > was.reach - lead || !is_aligned_at(offset, &next)) {
            offset = offset_from(state->cursor, &next);
            TRY(advance_past(state, &next, offset));
        }
        set_offsets(state, &next, offset);
    }
    return UM_OK;
}

um_status plan_lay_over(plan *of, const graph *old, size_t *added) {
    layout state = {.plan = of, .cursor = UNPLACED_OFFSET, .has_tool = memory_has_tool()};
    range_list before = {0};
    um_status status = ranges_of(&of->graph, RANGES_BY_ADDRESS, &state.ranges);
    if (status == UM_OK) status = ranges_of(old, RANGES_BY_ADDRESS, &before);
    if (status == UM_OK) status = put_over(&state, old, &before);
    if (status == UM_OK) status = ranges_place_views(&of->graph, &state.ranges);
    VECTOR_RELEASE(before);
    VECTOR_RELEASE(state.ranges);
    *added = state.cursor - UNPLACED_OFFSET;
    return status;
}
