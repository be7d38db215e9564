/* Gives each segment of a graph its offset in the image.
 *
 * The sorted ranges are cut into slices between segments. Each slice has a stretch of the image in
 * each zone, which one pass measures and the next fills. */
#include "base/error.h"
#include "base/threads.h"
#include "image/index.h"

enum { PREFETCH_DISTANCE = 24, TOOL_GAP = 32, MAX_TOOL_GAP = 4096 };
enum { VECTOR_SIZE = 16, LARGE_ARRAY = 4096 };

typedef enum zone { ZONE_ROOT, ZONE_SHAPE, ZONE_BULK, ZONES } zone;

typedef struct stretch_of_image {
    size_t offset, align;
    size_t type_align; /* what it needs, where align is only what it would like */
} stretch_of_image;

typedef struct layout {
    plan *plan;
    const layout_rules *rules;
    range_list ranges;
    bool is_dense, has_tool;
    slicing slices;
    size_t starts[MAX_SLICES + 1];
    uintptr_t farthest[MAX_SLICES]; /* the last end among an even slice's ranges */
    segment root;
    stretch_of_image *stretches; /* by zone, then by slice */
    index_writer *writers;       /* the same */
} layout;

static size_t round_up(size_t offset, size_t align) {
    return (offset + align - 1) & ~(align - 1);
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

/* An array may be more aligned than its type says, for vector loads or for views into it. So it
 * keeps the low bits of its address: the more of them, the larger it is. */
static inline size_t modulus_of(const segment *of) {
    return larger(of->align, of->is_node              ? 1
                             : of->size < 64          ? VECTOR_SIZE
                             : of->size < LARGE_ARRAY ? 64
                                                      : 256);
}

static inline size_t offset_from(size_t cursor, const segment *of) {
    return cursor + ((of->start - of->skew - cursor) & (modulus_of(of) - 1));
}

/* Rows that all start at multiples of 16 bytes meet in the same cache banks, which costs a kernel
 * with a thread for each row a third of its time. So in a dense image, a row keeps only the
 * alignment that its size is a multiple of, and one that vector loads cannot cover starts as far
 * off such a multiple as it is long. */
static inline size_t offset_after(const layout *state, size_t cursor, const segment *of) {
    if (!state->is_dense || of->is_node || of->has_root || of->size >= LARGE_ARRAY ||
        of->size != of->reach || of->end - of->first > 1)
        return offset_from(cursor, of);
    const size_t divisor = of->size & -of->size;
    if (divisor < VECTOR_SIZE) return cursor + ((of->size - cursor) & (VECTOR_SIZE - 1));
    const size_t modulus = divisor < modulus_of(of) ? divisor : modulus_of(of);
    return cursor + ((of->start - of->skew - cursor) & (modulus - 1));
}

static bool is_aligned_at(size_t offset, const segment *of) {
    return ((of->start - of->skew - offset) & (of->align - 1)) == 0;
}

/* Without a gap, a pointer just past one segment would be a pointer to the next. A memory tool
 * needs room for an overrun by one element. */
static inline size_t size_with_gap(const layout *state, const segment *of) {
    if (!state->has_tool) return of->reach + !(of->is_node && state->is_dense);
    const edge *last = &state->plan->graph.edges.at[state->ranges.at[of->end - 1].edge];
    const size_t size = last->type->element->size;
    return of->reach + TOOL_GAP + (size < MAX_TOOL_GAP ? size : MAX_TOOL_GAP);
}

static inline void set_offsets(const layout *state, const segment *of, size_t offset) {
    edge *edges = state->plan->graph.edges.at;
    for (size_t i = of->first; i < of->end; i++) {
        if (i + PREFETCH_DISTANCE < state->ranges.count)
            __builtin_prefetch(&edges[state->ranges.at[i + PREFETCH_DISTANCE].edge].type + 2, 1);
        const range *member = &state->ranges.at[i];
        edge_set_offset(&edges[member->edge], offset + (member->key - of->start));
    }
}

static um_status refuse_size(void) {
    return fail(UM_ERROR_MEMORY, "the graph and its capacities take more than 512 GiB, which is "
                                 "um's limit for one copy; check its lengths");
}

static uintptr_t end_of(const layout *state, size_t position) {
    const range *of = &state->ranges.at[position];
    return of->key + range_room(&state->plan->graph, of);
}

static um_status find_farthest(void *shared, size_t slice) {
    layout *state = shared;
    const size_t end = slice_start(state->slices, slice + 1);
    uintptr_t farthest = 0;
    for (size_t i = slice_start(state->slices, slice); i < end; i++)
        farthest = larger(farthest, end_of(state, i));
    state->farthest[slice] = farthest;
    return UM_OK;
}

/* Moves each even cut on to where a segment starts. */
static void cut_between_segments(layout *state) {
    if (state->slices.count > 1) threads_run_slices(find_farthest, state, state->slices);
    const range_list *ranges = &state->ranges;
    uintptr_t farthest = 0;
    size_t at = 0;
    for (size_t slice = 1; slice < state->slices.count; slice++) {
        farthest = larger(farthest, state->farthest[slice - 1]);
        at = larger(at, slice_start(state->slices, slice));
        for (; at < ranges->count && !ranges_part_at(ranges, at, farthest); at++)
            farthest = larger(farthest, end_of(state, at));
        state->starts[slice] = at;
    }
    state->starts[state->slices.count] = ranges->count;
}

static inline zone zone_of(const segment *of) {
    return of->has_root ? ZONE_ROOT : of->is_shape ? ZONE_SHAPE : ZONE_BULK;
}

static um_status measure_slice(void *shared, size_t slice) {
    layout *state = shared;
    stretch_of_image stretches[ZONES] = {{0, 1, 1}, {0, 1, 1}, {0, 1, 1}};
    index_writer writers[ZONES] = {{0}};
    for (size_t i = state->starts[slice]; i < state->starts[slice + 1];) {
        const segment next = segment_at(&state->plan->graph, &state->ranges, i);
        const zone in = zone_of(&next);
        if (in == ZONE_ROOT) state->root = next;
        writers[in].size =
            offset_after(state, writers[in].size, &next) + size_with_gap(state, &next);
        stretches[in].align = larger(stretches[in].align, modulus_of(&next));
        stretches[in].type_align = larger(stretches[in].type_align, next.align);
        for (; i < next.end; i++) index_expect(&writers[in], &state->ranges.at[i]);
    }
    for (size_t in = 0; in < ZONES; in++) {
        state->stretches[in * state->slices.count + slice] = stretches[in];
        state->writers[in * state->slices.count + slice] = writers[in];
    }
    return UM_OK;
}

/* Gives the offset of the root's segment. */
static um_status place_root(const layout *state, size_t *offset) {
    const layout_rules *rules = state->rules;
    const segment *root = &state->root;
    *offset = offset_from(0, root);
    if (rules->home_size == 0) return UM_OK;
    const size_t lead = (uintptr_t)state->plan->graph.edges.at[0].target - root->start;
    *offset = rules->root_offset - lead;
    if (lead <= rules->root_offset && *offset + size_with_gap(state, root) < rules->home_size &&
        root->align <= rules->home_align && is_aligned_at(*offset, root))
        return UM_OK;
    return graph_fail(&state->plan->graph, 0, UM_ERROR_STALE,
                      "would have to move, because it or the memory that it touches has grown; "
                      "delete this mirror, and make a new one");
}

static size_t place_stretch(const layout_rules *rules, const stretch_of_image *of, size_t size,
                            size_t cursor) {
    const size_t offset = round_up(cursor, of->align);
    if (offset + size < rules->home_size && of->type_align <= rules->home_align) return offset;
    return larger(offset, round_up(rules->home_size, WINDOW_SIZE));
}

static um_status place_stretches(layout *state, size_t *end) {
    const size_t slices = state->slices.count;
    size_t root_offset = 0;
    TRY(place_root(state, &root_offset));
    size_t cursor = root_offset + size_with_gap(state, &state->root);
    size_t bulk_size = 0;
    for (size_t i = ZONE_BULK * slices; i < ZONES * slices; i++)
        bulk_size += state->writers[i].size;

    for (size_t i = 0; i < ZONES * slices; i++) {
        stretch_of_image *next = &state->stretches[i];
        state->plan->align = larger(state->plan->align, next->align);
        if (i == ZONE_BULK * slices && bulk_size >= state->rules->bulk_align)
            cursor = round_up(cursor, state->rules->bulk_align);
        if (i < ZONE_SHAPE * slices) {
            next->offset = root_offset;
        } else if (state->writers[i].size > 0) {
            next->offset = place_stretch(state->rules, next, state->writers[i].size, cursor);
            cursor = next->offset + state->writers[i].size;
        }
        if (cursor >= UNPLACED_OFFSET) return refuse_size();
    }
    *end = cursor;
    return UM_OK;
}

static um_status fill_slice(void *shared, size_t slice) {
    const layout *state = shared;
    size_t cursors[ZONES];
    index_writer writers[ZONES];
    for (size_t in = 0; in < ZONES; in++) {
        cursors[in] = state->stretches[in * state->slices.count + slice].offset;
        writers[in] = state->writers[in * state->slices.count + slice];
    }
    for (size_t i = state->starts[slice]; i < state->starts[slice + 1];) {
        const segment next = segment_at(&state->plan->graph, &state->ranges, i);
        const zone in = zone_of(&next);
        const size_t offset =
            in == ZONE_ROOT ? cursors[in] : offset_after(state, cursors[in], &next);
        cursors[in] = offset + size_with_gap(state, &next);
        for (; i < next.end; i++) {
            const range *member = &state->ranges.at[i];
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            index_add(state->plan, &writers[in], member, (const char *)member->key,
                      offset + (member->key - next.start));
        }
        set_offsets(state, &next, offset);
    }
    for (size_t in = 0; in < ZONES; in++)
        state->writers[in * state->slices.count + slice] = writers[in];
    return UM_OK;
}

static um_status lay_out(layout *state) {
    stretch_of_image stretches[ZONES * MAX_SLICES];
    index_writer writers[ZONES * MAX_SLICES];
    state->stretches = stretches;
    state->writers = writers;
    state->slices = threads_slice(state->ranges.count);
    cut_between_segments(state);
    threads_run_slices(measure_slice, state, state->slices);
    size_t end = 0;
    TRY(place_stretches(state, &end));
    TRY(index_open(state->plan, writers, ZONES * state->slices.count, end));
    threads_run_slices(fill_slice, state, state->slices);
    TRY(ranges_place_views(&state->plan->graph, &state->ranges));
    return index_close(state->plan, writers, ZONES * state->slices.count);
}

um_status plan_lay_out(plan *of, const layout_rules *rules) {
    const bool has_views = of->graph.root_link.element->flags & UM_REACHES_VIEW;
    layout state = {.plan = of,
                    .rules = rules,
                    .is_dense = rules->is_dense && !has_views,
                    .has_tool = memory_has_tool()};
    um_status status = ranges_of(&of->graph, RANGES_BY_ADDRESS, &state.ranges);
    if (status == UM_OK) status = lay_out(&state);
    VECTOR_RELEASE(state.ranges);
    return status;
}

static um_status lay_over(layout *state, const graph *old, const range_list *before,
                          size_t *added) {
    segment was = segment_at(old, before, 0);
    segment next;
    for (size_t i = 0; i < state->ranges.count; i = next.end) {
        next = segment_at(&state->plan->graph, &state->ranges, i);
        while (was.end < before->count && before->at[was.end].key <= next.start)
            was = segment_at(old, before, was.end);
        const size_t lead = next.start - was.start;
        size_t offset = edge_offset(&old->edges.at[before->at[was.first].edge]) + lead;
        if (lead > was.size || next.reach > was.reach - lead || !is_aligned_at(offset, &next)) {
            offset = offset_from(UNPLACED_OFFSET + *added, &next);
            *added = offset + size_with_gap(state, &next) - UNPLACED_OFFSET;
            if (*added >= UNPLACED_OFFSET) return refuse_size();
        }
        set_offsets(state, &next, offset);
        state->plan->align = larger(state->plan->align, modulus_of(&next));
    }
    return ranges_place_views(&state->plan->graph, &state->ranges);
}

um_status plan_lay_over(plan *of, const graph *old, size_t *added) {
    layout state = {.plan = of, .has_tool = memory_has_tool()};
    range_list before = {0};
    *added = 0;
    um_status status = ranges_of(&of->graph, RANGES_BY_ADDRESS, &state.ranges);
    if (status == UM_OK) status = ranges_of(old, RANGES_BY_ADDRESS, &before);
    if (status == UM_OK) status = lay_over(&state, old, &before, added);
    VECTOR_RELEASE(before);
    VECTOR_RELEASE(state.ranges);
    return status;
}
