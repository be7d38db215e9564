#include "pack/outline.h"

size_t outline_search(const outline *in, size_t position) {
    size_t low = 0;
    for (size_t count = in->parts.count; count > 1; count -= count / 2)
        if (in->parts.at[low + count / 2].position <= position) low += count / 2;
    return low;
}

/* How many stretches of spare room start before the position. */
static size_t spares_before(const outline *in, size_t position) {
    size_t low = 0;
    for (size_t high = in->spares.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (in->spares.at[middle].position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t outline_stored_before(const outline *of, size_t index) {
    if (index == of->parts.count) return outline_stored_size(of);
    const size_t position = of->parts.at[index].position;
    return position - index - spares_size(&of->spares, spares_before(of, position));
}

stored_cursor outline_seek(const outline *in, size_t offset) {
    stored_cursor at = {0};
    for (size_t count = in->parts.count; count > 1; count -= count / 2)
        if (outline_stored_before(in, at.part + count / 2) <= offset) at.part += count / 2;
    at.spare = spares_before(in, in->parts.at[at.part].position);
    for (size_t high = spares_before(in, part_end(&in->parts.at[at.part])); at.spare < high;) {
        const size_t middle = at.spare + (high - at.spare) / 2;
        if (in->spares.at[middle].position - at.part - spares_size(&in->spares, middle) <= offset)
            at.spare = middle + 1;
        else
            high = middle;
    }
    at.position = offset + at.part + spares_size(&in->spares, at.spare);
    return at;
}

void outline_release(outline *done) {
    VECTOR_RELEASE(done->parts);
    VECTOR_RELEASE(done->spares);
}

static um_status join_views(graph *of, const range_list *ranges, const range_list *views) {
    segment around = segment_at(of, ranges, 0);
    for (const range *each = views->at; each < views->at + views->count; each++) {
        while (around.end < ranges->count && ranges->at[around.end].key <= each->key)
            around = segment_at(of, ranges, around.end);
        edge *view = &of->edges.at[each->edge];
        if (edge_has_range(view)) continue;
        const size_t lead = (uintptr_t)view->target - around.start;
        if (each->key - around.start > around.size || lead > around.size)
            return ranges_refuse_view(of, each->edge);
        edge_set_offset(view, edge_offset(&of->edges.at[ranges->at[around.first].edge]) + lead);
    }
    return UM_OK;
}

um_status segments_place_views(graph *of, const range_list *by_address) {
    if (by_address->count == of->edges.count) return UM_OK;
    range_list views = {0};
    um_status status = ranges_of(of, 0, DEPENDENTS_BY_ADDRESS, &views);
    if (status == UM_OK && views.count > 0) status = join_views(of, by_address, &views);
    VECTOR_RELEASE(views);
    return status;
}
