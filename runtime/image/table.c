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

static void mark_from(table *of, size_t first) {
    marking job = {of, first, threads_slice(of->graph.edges.count - first)};
    threads_run_slices(mark_slice, &job, job.slices);
}

void table_refresh_windows(table *of) {
    memset(of->windows.at, 0, of->windows.count);
    mark_from(of, 0);
    for (size_t i = 0; i < of->buried.count; i++)
        mark_windows(of, of->buried.at[i].offset, sizeof(void *), WINDOW_HAS_SHAPE);
}

/* ---- Ranges inside others ---- */

/* Whether `outer` can stand for `inner` wherever ranges are searched. */
static bool stands_for(const table *in, const edge *outer, const edge *inner) {
    const size_t lead = edge_offset(inner) - edge_offset(outer);
    if (lead > outer->room || inner->room > outer->room - lead || inner == in->graph.edges.at ||
        edge_shift(outer) != edge_shift(inner) || edge_is_retired(outer) || edge_is_retired(inner))
        return false;
    if (inner->room == 0) return true;
    const um_type *item = inner->type->element;
    if (type_is(inner->type, KINDS_SENTINEL) &&
        (outer->type->test != inner->type->test || !type_is(outer->type, KINDS_SENTINEL) ||
         lead + inner->live != outer->live))
        return false;
    return !edge_is_holder(inner) && lead + inner->live <= outer->live &&
           (item == outer->type->element || !(item->flags & UM_HAS_LINKS)) &&
           lead + edge_reach(inner) <= edge_reach(outer) &&
           (edge_is_never_written(inner) || edge_is_always_written(outer));
}

static void put_longest_first(const graph *of, range *first, const range *end) {
    for (range *each = first + 1; each < end && each->key == first->key; each++) {
        if (range_live(of, each) + range_room(of, each) <=
            range_live(of, first) + range_room(of, first))
            continue;
        const range longer = *each;
        *each = *first;
        *first = longer;
    }
}

/* Marks them, and takes them out of the list, which is by offset. Tells whether there were any. */
static bool mark_inside(table *in, range_list *list) {
    const graph *of = &in->graph;
    const size_t count = list->count;
    if (!ranges_touch(of, list, RANGE_SIMPLE)) return false;
    in->has_overlaps = true;
    range farthest = {0};
    size_t end = 0;
    list->count = 0;
    for (size_t i = 0; i < count; i++) {
        range *last = list->count ? &list->at[list->count - 1] : NULL;
        if (i == 0 || list->at[i].key != list->at[i - 1].key)
            put_longest_first(of, &list->at[i], list->at + count);
        const range next = list->at[i];
        const size_t own_end = next.key + range_room(of, &next);
        edge *inner = table_edge(in, next.edge);
        if (last && own_end <= end &&
            (stands_for(in, table_edge(in, farthest.edge), inner) ||
             stands_for(in, table_edge(in, last->edge), inner))) {
            inner->flags |= EDGE_INSIDE;
            continue;
        }
        list->at[list->count++] = next;
        if (own_end <= end && last) continue;
        farthest = next;
        end = own_end;
    }
    return list->count < count;
}

static void mark_inside_kept(const revision *change, edge *added) {
    search around = {0};
    search_for(&around, &change->old->by_offset, edge_offset(added), added->room, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *kept = table_edge(change->old, i);
        if (!revision_keeps(change, i)) continue;
        if (stands_for(change->old, kept, added)) added->flags |= EDGE_INSIDE;
        change->old->has_overlaps |= edge_offset(kept) < edge_offset(added) + added->room &&
                                     edge_offset(added) < edge_offset(kept) + kept->room;
    }
}

/* ---- Revisions ---- */

typedef struct linking {
    table *table;
    const range_list *links; /* by parent */
    slicing slices;          /* of the holders */
} linking;

static um_status link_slice(void *shared, size_t slice) {
    const linking *job = shared;
    const range *links = job->links->at;
    const size_t first = slice_start(job->slices, slice);
    const size_t end = slice_start(job->slices, slice + 1);
    uint32_t *first_links = job->table->first_links.at;
    for (size_t i = first; i < end; i++) first_links[i] = NO_EDGE;
    const size_t from = ranges_find(job->links, edge_link_key(first, 0));
    const size_t to = end < job->slices.items ? ranges_find(job->links, edge_link_key(end, 0))
                                              : job->links->count;
    /* How many links a holder has cannot be foretold, so there is no branch on that. */
    bool has_gaps = false;
    for (size_t i = to; i-- > from;) {
        first_links[links[i].key >> SLOT_BITS] = links[i].edge;
        has_gaps |= i > from && links[i].edge != links[i - 1].edge + 1U;
    }
    for (size_t i = from + 1; has_gaps && i < to; i++)
        if (links[i].edge != links[i - 1].edge + 1U &&
            links[i].key >> SLOT_BITS == links[i - 1].key >> SLOT_BITS)
            first_links[links[i].key >> SLOT_BITS] = 0;
    return UM_OK;
}

static um_status fill_orders(revision *change, range_list *list, bool has_inside, bool is_kept) {
    table *made = change->next;
    solids_find(&made->solids, &made->graph, &change->placed);
    TRY(order_fill(&made->by_offset, &change->placed, false, NULL));
    TRY(ranges_of(&made->graph, 0, LINKS_BY_PARENT, list));
    TRY(order_fill(&made->by_parent, list, false, NULL));
    TRY(VECTOR_RESERVE(made->first_links, made->graph.edges.count));
    made->first_links.count = made->graph.edges.count;
    linking job = {made, list, threads_slice(made->graph.edges.count)};
    threads_run_slices(link_slice, &job, job.slices);
    if (!is_kept) return UM_OK;
    list->count = 0;
    if (has_inside || change->ranges.count < made->graph.edges.count)
        TRY(ranges_of(&made->graph, 0, DEPENDENTS_BY_ADDRESS, list));
    TRY(order_fill(&made->by_host, &change->ranges, has_inside, list));
    VECTOR_FIT(made->graph.edges);
    return VECTOR_ZEROS(made->fates, made->graph.edges.count);
}

static um_status reserve_additions(revision *change, const range_list *list) {
    table *of = change->next;
    for (size_t i = 0; i < list->count; i++)
        mark_inside_kept(change, table_edge(of, list->at[i].edge));
    const size_t added = of->graph.edges.count - change->first;
    TRY(order_reserve(&of->by_parent, added));
    TRY(order_reserve(&of->by_host, added));
    TRY(order_reserve(&of->by_offset, added));
    TRY(VECTOR_RESERVE(of->fates, of->graph.edges.count));
    TRY(VECTOR_RESERVE(of->first_links, of->graph.edges.count));
    return VECTOR_RESERVE(of->unused, of->unused.count + change->gone.count);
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

/* The slot of an edge that is held lies outside the part, and must not be read. */
static um_status note_added_leads(const revision *change) {
    graph *own = &change->next->graph;
    if (own->leads.count == 0) return UM_OK;
    TRY(VECTOR_RESERVE(own->leads, own->edges.count));
    for (size_t i = change->first; i < own->edges.count; i++) {
        const size_t kin = change->kin.at[i - change->first];
        const bool is_held = kin != NO_EDGE && change->old->fates.at[kin] == FATE_HELD;
        own->leads.at[i] = graph_lead(own, is_held ? kin : i);
    }
    return UM_OK;
}

um_status revision_prepare(revision *change, size_t image_size, bool is_kept) {
    table *next = change->next;
    const size_t windows = (image_size + WINDOW_SIZE - 1) / WINDOW_SIZE;
    TRY(next == change->old ? note_added_leads(change) : table_keep_leads(next));
    TRY(VECTOR_RESERVE(next->windows, windows));
    while (next->windows.count < windows) next->windows.at[next->windows.count++] = 0;
    TRY(solids_reserve(&next->solids, windows));
    TRY(ranges_of(&next->graph, change->first, RANGES_BY_OFFSET, &change->placed));
    const bool has_inside = mark_inside(next, &change->placed);
    range_list list = {0};
    const um_status status = next == change->old ? reserve_additions(change, &change->placed)
                                                 : fill_orders(change, &list, has_inside, is_kept);
    VECTOR_RELEASE(list);
    if (status == UM_OK) mark_from(next, change->first);
    return status;
}

static void forget_first_links(table *in, size_t index) {
    in->first_links.at[index] = 0;
    if (!edge_is_retired(table_edge(in, index)))
        in->first_links.at[table_edge(in, index)->parent] = 0;
}

static void take_out(table *from, size_t index) {
    forget_first_links(from, index);
    solids_forget(&from->solids, table_edge(from, index));
    order_remove(&from->by_parent, index);
    order_remove(&from->by_host, index);
    order_remove(&from->by_offset, index);
    from->retired_count -= edge_is_retired(table_edge(from, index));
    if (from->fates.at[index] != FATE_DROPPED) return;
    table_edge(from, index)->type = NULL;
    from->unused.at[from->unused.count++] = (uint32_t)index;
    share *part = graph_find_share(&from->graph, index);
    const size_t after =
        part ? --from->graph.shares.count - (size_t)(part - from->graph.shares.at) : 0;
    if (part) memmove(part, part + 1, after * sizeof *part);
}

void revision_commit(revision *change) {
    table *of = change->next;
    for (size_t i = 0; i < change->gone.count; i++) take_out(of, change->gone.at[i]);
    solids_find(&of->solids, &of->graph, &change->placed);

    /* An edge moves only down, so it overwrites no added one that has yet to move. */
    uint32_t *numbers = change->kin.at;
    ptrdiff_t *leads = of->graph.leads.at;
    size_t count = change->first;
    for (size_t i = 0; i < change->kin.count; i++)
        if (numbers[i] == NO_EDGE)
            numbers[i] = of->unused.count ? of->unused.at[--of->unused.count] : (uint32_t)count++;
    for (size_t i = 0; i < change->kin.count; i++) {
        edge added = *table_edge(of, change->first + i);
        if (added.parent >= change->first && !edge_is_retired(&added))
            added.parent = numbers[added.parent - change->first];
        *table_edge(of, numbers[i]) = added;
        if (leads) leads[numbers[i]] = leads[change->first + i];
        of->retired_count += edge_is_retired(&added);
        forget_first_links(of, numbers[i]);
        order_add(&of->by_parent, numbers[i]);
        order_add(&of->by_host, numbers[i]);
        order_add(&of->by_offset, numbers[i]);
    }
    for (size_t i = 0; of->lacks_crossings && i < change->kin.count; i++)
        of->lacks_crossings = !table_view_crosses(of, table_edge(of, numbers[i]));
    while (of->fates.count < count) of->fates.at[of->fates.count++] = FATE_OUTSIDE;
    change->first = of->graph.edges.count = of->first_links.count = count;
    if (leads) of->graph.leads.count = count;
    VECTOR_FIT(of->graph.edges);
    VECTOR_FIT(of->first_links);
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

void revision_release(revision *done) {
    VECTOR_RELEASE(done->kin);
    VECTOR_RELEASE(done->gone);
    VECTOR_RELEASE(done->ranges);
    VECTOR_RELEASE(done->placed);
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
