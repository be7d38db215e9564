#include "image/revision.h"

#include <stdatomic.h>
#include <string.h>

#include "base/error.h"
#include "base/threads.h"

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
    const range *links; /* by parent */
    slicing slices;     /* of those */
    atomic_bool has_gaps;
} linking;

static size_t parent_of(range link) {
    return link.key >> SLOT_BITS;
}

/* A slice sees to the holders after the last one that has a link before it. */
static um_status link_slice(void *shared, size_t slice) {
    linking *job = shared;
    const range *links = job->links;
    const size_t from = slice_start(job->slices, slice), to = slice_start(job->slices, slice + 1);
    const size_t first = from > 0 ? parent_of(links[from - 1]) + 1 : 0;
    const size_t end =
        to < job->slices.items ? parent_of(links[to - 1]) + 1 : job->table->first_links.count;
    uint32_t *first_links = job->table->first_links.at;
    for (size_t i = first; i < end; i++) first_links[i] = NO_EDGE;
    /* How many links a holder has cannot be foretold, so there is no branch on that. */
    bool has_gaps = false;
    for (size_t i = to; i-- > from;) {
        if (parent_of(links[i]) >= first) first_links[parent_of(links[i])] = links[i].edge;
        has_gaps |= i > 0 && links[i].edge != links[i - 1].edge + 1U;
    }
    if (has_gaps) job->has_gaps = true;
    return UM_OK;
}

/* For the holders whose links do not follow each other by number. */
static um_status unlink_slice(void *shared, size_t slice) {
    const linking *job = shared;
    const range *links = job->links;
    for (size_t i = slice_start(job->slices, slice), end = slice_start(job->slices, slice + 1);
         i < end; i++)
        if (i > 0 && links[i].edge != links[i - 1].edge + 1U &&
            parent_of(links[i]) == parent_of(links[i - 1]))
            __atomic_store_n(&job->table->first_links.at[parent_of(links[i])], 0, __ATOMIC_RELAXED);
    return UM_OK;
}

static um_status find_first_links(table *of, const range_list *by_parent) {
    TRY(VECTOR_RESERVE(of->first_links, of->graph.edges.count));
    of->first_links.count = of->graph.edges.count;
    linking job = {of, by_parent->at, threads_slice(by_parent->count), false};
    threads_run_slices(link_slice, &job, job.slices);
    if (job.has_gaps) threads_run_slices(unlink_slice, &job, job.slices);
    return UM_OK;
}

static um_status fill_orders(revision *change, range_list *list, bool has_inside, bool is_kept) {
    table *made = change->next;
    solids_find(&made->solids, &made->graph, &change->placed, !made->has_overlaps);
    TRY(order_fill(&made->by_offset, &change->placed, false, NULL));
    if (!is_kept) return UM_OK;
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

/* An upload chooses its ways before the commit. If none follows, the loss costs only time. */
static void forget_solids(const revision *change) {
    table *of = change->next;
    for (size_t i = 0; i < change->gone.count; i++)
        solids_forget(&of->solids, table_edge(of, change->gone.at[i]));
    for (size_t i = 0; i < change->placed.count; i++)
        solids_forget(&of->solids, table_edge(of, change->placed.at[i].edge));
}

static um_status order_by_parent(table *made, range_list *links) {
    TRY(ranges_of(&made->graph, 0, LINKS_BY_PARENT, links));
    TRY(order_fill(&made->by_parent, links, false, NULL));
    return find_first_links(made, links);
}

um_status revision_sort(revision *change) {
    table *next = change->next;
    range_list links = {0};
    const um_status status = next == change->old ? UM_OK : order_by_parent(next, &links);
    VECTOR_RELEASE(links);
    TRY(status);
    change->sorted = next->graph.edges.count;
    return ranges_of(&next->graph, change->first, RANGES_BY_OFFSET, &change->placed);
}

um_status revision_prepare(revision *change, size_t image_size, bool is_kept) {
    table *next = change->next;
    const size_t windows = (image_size + WINDOW_SIZE - 1) / WINDOW_SIZE;
    TRY(table_keep_leads(next));
    TRY(VECTOR_RESERVE(next->windows, windows));
    while (next->windows.count < windows) next->windows.at[next->windows.count++] = 0;
    TRY(solids_reserve(&next->solids, windows));
    if (change->sorted != next->graph.edges.count) TRY(revision_sort(change));
    const bool has_inside = mark_inside(next, &change->placed);
    range_list list = {0};
    const um_status status = next == change->old ? reserve_additions(change, &change->placed)
                                                 : fill_orders(change, &list, has_inside, is_kept);
    VECTOR_RELEASE(list);
    TRY(status);
    table_mark_windows(next, change->first);
    if (next == change->old) forget_solids(change);
    return UM_OK;
}

static void forget_first_links(table *in, size_t index) {
    in->first_links.at[index] = 0;
    if (!edge_is_retired(table_edge(in, index)))
        in->first_links.at[table_edge(in, index)->parent] = 0;
}

static void take_out(table *from, size_t index) {
    forget_first_links(from, index);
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
    solids_find(&of->solids, &of->graph, &change->placed, false);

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

void revision_release(revision *done) {
    VECTOR_RELEASE(done->kin);
    VECTOR_RELEASE(done->gone);
    VECTOR_RELEASE(done->ranges);
    VECTOR_RELEASE(done->placed);
}
