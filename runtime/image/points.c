#include "image/points.h"

#include <string.h>

#include "base/error.h"
#include "walk/scan.h"

/* How far from a view, among the edges, its base is looked for. */
enum { NEAR_EDGES = 8 };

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
        const int rank = rank_of(state, point, address, next);
        if (rank <= best_rank || (like && edge_shift(like) != edge_shift(next.last))) continue;
        best = next;
        best_rank = rank;
    }
}

static bool starts_at(const edge *of, uintptr_t address) {
    return (uintptr_t)of->target == address && edge_has_range(of);
}

static bool are_siblings(const graph *in, const edge *a, const edge *b) {
    return a != in->edges.at && !edge_is_retired(a) &&
           in->edges.at[a->parent].target == in->edges.at[b->parent].target;
}

/* An empty range may lie apart from one of another type with its address. Of those, a view's base
 * is taken to be the nearest of its own type, or else the nearest. */
static size_t distance_from(const edge *view, const edge *base) {
    static const char qualifier[] = "const ";
    const char *names[] = {view->type->name, base->type->name};
    for (size_t i = 0; i < 2; i++)
        if (strncmp(names[i], qualifier, strlen(qualifier)) == 0) names[i] += strlen(qualifier);
    const size_t apart =
        view->slot > base->slot ? view->slot - base->slot : base->slot - view->slot;
    return strcmp(names[0], names[1]) == 0 ? apart : apart + MAX_RANGE_SIZE;
}

static const edge *nearer(const edge *view, const edge *best, const edge *other) {
    return best && distance_from(view, best) <= distance_from(view, other) ? best : other;
}

/* For a view that equals its base: that range, if it has the same holder. */
static const edge *find_base(sweep *at, const edge *view) {
    const revision *change = at->state->change;
    const graph *in = &change->next->graph;
    const uintptr_t address = (uintptr_t)view->target;
    const edge *best = NULL;
    for (size_t i = 0; i < 2 * NEAR_EDGES; i++) {
        const size_t index = (size_t)(view - in->edges.at) + i - NEAR_EDGES;
        if (index >= change->first && index < in->edges.count &&
            starts_at(&in->edges.at[index], address) &&
            are_siblings(in, &in->edges.at[index], view))
            best = nearer(view, best, &in->edges.at[index]);
    }
    if (change->old != change->next) return best;
    search *around = &at->state->by_host;
    search_for(around, &change->old->by_host, address, 0, FIND_DEPENDENTS | FIND_RANGES);
    /* There may be millions at one address. */
    for (size_t i, tries = 0;
         (i = search_next(around)) != NO_EDGE && (!best || tries++ < 8 * NEAR_EDGES);) {
        const edge *kept = table_edge(change->old, i);
        if (revision_keeps(change, i) && starts_at(kept, address) && are_siblings(in, kept, view))
            best = nearer(view, best, kept);
    }
    return best;
}

/* An empty range with that address that has its place. */
static const edge *find_empty(sweep *at, uintptr_t address) {
    const revision *change = at->state->change;
    if (at->empty && starts_at(at->empty, address)) return at->empty;
    if (change->old != change->next) return NULL;
    search *around = &at->state->by_host;
    search_for(around, &change->old->by_host, address, 0, FIND_POINTS);
    for (size_t i; (i = search_next(around)) != NO_EDGE;) {
        const edge *kept = table_edge(change->old, i);
        if (revision_keeps(change, i) && starts_at(kept, address) && kept->room == 0 &&
            !(kept->flags & EDGE_UNPLACED))
            return kept;
    }
    return NULL;
}

static void place_empty(sweep *at, edge *empty) {
    placement *state = at->state;
    const uintptr_t address = (uintptr_t)empty->target;
    const edge *with = find_around(at, empty, address, NULL).last;
    if (!with) with = find_empty(at, address);
    if (with)
        edge_set_offset(empty, address + edge_shift(with));
    else if (!(empty->flags & EDGE_TAKEN))
        edge_set_offset(empty, placement_take(state, &state->overflow,
                                              &(segment){.start = address, .align = 1}, 1));
    empty->flags &= ~EDGE_TAKEN;
    at->empty = empty;
}

static um_status place_view(sweep *at, size_t index) {
    const revision *change = at->state->change;
    edge *view = table_edge(change->next, index);
    const uintptr_t base = edge_address(view);
    const uintptr_t target = (uintptr_t)view->target;
    const range_run around = find_around(at, view, base, NULL);
    const edge *with = around.last;
    if (target == base) {
        const edge *own = view->type->base ? find_base(at, view) : NULL;
        if (own) with = own;
        if (!with) with = find_empty(at, base);
    } else if (with && (target < around.start || target > around.end)) {
        if (!find_around(at, view, target, with).last) with = NULL;
    }
    if (!with) return ranges_refuse_view(&change->next->graph, index);
    edge_set_offset(view, target + edge_shift(with));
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
        for (size_t i = first; i < end; i++)
            if (!edge_has_range(table_edge(next, points->at[i].edge)))
                TRY(place_view(&at, points->at[i].edge));
    }
    return UM_OK;
}
