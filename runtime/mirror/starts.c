#include "mirror/starts.h"

#include "mirror/host_blocks.h"
#include "objects/links.h"

uintptr_t starts_of_shifted(const mirror *of, const graph *in, size_t index) {
    const edge *own = &in->edges.at[index];
    if (!own->type || graph_lead(in, index) >= 0 || own->flags & EDGE_UNPLACED) return 0;
    return (uintptr_t)shift_pointer(space_address(&of->space, edge_offset(own)),
                                    graph_lead(in, index));
}

static um_status refuse_inside(const table *in, size_t index) {
    if (edge_is_retired(table_edge(in, index)))
        return fail(UM_ERROR_ARGUMENT, "the pointer leads inside a block; give its start");
    return graph_fail(
        &in->graph, index, UM_ERROR_ARGUMENT,
        "leads to a block that the pointer lies inside of; give the start of a block");
}

um_status starts_refuse_rival(const table *in, size_t index) {
    return graph_fail(&in->graph, index, UM_ERROR_UNSUPPORTED,
                      "has UM_FIRST, and on the device the same value as a pointer to another "
                      "block, so it is not clear which a kernel has deleted; push to undo its "
                      "work, and free that block on the host");
}

size_t starts_find_empty(const table *in, const char *host, size_t offset) {
    size_t found = NO_EDGE;
    search around = {0};
    search_for(&around, &in->by_host, (uintptr_t)host, 0, FIND_DEPENDENTS);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (own->room > 0 || !edge_has_range(own) || edge_offset(own) != offset ||
            !link_owns(own->type))
            continue;
        if (found != NO_EDGE) return NO_EDGE;
        found = i;
    }
    return found;
}

/* The longest range that starts at the offset, or one that it lies inside of; or NO_EDGE. */
static size_t find_range(const table *in, size_t offset) {
    size_t best = NO_EDGE;
    const edge *before = NULL;
    search around = {0};
    search_for(&around, &in->by_offset, offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (edge_offset(own) < offset && offset < edge_offset(own) + own->room) return i;
        if (edge_offset(own) == offset &&
            (best == NO_EDGE || own->room > table_edge(in, best)->room))
            best = i;
        if (edge_offset(own) + own->room == offset) before = own;
    }
    return best == NO_EDGE && before ? starts_find_empty(in, before->target + before->room, offset)
                                     : best;
}

um_status starts_list_shifted(const mirror *of, range_list *shifted) {
    for (size_t i = 0; i < of->table->graph.leads.count; i++) {
        const uintptr_t start = starts_of_shifted(of, &of->table->graph, i);
        if (start) VECTOR_PUSH(*shifted, (range){.key = start, .edge = i});
    }
    return ranges_sort(shifted);
}

/* The edge that the pointer means, or NO_EDGE. Between two starts its type decides, or else the
 * second is the doom's rival. */
static um_status choose_range(const mirror *of, deletion asked, const range_list *shifted,
                              size_t *best, size_t *rival) {
    const table *in = of->table;
    size_t offset = 0;
    const bool is_in_space = space_offset(&of->space, (uintptr_t)asked.address, &offset);
    *best = is_in_space ? find_range(in, offset) : NO_EDGE;
    bool is_start = *best != NO_EDGE && edge_offset(table_edge(in, *best)) == offset;
    for (size_t at = ranges_find(shifted, (uintptr_t)asked.address);
         at < shifted->count && shifted->at[at].key == (uintptr_t)asked.address; at++) {
        const size_t index = shifted->at[at].edge;
        const edge *own = table_edge(in, index);
        if (*best != NO_EDGE && edge_shift(table_edge(in, *best)) == edge_shift(own)) continue;
        const bool fits = own->type->element == asked.by->type;
        const bool other_fits = is_start && table_edge(in, *best)->type->element == asked.by->type;
        if (!is_start || (fits && !other_fits))
            *best = index;
        else if (fits == other_fits)
            *rival = edge_offset(own);
        is_start = true;
    }
    if (!is_in_space && block_find_start(asked.address, ROLE_EXTENDED, &(block){0}))
        return starts_refuse_rival(in, *best);
    return is_start || *best == NO_EDGE ? UM_OK : refuse_inside(in, *best);
}

um_status starts_identify(const mirror *of, deletion asked, const range_list *shifted,
                          doom *found) {
    size_t best = NO_EDGE;
    TRY(choose_range(of, asked, shifted, &best, &found->rival));
    if (best == NO_EDGE)
        return fail(UM_ERROR_ARGUMENT,
                    "the pointer leads into a mirror, but to the start of no "
                    "live block; give what um_new returned, or the mirror holds");
    const edge *own = table_edge(of->table, best);
    found->offset = edge_offset(own);
    if (found->offset == table_root_offset(of->table))
        return fail(UM_ERROR_ARGUMENT,
                    "the pointer is the root of its mirror; delete that on the host");
    const uintptr_t first = (uintptr_t)space_address(&of->space, found->offset);
    found->host = shift_pointer(own->target, (ptrdiff_t)((uintptr_t)asked.address - first));
    /* If the host has freed a range of its graph, a push undoes this, and a pull is refused. */
    if (host_block_starts_at(of, found->host) ||
        (!edge_is_retired(own) && host_has_freed(found->host)))
        return UM_OK;
    return fail(UM_ERROR_ARGUMENT,
                "on the host, the pointer leads to a variable, or to a part of a "
                "clone or of a larger block, which cannot be deleted alone");
}
