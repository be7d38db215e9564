#include "image/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/threads.h"

table *table_create(void) {
    table *made = calloc(1, sizeof *made);
    if (!made) {
        fail_no_memory();
        return NULL;
    }
    made->by_parent = (order){.kind = BY_PARENT, .graph = &made->graph};
    made->by_host = (order){.kind = BY_HOST, .graph = &made->graph};
    made->by_offset = (order){.kind = BY_OFFSET, .graph = &made->graph};
    return made;
}

void table_destroy(table *done) {
    if (!done) return;
    graph_end(&done->graph);
    order_release(&done->by_parent);
    order_release(&done->by_host);
    order_release(&done->by_offset);
    VECTOR_RELEASE(done->first_links);
    VECTOR_RELEASE(done->buried);
    VECTOR_RELEASE(done->unused);
    VECTOR_RELEASE(done->fates);
    VECTOR_RELEASE(done->windows);
    VECTOR_RELEASE(done->solids);
    free(done);
}

bool table_starts_range(const table *in, size_t offset) {
    search around = {0};
    search_for(&around, &in->by_offset, offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (edge_offset(own) == offset && own->room > 0 && !edge_is_retired(own)) return true;
    }
    return false;
}

size_t table_head(const table *in, const edge *of) {
    if (of->type->kind != UM_KIND_TAIL) return 0;
    return edge_is_retired(of) ? of->slot : (size_t)(graph_slot(&in->graph, of) - of->target);
}

static bool is_link(void *unused, leaf found) {
    (void)unused;
    return type_is(found.type, KINDS_IN_SLOT);
}

static bool is_plain_data(const table *in, size_t offset) {
    bool is_held = false;
    search around = {0};
    search_for(&around, &in->by_offset, offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        const size_t lead = offset - edge_offset(own);
        if (lead >= own->room || lead < table_head(in, own) || edge_is_retired(own)) continue;
        const um_type *item = own->type->element;
        const span word = {(lead - table_head(in, own)) % element_size(item), sizeof(void *)};
        if (type_visit(item, word, is_link, NULL)) return false;
        is_held = true;
    }
    return is_held;
}

void table_sift_buried(table *of) {
    const size_t count = of->buried.count;
    of->buried.count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_plain_data(of, of->buried.at[i].offset))
            of->buried.at[of->buried.count++] = of->buried.at[i];
}

bool table_view_crosses(const table *in, const edge *view) {
    if (!view->type || view->type->kind != UM_KIND_VIEW || view->live + view->room == 0)
        return false;
    search around = {0};
    search_for(&around, &in->by_host, edge_base(view), 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;)
        if ((uintptr_t)view->target - (uintptr_t)table_edge(in, i)->target <=
            table_edge(in, i)->room)
            return false;
    return true;
}

um_status table_keep_leads(table *of) {
    graph *own = &of->graph;
    if (!(own->root_link.element->flags & UM_REACHES_SHIFTED)) return UM_OK;
    TRY(VECTOR_RESERVE(own->leads, own->edges.count));
    for (size_t i = own->leads.count; i < own->edges.count; i++) {
        own->leads.at[i] = graph_lead(own, i);
        own->leads.count++;
    }
    return UM_OK;
}

um_status table_swap_links(table *in, size_t first, size_t second) {
    TRY(order_reserve(&in->by_parent, 2));
    const size_t both[] = {first, second};
    const edge links[] = {*table_edge(in, second), *table_edge(in, first)};
    for (size_t i = 0; i < 2; i++) {
        order_remove(&in->by_parent, both[i]);
        edge *own = table_edge(in, both[i]);
        own->type = links[i].type;
        own->parent = links[i].parent;
        own->slot = links[i].slot;
        in->first_links.at[own->parent] = 0;
        order_add(&in->by_parent, both[i]);
    }
    ptrdiff_t *leads = in->graph.leads.at;
    if (!leads) return UM_OK;
    const ptrdiff_t lead = leads[first];
    leads[first] = leads[second];
    leads[second] = lead;
    return UM_OK;
}

/* ---- Windows ---- */

bool table_may_write_tail(const table *in, const edge *tail) {
    const um_type *holding = table_edge(in, tail->parent)->type;
    if (!(holding->flags & UM_IS_CONST)) return true;
    search around = {0};
    search_for(&around, &in->by_host, (uintptr_t)tail->target, 0, FIND_RANGES | FIND_DEPENDENTS);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(in, i);
        if (type_is(other->type, KINDS_FOLLOWED) && !(other->type->flags & UM_IS_CONST) &&
            other->type->element == holding->element &&
            (uintptr_t)tail->target - (uintptr_t)other->target < other->live)
            return true;
    }
    return false;
}

static inline unsigned live_flags(const edge *of) {
    return WINDOW_HAS_LIVE | (edge_is_never_written(of) ? 0 : WINDOW_HAS_WRITABLE) |
           (type_leads_to_shape(of->type) ? WINDOW_HAS_SHAPE : 0);
}

static inline void mark_windows(table *in, size_t offset, size_t size, unsigned flags) {
    for (size_t i = offset / WINDOW_SIZE; size > 0 && i * WINDOW_SIZE < offset + size; i++)
        if (~__atomic_load_n(&in->windows.at[i], __ATOMIC_RELAXED) & flags)
            __atomic_fetch_or(&in->windows.at[i], (uint8_t)flags, __ATOMIC_RELAXED);
}

typedef struct marking {
    table *table;
    size_t first;
    slicing slices;
} marking;

static um_status mark_slice(void *shared, size_t slice) {
    const marking *job = shared;
    const edge *edges = table_edge(job->table, job->first);
    const edge *end = edges + slice_start(job->slices, slice + 1);
    const um_type *item = NULL;
    unsigned conditions = 0;
    for (const edge *each = edges + slice_start(job->slices, slice); each < end; each++) {
        edge_fetch_ahead(each);
        if (each->type && each->type->kind == UM_KIND_HOST)
            mark_windows(job->table, graph_slot_offset(&job->table->graph, each), each->live,
                         WINDOW_HAS_HOST_FIELDS);
        if (!each->type || !edge_has_range(each) || each->flags & EDGE_INSIDE) continue;
        if (each->type->element->flags & UM_HAS_LINKS && each->type->element != item) {
            item = each->type->element;
            conditions = type_has_conditions(item) ? WINDOW_HAS_CONDITIONS : 0;
        }
        mark_windows(job->table, edge_offset(each), each->live,
                     (each->type->element == item ? conditions : 0) | WINDOW_HAS_ROOM |
                         live_flags(each));
        if (each->room > each->live)
            mark_windows(job->table, edge_offset(each), each->room, WINDOW_HAS_ROOM);
    }
    return UM_OK;
}

void table_mark_windows(table *of, size_t first) {
    marking job = {of, first, threads_slice(of->graph.edges.count - first)};
    threads_run_slices(mark_slice, &job, job.slices);
}

void table_refresh_windows(table *of) {
    memset(of->windows.at, 0, of->windows.count);
    table_mark_windows(of, 0);
    for (size_t i = 0; i < of->buried.count; i++)
        mark_windows(of, of->buried.at[i].offset, sizeof(void *), WINDOW_HAS_SHAPE);
}

/* ---- The invariants ---- */

static bool overlaps_alike(const table *in, const order *by, const edge *own, uintptr_t start) {
    search around = {0};
    search_for(&around, by, start, own->room, FIND_RANGES);
    bool is_held = !(own->flags & EDGE_INSIDE) || (by->kind == BY_HOST && own->room == 0);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(in, i);
        const uintptr_t at = by->kind == BY_HOST ? (uintptr_t)other->target : edge_offset(other);
        is_held |= at <= start && start + own->room <= at + other->room;
        if (at < start + own->room && start < at + other->room && own->room > 0 &&
            other->room > 0 && other != own &&
            (edge_shift(other) != edge_shift(own) ||
             !(in->has_overlaps || own->flags & EDGE_INSIDE)))
            return false;
    }
    return is_held;
}

static bool range_is_valid(const table *in, const space *memory, const edge *own) {
    const size_t offset = edge_offset(own);
    const extent *around = space_extent(memory, offset);
    const unsigned flags = own->live > 0 ? live_flags(own) : 0;
    for (size_t i = offset / WINDOW_SIZE; flags && i * WINDOW_SIZE < offset + own->live; i++)
        if (i >= in->windows.count || ~in->windows.at[i] & flags) return false;
    return offset + own->room < around->offset + around->size &&
           overlaps_alike(in, &in->by_offset, own, offset) &&
           overlaps_alike(in, &in->by_host, own, (uintptr_t)own->target);
}

bool table_is_valid(const table *checked, const space *in) {
    for (size_t i = 0; i < checked->graph.edges.count; i++) {
        const edge *each = table_edge(checked, i);
        if (!each->type) continue;
        if (i > 0 && !edge_is_retired(each)) {
            const edge *parent = table_edge(checked, each->parent);
            if (!parent->type || !edge_is_holder(parent)) return false;
        }
        if (edge_has_range(each) && !range_is_valid(checked, in, each)) return false;
    }
    return solids_are_valid(&checked->solids, &checked->by_offset) &&
           order_is_valid(&checked->by_parent) && order_is_valid(&checked->by_host) &&
           order_is_valid(&checked->by_offset);
}
