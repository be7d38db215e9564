#include "pack/arrange.h"

#include "base/error.h"
#include "pack/format.h"

enum { LINE_ALIGN = 64, LARGE_SIZE = 4096, LARGE_ALIGN = 256 };

/* For each edge: 0, unless a walk came to a segment by it. Then it has these bits, and above them
 * the position of the segment's first range. */
typedef VECTOR(uint32_t) discovery_list;
enum {
    FOUND_STRUCTURED = 1 << 0,
    FOUND_PLAIN = 1 << 1,
    FOUND_ALONE = 1 << 2, /* it is one range, and all live */
    FOUND_BITS = 3
};

static um_status find_segments(const graph *found, const range_list *ranges,
                               discovery_list *discoveries) {
    TRY(VECTOR_ZEROS(*discoveries, found->edges.count));
    for (size_t first = 0; first < ranges->count;) {
        const segment next = segment_at(found, ranges, first);
        size_t earliest = ranges->at[first].edge;
        for (size_t i = first + 1; i < next.end; i++)
            if (ranges->at[i].edge < earliest) earliest = ranges->at[i].edge;
        const unsigned kind =
            segment_is_structured(found, ranges, &next) ? FOUND_STRUCTURED : FOUND_PLAIN;
        const bool is_alone = next.end == first + 1 && ranges->at[first].flags & RANGE_SIMPLE;
        discoveries->at[earliest] = (uint32_t)first << FOUND_BITS | is_alone * FOUND_ALONE | kind;
        first = next.end;
    }
    return UM_OK;
}

/* Arrays are often more aligned than their types say, for vector loads or for views into them. */
static size_t align_for_size(size_t size) {
    if (size >= LINE_ALIGN) return size < LARGE_SIZE ? LINE_ALIGN : LARGE_ALIGN;
    return (size_t)1 << (63 - __builtin_clzl(size | 1));
}

static inline part part_for(const segment *of, size_t position) {
    size_t align = of->is_node ? 1 : align_for_size(of->size);
    if (align < of->align) align = of->align;
    return (part){.memory = (char *)of->start, /* NOLINT(performance-no-int-to-ptr) */
                  .position = position,
                  .size = segment_extent(of),
                  .grid = (uint32_t)(align + ((of->start - of->skew) & (of->align - 1))),
                  .first = (uint32_t)of->first};
}

static um_status place_joined(graph *found, const range_list *ranges, size_t first, size_t position,
                              outline *made) {
    const segment whole = segment_join(found, ranges, first);
    const part placed = made->parts.at[made->parts.count] = part_for(&whole, position);
    for (const range *each = ranges->at + first; each < ranges->at + whole.end; each++) {
        edge *member = &found->edges.at[each->edge];
        const size_t lead = each->key - whole.start;
        edge_set_offset(member, position + lead);
        if ((part_phase(&placed) + lead) & (((size_t)1 << each->align_log) - 1) && member->room > 0)
            return graph_fail(found, each->edge, UM_ERROR_HOST_POINTER,
                              "is not aligned for %s within the memory that it touches; give it a "
                              "block of its own",
                              member->type->element->name);
    }
    return segment_add_spares(found, ranges, &whole, position, &made->spares);
}

static um_status place_segments(graph *found, const range_list *ranges,
                                const discovery_list *discoveries, unsigned kind, outline *made) {
    size_t position = made->parts.count ? outline_end(made) + 1 : 0;
    const uint32_t *by_edge = discoveries->at;
    for (size_t i = 0, count = discoveries->count; i < count; i++) {
        if (!(by_edge[i] & kind)) continue;
        const size_t first = by_edge[i] >> FOUND_BITS;
        part *next = &made->parts.at[made->parts.count];
        if (by_edge[i] & FOUND_ALONE) {
            const segment alone = segment_of_range(ranges, first);
            *next = part_for(&alone, position);
            edge_set_offset(&found->edges.at[i], position);
        } else {
            TRY(place_joined(found, ranges, first, position, made));
        }
        made->parts.count++;
        position += next->size + 1;
        if (position > MAX_POSITION)
            return fail(UM_ERROR_MEMORY, "the graph and its capacities take more than 512 GiB, "
                                         "which is um's limit for one image; check its lengths");
    }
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
    TRY(VECTOR_RESERVE(made->parts, ranges->count));
    discovery_list discoveries = {0};
    TRY(find_segments(found, ranges, &discoveries));
    um_status status = place_segments(found, ranges, &discoveries, FOUND_STRUCTURED, made);
    made->structured_count = made->parts.count;
    if (status == UM_OK) status = place_segments(found, ranges, &discoveries, FOUND_PLAIN, made);
    VECTOR_RELEASE(discoveries);
    TRY(status);
    made->root = edge_offset(found->edges.at);
    for (size_t i = 0; i < made->spares.count; i++) made->spare_size += made->spares.at[i].size;
    TRY(segments_place_views(found, ranges));
    return ranges->count < found->edges.count ? align_views(found, ranges, made) : UM_OK;
}
