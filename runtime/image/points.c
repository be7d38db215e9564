#include "image/points.h"

#include <string.h>

#include "base/error.h"
#include "walk/path.h"

/* Ranges in a row that lie in the image as they do on the host. */
typedef struct range_run {
    uintptr_t start, end;
    const edge *last; /* which ends there; NULL for none */
} range_run;

typedef struct sweep {
    placement *state;
    size_t next; /* in the added ranges */
    range_run around, before;
    const edge *empty; /* the last that was placed */
} sweep;

static void advance(sweep *at, uintptr_t address) {
    const revision *change = at->state->change;
    const range_list *ranges = &change->ranges;
    while (at->next < ranges->count && ranges->at[at->next].key <= address) {
        at->before = at->around;
        range_run *run = &at->around;
        *run = (range_run){ranges->at[at->next].key, ranges->at[at->next].key, NULL};
        for (const size_t first = at->next;
             at->next < ranges->count && ranges->at[at->next].key <= run->end; at->next++) {
            const range *member = &ranges->at[at->next];
            const edge *its = table_edge(change->next, member->edge);
            if (edge_shift(its) != edge_shift(table_edge(change->next, ranges->at[first].edge)))
                break;
            const uintptr_t end = member->key + range_room(&change->next->graph, member);
            if (end >= run->end) *run = (range_run){run->start, end, its};
        }
    }
}

/* Where one range ends and another starts, a view belongs to the second. An empty range belongs to
 * the first if that has its type, as a cursor that has reached the end does. 0 if it cannot belong.
 */
static int rank_of(const placement *state, const edge *point, uintptr_t address, range_run with) {
    if (!with.last || address < with.start || address > with.end) return 0;
    if (address < with.end) return 2;
    if (!edge_has_range(point)) return 1;
    const um_type *type = with.last->type;
    if (point->flags & EDGE_STARTS_BLOCK || (type_is_single(type) && state->rules.nodes_touch))
        return 0;
    return type->element->id == point->type->element->id ? 3 : 1;
}

/* With `like`, only what has its shift counts. */
static range_run find_around(sweep *at, const edge *point, uintptr_t address, const edge *like) {
    placement *state = at->state;
    const revision *change = state->change;
    range_run best = {0};
    int best_rank = 0;
    const bool has_kept = change->old == change->next;
    if (has_kept) search_for(&state->by_host, &change->old->by_host, address, 0, FIND_RANGES);
    for (size_t turn = 0;; turn++) {
        range_run next = turn == 0 ? at->around : at->before;
        if (turn > 1) {
            const size_t index = has_kept ? search_next(&state->by_host) : NO_EDGE;
            if (index == NO_EDGE) return best;
            if (!revision_keeps(change, index) || table_edge(change->old, index)->room == 0)
                continue;
            const edge *kept = table_edge(change->old, index);
            next = (range_run){(uintptr_t)kept->target, (uintptr_t)kept->target + kept->room, kept};
        }
        int rank = 2 * rank_of(state, point, address, next);
        /* A view means the end of a range rather than a block that has left the graph. */
        if (rank > 0 && turn > 1 && !edge_has_range(point) && edge_is_retired(next.last) &&
            !table_find_link(change->old, edge_offset(next.last)))
            rank = 1;
        if (rank <= best_rank || (like && edge_shift(like) != edge_shift(next.last))) continue;
        best = next;
        best_rank = rank;
    }
}

static bool starts_at(const edge *of, uintptr_t address) {
    return (uintptr_t)of->target == address && edge_has_range(of);
}

/* An empty range with that address, and with none of these flags. */
static const edge *find_empty(sweep *at, uintptr_t address, unsigned unwanted) {
    const revision *change = at->state->change;
    if (at->empty && starts_at(at->empty, address)) return at->empty;
    if (change->old != change->next) return NULL;
    search *around = &at->state->by_host;
    search_for(around, &change->old->by_host, address, 0, FIND_POINTS);
    for (size_t i; (i = search_next(around)) != NO_EDGE;) {
        const edge *kept = table_edge(change->old, i);
        if (revision_keeps(change, i) && starts_at(kept, address) && kept->room == 0 &&
            !edge_is_retired(kept) && !(kept->flags & unwanted))
            return kept;
    }
    return NULL;
}

static void place_empty(sweep *at, edge *empty) {
    placement *state = at->state;
    const uintptr_t address = (uintptr_t)empty->target;
    const edge *with = find_around(at, empty, address, NULL).last;
    if (!with) with = find_empty(at, address, EDGE_UNPLACED);
    if (with)
        edge_set_offset(empty, address + edge_shift(with));
    else if (!(empty->flags & EDGE_TAKEN))
        edge_set_offset(empty, placement_take(state, &state->overflow,
                                              &(segment){.start = address, .align = 1}, 1));
    empty->flags &= ~EDGE_TAKEN;
    at->empty = empty;
}

/* ---- Views ---- */

/* An empty range may lie apart from the range that starts at its address. This finds one that does
 * not lie as `like`, among these added points and the kept ones. */
static const edge *find_rival(sweep *at, const range *first, const range *end, const edge *like) {
    const revision *change = at->state->change;
    for (const range *each = first; each < end; each++) {
        const edge *added = table_edge(change->next, each->edge);
        if (edge_has_range(added) && edge_shift(added) != edge_shift(like)) return added;
    }
    if (change->old != change->next) return NULL;
    search *around = &at->state->by_host;
    search_for(around, &change->old->by_host, first->key, 0, FIND_POINTS);
    for (size_t i; (i = search_next(around)) != NO_EDGE;) {
        const edge *kept = table_edge(change->old, i);
        if (revision_keeps(change, i) && starts_at(kept, first->key) && kept->room == 0 &&
            !edge_is_retired(kept) && edge_shift(kept) != edge_shift(like))
            return kept;
    }
    return NULL;
}

/* The links of one struct are added in a row, but for those of its inline ranges. */
static const edge *find_added_sibling(const revision *change, size_t index, size_t slot) {
    const graph *in = &change->next->graph;
    const edge *view = &in->edges.at[index];
    const size_t size = in->edges.at[view->parent].type->element->size;
    for (int step = -1; step <= 1; step += 2) {
        for (size_t i = index; i > 0 && i >= change->first && i < in->edges.count; i += step) {
            const edge *other = &in->edges.at[i];
            if (other->parent == view->parent && other->slot == slot) return other;
            if (other->parent == view->parent
                    ? other->slot + size < slot || other->slot > slot + size
                    : edge_is_retired(other) || !(in->edges.at[other->parent].flags & EDGE_INLINE))
                break;
        }
    }
    return NULL;
}

/* Its number in the old table; NO_EDGE if it is new. */
static size_t lasting_parent(const revision *change, const edge *of) {
    return of->parent < change->first ? of->parent : change->kin.at[of->parent - change->first];
}

/* The edge of the field that a UM_VIEW_OF names, if that is one of its own struct. */
static const edge *find_named_base(const revision *change, size_t index) {
    const edge *view = table_edge(change->next, index);
    if (view->type->extent == 0) return NULL;
    const size_t slot = view->slot + view->type->extent;
    const edge *added = find_added_sibling(change, index, slot);
    if (added || change->old != change->next) return added;
    const size_t parent = lasting_parent(change, view);
    order_cursor link = {0};
    order_seek_link(&change->old->by_parent, parent, slot, &link);
    const size_t kept = order_edge(&change->old->by_parent, link);
    if (kept != NO_EDGE && table_edge(change->old, kept)->parent == parent &&
        table_edge(change->old, kept)->slot == slot && revision_keeps(change, kept))
        return table_edge(change->old, kept);
    /* Either may only have been placed anew, and is then added apart from its siblings. */
    for (size_t i = 0; parent != NO_EDGE && i < change->kin.count; i++) {
        const edge *other = table_edge(change->next, change->first + i);
        if (other->slot == slot && !edge_is_retired(other) &&
            lasting_parent(change, other) == parent)
            return other;
    }
    return NULL;
}

static bool have_one_type(const edge *view, const edge *range) {
    static const char qualifier[] = "const ";
    const char *names[] = {view->type->name, range->type->name ? range->type->name : ""};
    for (size_t i = 0; i < 2; i++)
        if (strncmp(names[i], qualifier, strlen(qualifier)) == 0) names[i] += strlen(qualifier);
    return strcmp(names[0], names[1]) == 0;
}

/* Of two ranges with the address of a view's base, the one that it means; NULL if nothing tells. */
static const edge *choose_base(const revision *change, size_t index, const edge *usual,
                               const edge *rival) {
    const edge *view = table_edge(change->next, index);
    const edge *named = find_named_base(change, index);
    if (named && starts_at(named, edge_base(view))) return named;
    if (have_one_type(view, usual) == have_one_type(view, rival)) return NULL;
    return have_one_type(view, usual) ? usual : rival;
}

static um_status place_view(sweep *at, size_t index, range_run around, const edge *rival) {
    const revision *change = at->state->change;
    edge *view = table_edge(change->next, index);
    const uintptr_t target = (uintptr_t)view->target;
    const edge *with = around.last;
    if (rival && view->type->base) with = choose_base(change, index, with, rival);
    if (around.last && !with)
        return graph_fail(&change->next->graph, index, UM_ERROR_STALE,
                          "has %s, whose address is that of two ranges that lie apart in the copy; "
                          "name a field of its own struct there, or make a new mirror",
                          view->type->words);
    const bool is_inside = target == edge_base(view) ||
                           (with == around.last && target >= around.start && target <= around.end);
    if (!with || (!is_inside && !find_around(at, view, target, with).last))
        return ranges_refuse_view(&change->next->graph, index);
    edge_set_offset(view, target + edge_shift(with));
    return UM_OK;
}

/* Those among the points, which all have one address. */
static um_status place_views(sweep *at, const range *first, const range *end) {
    const table *next = at->state->change->next;
    const range *each = first;
    while (each < end && edge_has_range(table_edge(next, each->edge))) each++;
    if (each == end) return UM_OK;
    range_run around = find_around(at, table_edge(next, each->edge), first->key, NULL);
    if (!around.last) around = (range_run){first->key, first->key, find_empty(at, first->key, 0)};
    const edge *rival = around.last ? find_rival(at, first, end, around.last) : NULL;
    for (; each < end; each++)
        if (!edge_has_range(table_edge(next, each->edge)))
            TRY(place_view(at, each->edge, around, rival));
    return UM_OK;
}

um_status points_place(placement *state) {
    const range_list *points = &state->points;
    const table *next = state->change->next;
    sweep at = {.state = state};
    for (size_t first = 0, end = 0; first < points->count; first = end) {
        advance(&at, points->at[first].key);
        for (; end < points->count && points->at[end].key == points->at[first].key; end++)
            if (edge_has_range(table_edge(next, points->at[end].edge)))
                place_empty(&at, table_edge(next, points->at[end].edge));
        TRY(place_views(&at, &points->at[first], &points->at[end]));
    }
    return UM_OK;
}
