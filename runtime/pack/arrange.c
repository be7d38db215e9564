#include "pack/arrange.h"

#include "base/error.h"
#include "base/threads.h"
#include "pack/format.h"

enum { LINE_ALIGN = 64, LARGE_SIZE = 4096, LARGE_ALIGN = 256 };

/* For each edge: 0, unless a walk came to a segment by it. Then it has some of these bits, and
 * above them the index of the segment's first range. */
enum {
    FOUND_ALONE = 1 << 0, /* it is one range, and all live */
    FOUND_JOINED = 1 << 1,
    FOUND_STRUCTURED = 1 << 2,
    FOUND_BITS = 3
};

/* Of some parts in a row, and of the positions that they take. */
typedef struct tally {
    size_t count, size;
} tally;

/* Threads take a slice of the edges each. */
typedef struct arranging {
    graph *found;
    const range_list *ranges;
    outline *made;
    VECTOR(uint32_t) discoveries;
    bool has_joined;
    slicing slices;
    /* What each slice has; and once all are measured, what comes before it. */
    tally structured[MAX_SLICES], plain[MAX_SLICES];
} arranging;

static void find_segments(arranging *job) {
    const range_list ranges = *job->ranges;
    uint32_t *by_edge = job->discoveries.at;
    for (size_t first = 0, end; first < ranges.count; first = end) {
        const bool is_joined = !range_is_alone(&ranges, first);
        end = is_joined ? segment_join(job->found, job->ranges, first).end : first + 1;
        size_t earliest = ranges.at[first].edge;
        for (size_t i = first + 1; i < end; i++)
            if (ranges.at[i].edge < earliest) earliest = ranges.at[i].edge;
        by_edge[earliest] =
            (uint32_t)first << FOUND_BITS | (is_joined ? FOUND_JOINED : FOUND_ALONE);
        if (is_joined) job->has_joined = true;
    }
}

static um_status measure_slice(void *shared, size_t slice) {
    arranging *job = shared;
    const edge *edges = job->found->edges.at;
    uint32_t *by_edge = job->discoveries.at;
    tally all = {0}, structured = {0};
    for (size_t i = slice_start(job->slices, slice), end = slice_start(job->slices, slice + 1);
         i < end; i++) {
        edge_fetch_ahead(&edges[i]);
        if (!by_edge[i]) continue;
        const segment alone = segment_of_edge(&edges[i], i);
        size_t size = segment_extent(&alone);
        bool is_structured = link_is_structured(edges[i].type) || size > alone.size;
        if (by_edge[i] & FOUND_JOINED) {
            const segment whole = segment_join(job->found, job->ranges, by_edge[i] >> FOUND_BITS);
            size = segment_extent(&whole);
            is_structured = segment_is_structured(job->found, job->ranges, &whole);
        }
        all = (tally){all.count + 1, all.size + size + 1};
        if (!is_structured) continue;
        by_edge[i] |= FOUND_STRUCTURED;
        structured = (tally){structured.count + 1, structured.size + size + 1};
    }
    job->structured[slice] = structured;
    job->plain[slice] = (tally){all.count - structured.count, all.size - structured.size};
    return UM_OK;
}

/* Turns each into the sum of those before it, from `sum` on. Returns the sum of all. */
static tally accumulate(tally *each, size_t count, tally sum) {
    for (size_t i = 0; i < count; i++) {
        const tally own = each[i];
        each[i] = sum;
        sum = (tally){sum.count + own.count, sum.size + own.size};
    }
    return sum;
}

/* Arrays are often more aligned than their types say, for vector loads or for views into them. */
static inline size_t align_for_size(size_t size) {
    const size_t bound = size < LINE_ALIGN ? size | 1 : LINE_ALIGN;
    return size < LARGE_SIZE ? (size_t)1 << (63 - __builtin_clzl(bound)) : LARGE_ALIGN;
}

/* Field by field, since GCC builds a whole part on the stack and stalls on copying it. */
static inline void fill_part(part *made, segment of) {
    size_t align = of.is_node ? 1 : align_for_size(of.size);
    if (align < of.align) align = of.align;
    made->memory = (char *)of.start; /* NOLINT(performance-no-int-to-ptr) */
    made->size = segment_extent(&of);
    made->grid = (uint32_t)(align + ((of.start - of.skew) & (of.align - 1)));
}

static um_status place_slice(void *shared, size_t slice) {
    const arranging *job = shared;
    edge *edges = job->found->edges.at;
    part *parts = job->made->parts.at;
    const uint32_t *by_edge = job->discoveries.at;
    tally structured = job->structured[slice], plain = job->plain[slice];
    for (size_t i = slice_start(job->slices, slice), end = slice_start(job->slices, slice + 1);
         i < end; i++) {
        edge_fetch_ahead(&edges[i]);
        const uint32_t discovery = by_edge[i];
        if (!discovery) continue;
        const size_t first = discovery >> FOUND_BITS;
        const tally at = discovery & FOUND_STRUCTURED ? structured : plain;
        part *next = &parts[at.count];
        if (discovery & FOUND_ALONE) {
            fill_part(next, segment_of_edge(&edges[i], i));
            edge_set_offset(&edges[i], at.size);
        } else {
            fill_part(next, segment_join(job->found, job->ranges, first));
        }
        next->position = at.size;
        next->first = (uint32_t)first;
        const tally after = {at.count + 1, at.size + next->size + 1};
        if (discovery & FOUND_STRUCTURED)
            structured = after;
        else
            plain = after;
    }
    return UM_OK;
}

static um_status place_members(graph *found, const range_list *ranges, const part *placed,
                               spare_list *spares) {
    const segment whole = segment_join(found, ranges, placed->first);
    for (const range *each = ranges->at + whole.first; each < ranges->at + whole.end; each++) {
        edge *member = &found->edges.at[each->edge];
        const size_t lead = each->key - whole.start;
        edge_set_offset(member, placed->position + lead);
        if ((part_phase(placed) + lead) & (((size_t)1 << each->align_log) - 1) && member->room > 0)
            return graph_fail(found, each->edge, UM_ERROR_HOST_POINTER,
                              "is not aligned for %s within the memory that it touches; give it a "
                              "block of its own",
                              member->type->element->name);
    }
    return segment_add_spares(found, ranges, &whole, placed->position, spares);
}

static um_status place_segments(arranging *job) {
    outline *made = job->made;
    TRY(VECTOR_ZEROS(job->discoveries, job->found->edges.count));
    find_segments(job);
    threads_run_slices(measure_slice, job, job->slices);
    const tally structured = accumulate(job->structured, job->slices.count, (tally){0});
    const tally all = accumulate(job->plain, job->slices.count, structured);
    if (all.size > MAX_POSITION)
        return fail(UM_ERROR_MEMORY, "the graph and its capacities take more than 512 GiB, which "
                                     "is um's limit for one image; check its lengths");
    TRY(VECTOR_RESERVE(made->parts, all.count));
    made->parts.count = all.count;
    made->structured_count = structured.count;
    threads_run_slices(place_slice, job, job->slices);
    for (const part *each = made->parts.at; job->has_joined && each < VECTOR_END(made->parts);
         each++)
        if (!range_is_alone(job->ranges, each->first))
            TRY(place_members(job->found, job->ranges, each, &made->spares));
    return UM_OK;
}

/* Shifts parts so that views with stricter types than their ranges are aligned too. The first view
 * of the strictest type decides; one that would unsettle what is aligned already has no say. */
static um_status align_views(const graph *found, const range_list *ranges, outline *made) {
    VECTOR(uint32_t) settled = {0}; /* for each part, the alignment that must hold; 0 if unknown */
    size_t index = 0;
    for (const edge *view = found->edges.at; view < found->edges.at + found->edges.count; view++) {
        if (view->type->kind != UM_KIND_VIEW || !view->type->element) continue;
        if (settled.count == 0) TRY(VECTOR_ZEROS(settled, made->parts.count));
        index = outline_find(made, edge_offset(view), index);
        part *around = &made->parts.at[index];
        uint32_t *kept = &settled.at[index];
        if (!*kept) *kept = (uint32_t)segment_at(found, ranges, around->first).align;
        const size_t lead = edge_offset(view) - around->position;
        const size_t wanted = view->type->element->align;
        if (wanted <= *kept || wanted > around->size || lead == around->size ||
            (part_phase(around) + lead) & (*kept - 1))
            continue;
        const size_t align = part_align(around) > wanted ? part_align(around) : wanted;
        around->grid = (uint32_t)(align + (-lead & (wanted - 1)));
        *kept = (uint32_t)wanted;
    }
    VECTOR_RELEASE(settled);
    return UM_OK;
}

um_status arrange_graph(graph *found, const range_list *ranges, outline *made) {
    arranging job = {.found = found,
                     .ranges = ranges,
                     .made = made,
                     .slices = threads_slice(found->edges.count)};
    const um_status status = place_segments(&job);
    VECTOR_RELEASE(job.discoveries);
    TRY(status);
    made->root = edge_offset(found->edges.at);
    TRY(segments_place_views(found, ranges));
    return ranges->count < found->edges.count ? align_views(found, ranges, made) : UM_OK;
}
