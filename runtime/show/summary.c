#include "show/summary.h"

#include "walk/sort.h"

enum {
    SHOWN_ELEMENTS = 3, /* of one field in an array */
    SHOWN_LEVELS = 3,   /* of one type along a path */
    ENOUGH_ITEMS = 150  /* past these, no more are unfolded */
};

static size_t head_of(const summary *of, size_t index) {
    const edge *link = scene_edge(of->scene, index);
    if (link->type->kind != UM_KIND_TAIL || link->room == 0) return 0;
    return (size_t)(graph_slot(of->scene->graph, link) - link->target);
}

const char *summary_start(const summary *of, size_t index) {
    return scene_edge(of->scene, index)->target + head_of(of, index);
}

size_t summary_count(const summary *of, size_t index, size_t bytes) {
    const edge *link = scene_edge(of->scene, index);
    return edge_has_range(link) ? type_count(link->type->element, bytes - head_of(of, index)) : 0;
}

/* A table has edges that are unused, or in no slot. */
static bool is_in_graph(const edge *link) {
    return link->type && !edge_is_retired(link);
}

/* ---- Which range lies in which ---- */

/* A view has no range, and ends where it starts. */
static uintptr_t end_of(const summary *of, size_t index) {
    const edge *link = scene_edge(of->scene, index);
    return (uintptr_t)link->target + (edge_has_range(link) ? (size_t)link->room : 0);
}

/* Of ranges that start together, the owner is the longest, and then the one that was read. */
static bool outranks(const summary *of, size_t index, size_t other) {
    if (end_of(of, index) != end_of(of, other)) return end_of(of, index) > end_of(of, other);
    const bool is_holder = edge_is_holder(scene_edge(of->scene, index));
    return is_holder != edge_is_holder(scene_edge(of->scene, other)) ? is_holder : index < other;
}

static void sweep(summary *of, const range_list *sorted) {
    size_t owner = NO_EDGE;
    uintptr_t covered = 0;
    for (size_t first = 0, end = 0; first < sorted->count; first = end) {
        const uintptr_t start = sorted->at[first].key;
        size_t best = sorted->at[first].edge;
        for (end = first + 1; end < sorted->count && sorted->at[end].key == start; end++)
            if (outranks(of, sorted->at[end].edge, best)) best = sorted->at[end].edge;
        if (end_of(of, best) > covered && end_of(of, best) > start) {
            of->lines.at[best].bytes = end_of(of, best) - (start > covered ? start : covered);
            covered = end_of(of, best);
            owner = best;
        }
        for (size_t i = first; i < end && owner != NO_EDGE && start <= covered; i++)
            of->lines.at[sorted->at[i].edge].owner = (uint32_t)owner;
    }
}

static um_status trace_lineages(summary *of, range_list *ranges) {
    const size_t count = of->scene->graph->edges.count;
    TRY(VECTOR_ZEROS(of->lines, count));
    for (size_t i = count; i-- > 0;) {
        const edge *link = scene_edge(of->scene, i);
        if (!is_in_graph(link)) continue;
        of->lines.at[i].owner = (uint32_t)i;
        if (i > 0) {
            of->lines.at[i].next_sibling = of->lines.at[link->parent].first_child;
            of->lines.at[link->parent].first_child = (uint32_t)i;
        }
        if ((link->type->kind == UM_KIND_VIEW && link->target) ||
            (edge_has_range(link) && link->room > head_of(of, i)))
            VECTOR_PUSH(*ranges, (range){.key = (uintptr_t)summary_start(of, i), .edge = i});
    }
    TRY(ranges_sort(ranges));
    sweep(of, ranges);
    return UM_OK;
}

/* ---- Items ---- */

static void add_to_totals(const summary *of, size_t index, totals *sum) {
    const finding found = scene_finding(of->scene, index);
    const size_t bytes = of->lines.at[index].bytes;
    sum->links++;
    sum->flaws += found.is_flawed;
    sum->ranges += bytes > 0 && scene_edge(of->scene, index)->type->kind != UM_KIND_TAIL;
    sum->bytes[found.space] += bytes;
}

static void add_member(summary *of, size_t position, size_t index) {
    item *to = &of->items.at[position];
    const size_t count = summary_count(of, index, scene_edge(of->scene, index)->live);
    if (to->members == 0 || count < to->fewest) to->fewest = count;
    if (count > to->most) to->most = count;
    to->members++;
    to->last = index;
    add_to_totals(of, index, &to->sum);
}

/* Puts it after *previous in reading order, and makes it that. */
static um_status add_item(summary *of, item added, size_t *previous) {
    const size_t position = of->items.count;
    VECTOR_PUSH(of->items, added);
    of->items.at[position].next = of->items.at[*previous].next;
    of->items.at[*previous].next = position;
    *previous = position;
    add_member(of, position, added.first);
    return UM_OK;
}

/* Where a value would lie if every index on the way to it were 0. False if it is not there. */
static bool find_field(const um_type *type, size_t offset, const um_type *inner, size_t *field) {
    if (!type || (type == inner && offset == 0)) return type != NULL;
    if (type->kind == UM_KIND_CHOICE)
        return find_field(type->element, offset, inner, field) ||
               find_field(type->otherwise, offset, inner, field);
    if (type_is(type, KIND_BIT(ARRAY) | KIND_BIT(TAIL)))
        return find_field(type->element, offset % element_size(type->element), inner, field);
    const um_field *holding =
        type->kind == UM_KIND_STRUCT ? type_field_holding(type, offset, inner) : NULL;
    if (!holding) return false;
    *field += holding->offset;
    return find_field(holding->type, offset - holding->offset, inner, field);
}

/* The links of one holder that differ only in their indices. */
typedef struct column {
    const um_type *type;
    size_t field, seen, item;
} column;

typedef struct unfolding {
    range_list children;
    VECTOR(column) columns;
    VECTOR(uint32_t) pending;
} unfolding;

static um_status find_column(const summary *of, unfolding *job, size_t index, column **found) {
    const edge *link = scene_edge(of->scene, index);
    const edge *holder = scene_edge(of->scene, link->parent);
    const um_type *element = holder->type->element;
    size_t field = 0;
    find_field(element, holder->live > element->size ? link->slot % element->size : link->slot,
               link->type, &field);
    size_t i = 0;
    while (i < job->columns.count &&
           (job->columns.at[i].type != link->type || job->columns.at[i].field != field))
        i++;
    if (i == job->columns.count) VECTOR_PUSH(job->columns, (column){link->type, field, 0, 0});
    *found = &job->columns.at[i];
    return UM_OK;
}

static bool is_small(const summary *of) {
    return of->sum.links <= SMALL_SCENE;
}

/* Gives items to the links of an item's edge. */
static um_status unfold(summary *of, unfolding *job, size_t position) {
    job->children.count = job->columns.count = 0;
    for (size_t i = of->lines.at[of->items.at[position].first].first_child; i != 0;
         i = of->lines.at[i].next_sibling)
        VECTOR_PUSH(job->children, (range){.key = scene_edge(of->scene, i)->slot, .edge = i});
    TRY(ranges_sort(&job->children));
    size_t previous = position;
    for (size_t i = 0; i < job->children.count; i++) {
        const size_t child = job->children.at[i].edge;
        column *own = NULL;
        TRY(find_column(of, job, child, &own));
        if (own->seen > SHOWN_ELEMENTS) {
            add_member(of, own->item, child);
        } else {
            own->seen += !is_small(of);
            const item added = {
                .first = child, .from = position, .is_folded = own->seen > SHOWN_ELEMENTS};
            TRY(add_item(of, added, &previous));
            own->item = previous;
        }
        of->lines.at[child].item = (uint32_t)own->item;
    }
    return UM_OK;
}

static bool should_fold(const summary *of, size_t position) {
    if (is_small(of)) return false;
    const um_type *element = scene_edge(of->scene, of->items.at[position].first)->type->element;
    size_t levels = 0;
    while (position != 0) {
        position = of->items.at[position].from;
        levels += scene_edge(of->scene, of->items.at[position].first)->type->element == element;
    }
    return levels >= SHOWN_LEVELS || of->items.count > ENOUGH_ITEMS;
}

/* Adds to each folded item all that its edges lead to. */
static um_status sum_up(summary *of, unfolding *job) {
    VECTOR_PUSH(job->pending, 0);
    while (job->pending.count > 0) {
        const lineage *parent = &of->lines.at[job->pending.at[--job->pending.count]];
        item *around = &of->items.at[parent->item];
        for (size_t i = parent->first_child; i != 0; i = of->lines.at[i].next_sibling) {
            if (around->is_folded) {
                of->lines.at[i].item = parent->item;
                add_to_totals(of, i, &around->sum);
            }
            if (of->lines.at[i].first_child != 0) VECTOR_PUSH(job->pending, (uint32_t)i);
        }
    }
    return UM_OK;
}

static um_status pick_flaws(summary *of) {
    for (size_t i = of->scene->flaws.count; i-- > 0;) {
        const size_t index = of->scene->flaws.at[i].edge;
        size_t position = of->lines.at[index].item;
        const item *around = &of->items.at[position];
        if (around->members > 1 || around->first != index)
            TRY(add_item(of, (item){.first = index, .from = position, .is_picked = true},
                         &position));
    }
    return UM_OK;
}

static um_status make_items(summary *of, unfolding *job) {
    TRY(trace_lineages(of, &job->children));
    for (size_t i = 0; i < of->lines.count; i++)
        if (is_in_graph(scene_edge(of->scene, i))) add_to_totals(of, i, &of->sum);
    VECTOR_PUSH(of->items, (item){0});
    add_member(of, 0, 0);
    for (size_t i = 0; i < of->items.count; i++) {
        of->items.at[i].is_folded |= should_fold(of, i);
        if (!of->items.at[i].is_folded) TRY(unfold(of, job, i));
    }
    TRY(sum_up(of, job));
    return pick_flaws(of);
}

um_status summary_make(summary *made) {
    unfolding job = {0};
    const um_status status = make_items(made, &job);
    VECTOR_RELEASE(job.children);
    VECTOR_RELEASE(job.columns);
    VECTOR_RELEASE(job.pending);
    return status;
}

void summary_release(summary *done) {
    VECTOR_RELEASE(done->items);
    VECTOR_RELEASE(done->lines);
}
