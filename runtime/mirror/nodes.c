#include "mirror/nodes.h"

#include "walk/admit.h"

bool nodes_suit(const um_type *item) {
    if (item->kind != UM_KIND_STRUCT || item->flags & UM_IS_UP_TARGET) return false;
    for (size_t i = 0; i < item->active_count; i++) {
        const um_type *link = item->fields[i].type;
        if (link->kind != UM_KIND_ONE || link->element->size >= LONG_RANGE) return false;
    }
    return true;
}

static inline const char *items_of(const edge *holder, const char *shadow) {
    return shadow ? shadow + edge_offset(holder) : holder->target;
}

__attribute__((always_inline)) static inline size_t
confirm(const table *in, const um_type *item, const node_row row, const char *shadow) {
    const edge *const edges = in->graph.edges.at;
    const um_field *const end = item->fields + item->active_count;
    size_t next = row.first_link;
    for (size_t i = row.first; i < row.end; i++) {
        if (i + PREFETCH_DISTANCE < row.limit) {
            const edge *coming = &edges[i + PREFETCH_DISTANCE];
            edge_prefetch(coming, items_of(coming, shadow));
        }
        const edge *holder = &edges[i];
        edge_fetch_ahead(holder);
        edge_fetch_ahead(&edges[next]);
        if (!(holder->flags & EDGE_SCANNED)) continue;
        if (holder->type->element != item || holder->live != item->size) return 0;
        const char *items = items_of(holder, shadow);
        uintptr_t differences = 0;
        for (const um_field *field = item->fields; field < end; field++) {
            const char *target = scan_pointer(items + field->offset);
            const edge *known = &edges[next];
            uintptr_t differs =
                ((uintptr_t)known->type ^ (uintptr_t)field->type) |
                (edge_link_key(known->parent, known->slot) ^ edge_link_key(i, field->offset)) |
                (known->flags & (EDGE_IN_UM | EDGE_INLINE | EDGE_UNPLACED));
            if (!shadow)
                differs |= ((uintptr_t)known->target ^ (uintptr_t)target) |
                           !page_is_known(row.known_pages, target);
            differences |= differs & -(uintptr_t)(target != NULL);
            next += target != NULL;
        }
        if (differences) return 0;
    }
    for (size_t i = row.first_link; i < next; i++)
        if (in->fates.at[i] != FATE_DOUBTED) return 0;
    return next;
}

size_t nodes_confirm(const table *in, const um_type *item, const node_row *row) {
    if (row->first_link + (row->end - row->first) * item->active_count >= in->fates.count) return 0;
    return row->shadow ? confirm(in, item, *row, row->shadow) : confirm(in, item, *row, NULL);
}
