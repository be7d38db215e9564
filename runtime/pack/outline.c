#include "pack/outline.h"

#include "base/error.h"
#include "graph/scan.h"

size_t outline_search(const outline *in, size_t position) {
    size_t low = 0;
    for (size_t count = in->parts.count; count > 1; count -= count / 2)
        if (in->parts.at[low + count / 2].position <= position) low += count / 2;
    return low;
}

void outline_release(outline *done) {
    VECTOR_RELEASE(done->parts);
    VECTOR_RELEASE(done->spares);
}

bool segment_is_structured(const graph *in, const range_list *ranges, const segment *of) {
    for (size_t i = of->first; i < of->end; i++) {
        const um_type *type = in->edges.at[ranges->at[i].edge].type;
        if (type->element->flags & UM_HAS_HOLES || type_has_sentinel(type)) return true;
    }
    return segment_extent(of) > of->size;
}

um_status segment_add_spares(const graph *in, const range_list *ranges, const segment *of,
                             size_t position, span_list *spares) {
    size_t covered = 0;
    for (const range *each = ranges->at + of->first; each < ranges->at + of->end; each++) {
        const size_t lead = each->key - of->start;
        const size_t live = range_live(in, each);
        if (live == 0) continue;
        if (lead > covered) VECTOR_PUSH(*spares, (span){position + covered, lead - covered});
        if (lead + live > covered) covered = lead + live;
    }
    if (of->size > covered) VECTOR_PUSH(*spares, (span){position + covered, of->size - covered});
    return UM_OK;
}
