#include "walk/ranges.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/threads.h"
#include "walk/path.h"

/* What a range takes from its link's type. */
typedef struct traits {
    const um_type *type;
    size_t least_simple; /* size */
    range common;
} traits;

enum { KNOWN_TRAITS = 8 };

static traits traits_of(const um_type *type) {
    const bool is_tail = type->kind == UM_KIND_TAIL;
    return (traits){type,
                    is_tail ? SIZE_MAX : type->element->size,
                    {.align_log = is_tail ? 0 : (unsigned)__builtin_ctzl(type->element->align),
                     .flags = type_leads_to_shape(type) * RANGE_SHAPE |
                              type_is_node(type) * RANGE_NODE |
                              type_is_single(type) * RANGE_SINGLE}};
}

static inline range range_of(const edge *of, size_t index, uintptr_t key, traits *known) {
    traits *its = &known[(uintptr_t)of->type / sizeof(um_type) % KNOWN_TRAITS];
    if (its->type != of->type) *its = traits_of(of->type);
    const size_t room = of->room;
    const bool is_simple = of->live == room && room < 1 << 24 && room >= its->least_simple;
    const range own = {.edge = index,
                       .size = is_simple ? room : 0,
                       .flags = is_simple * RANGE_SIMPLE |
                                (of->flags & EDGE_STARTS_BLOCK ? RANGE_STARTS_BLOCK : 0)};
    return (range){.key = key, .length = own.length | its->common.length};
}

/* False if the edge is not one of the list's. */
__attribute__((always_inline)) static inline bool
list_edge(const graph *in, size_t index, range_order order, traits *known, range *listed) {
    const edge *of = &in->edges.at[index];
    *listed = (range){.edge = index};
    switch (order) {
    case DEPENDENTS_BY_ADDRESS:
        listed->key = edge_address(of);
        return edge_is_dependent(of);
    case LINKS_BY_SLOT:
        listed->key = graph_slot_offset(in, of);
        return of->type->kind != UM_KIND_TAIL;
    case LINKS_BY_ADDRESS:
        listed->key = (uintptr_t)graph_slot(in, of);
        return true;
    case LINKS_BY_PARENT:
        listed->key = edge_link_key(of->parent, of->slot);
        return !edge_is_retired(of);
    default:
        if (!edge_has_range(of) || (order == FILLED_BY_ADDRESS && of->room == 0 && index > 0))
            return false;
        *listed = range_of(
            of, index, order == RANGES_BY_OFFSET ? edge_offset(of) : (uintptr_t)of->target, known);
        return true;
    }
}

/* Each slice is listed twice if the first try leaves holes between them. */
typedef struct listing {
    const graph *graph;
    size_t first;
    range_order order;
    range *ranges;
    slicing slices;
    size_t starts[MAX_SLICES], counts[MAX_SLICES];
    bool is_sorted[MAX_SLICES];
} listing;

__attribute__((always_inline)) static inline void list_as(listing *job, size_t slice,
                                                          range_order order) {
    const graph in = *job->graph;
    const size_t end = job->first + slice_start(job->slices, slice + 1);
    range *const start = job->ranges + job->starts[slice];
    range *next = start;
    traits known[KNOWN_TRAITS];
    for (size_t i = 0; i < KNOWN_TRAITS; i++) known[i].type = NULL;
    uintptr_t last = 0;
    bool is_sorted = true;
    for (size_t i = job->first + slice_start(job->slices, slice); i < end; i++) {
        range listed;
        edge_fetch_ahead(&in.edges.at[i]);
        if (!in.edges.at[i].type || !list_edge(&in, i, order, known, &listed)) continue;
        is_sorted &= last <= listed.key;
        last = listed.key;
        *next++ = listed;
    }
    job->counts[slice] = (size_t)(next - start);
    job->is_sorted[slice] = is_sorted;
}

/* The orders that every copy needs have loops of their own. */
static um_status list_slice(void *shared, size_t slice) {
    listing *job = shared;
    if (job->order == FILLED_BY_ADDRESS)
        list_as(job, slice, FILLED_BY_ADDRESS);
    else if (job->order == RANGES_BY_OFFSET)
        list_as(job, slice, RANGES_BY_OFFSET);
    else if (job->order == LINKS_BY_PARENT)
        list_as(job, slice, LINKS_BY_PARENT);
    else
        list_as(job, slice, job->order);
    return UM_OK;
}

um_status ranges_of(const graph *of, size_t first, range_order order, range_list *list) {
    /* No slot holds the root. */
    if (first == 0 &&
        (order == LINKS_BY_SLOT || order == LINKS_BY_ADDRESS || order == LINKS_BY_PARENT))
        first = 1;
    list->count = 0;
    TRY(VECTOR_RESERVE(*list, of->edges.count - first));
    listing job = {.graph = of,
                   .first = first,
                   .order = order,
                   .ranges = list->at,
                   .slices = threads_slice(of->edges.count - first)};
    for (size_t i = 0; i < job.slices.count; i++) job.starts[i] = slice_start(job.slices, i);
    if (job.slices.items > 0) threads_run_slices(list_slice, &job, job.slices);
    bool has_holes = false;
    for (size_t i = 0; i < job.slices.count; list->count += job.counts[i++]) {
        has_holes |= job.starts[i] != list->count && job.counts[i] > 0;
        job.starts[i] = list->count;
    }
    if (has_holes) threads_run_slices(list_slice, &job, job.slices);
    bool is_sorted = true;
    for (size_t i = 0; i < job.slices.count; i++) {
        const size_t at = job.starts[i];
        is_sorted &= job.counts[i] == 0 ||
                     (job.is_sorted[i] && (at == 0 || list->at[at - 1].key <= list->at[at].key));
    }
    return is_sorted ? UM_OK : ranges_sort(list);
}

typedef struct touch_test {
    const graph *graph;
    const range_list *list;
    unsigned parting;
    slicing slices;
    atomic_bool has_found;
} touch_test;

static um_status test_slice(void *shared, size_t slice) {
    touch_test *job = shared;
    const range *end = job->list->at + slice_start(job->slices, slice + 1);
    bool has_found = false;
    for (const range *each = job->list->at + slice_start(job->slices, slice);
         each < end && !has_found; each++)
        has_found = each->key + range_room(job->graph, each) +
                        !(each[1].flags & job->parting && each[1].size > 0) >
                    each[1].key;
    if (has_found) atomic_store(&job->has_found, true);
    return UM_OK;
}

bool ranges_touch(const graph *in, const range_list *list, unsigned parting) {
    if (list->count < 2) return false;
    touch_test job = {
        .graph = in, .list = list, .parting = parting, .slices = threads_slice(list->count - 1)};
    threads_run_slices(test_slice, &job, job.slices);
    return atomic_load(&job.has_found);
}

/* Whether a new segment starts at a position, when the ranges before it reach to `end`. */
static bool ranges_part_at(const range_list *list, size_t position, uintptr_t end) {
    const uintptr_t key = list->at[position].key;
    if (key != end || key == list->at[position - 1].key) return key > end;
    for (size_t i = position; i < list->count && list->at[i].key == key; i++)
        if (list->at[i].flags & RANGE_STARTS_BLOCK) return true;
    return false;
}

static inline void add_member(const graph *in, segment *whole, const range *member) {
    const size_t lead = member->key - whole->start;
    const size_t room = range_room(in, member);
    const size_t reach =
        member->flags & RANGE_SIMPLE ? room : edge_reach(&in->edges.at[member->edge]);
    if (lead + room > whole->size) whole->size = lead + room;
    if (lead + reach > whole->reach) whole->reach = lead + reach;
    const size_t align = (size_t)1 << member->align_log;
    if (align > whole->align && room > 0) {
        whole->align = align;
        whole->skew = member->key & (align - 1);
    }
    whole->is_shape |= (member->flags & RANGE_SHAPE) != 0;
    whole->is_node &= lead == 0 && member->flags & RANGE_NODE;
    whole->is_single &= lead == 0 && member->flags & RANGE_SINGLE;
    whole->has_root |= member->edge == 0;
}

/* Passes over the ranges that follow the last member at once, and add nothing but their size. */
static inline void add_rows(const range_list *list, segment *whole) {
    const range last = list->at[whole->end];
    if (!(last.flags & RANGE_SIMPLE) || last.flags & RANGE_STARTS_BLOCK ||
        last.key == whole->start || last.size == 0)
        return;
    const range *each = &list->at[whole->end + 1];
    uintptr_t reached = whole->start + whole->size;
    for (const range *end = list->at + list->count; each + 1 < end; each++) {
        if (each->key != reached || each[1].key == reached || each->flags != last.flags ||
            each->align_log != last.align_log || each->edge == 0)
            break;
        reached += each->size;
    }
    whole->end = (size_t)(each - list->at) - 1;
    whole->size = reached - whole->start;
    if (whole->size > whole->reach) whole->reach = whole->size;
}

segment segment_join(const graph *in, const range_list *list, size_t first) {
    segment whole = {.first = first,
                     .start = list->at[first].key,
                     .align = 1,
                     .is_node = true,
                     .is_single = true};
    add_member(in, &whole, &list->at[first]);
    for (whole.end = first + 1; whole.end < list->count; whole.end++) {
        if (ranges_part_at(list, whole.end, whole.start + whole.size)) break;
        add_member(in, &whole, &list->at[whole.end]);
        add_rows(list, &whole);
    }
    return whole;
}

um_status ranges_refuse_view(const graph *in, size_t index) {
    const edge *view = &in->edges.at[index];
    if (view->type->base)
        return graph_fail(in, index, UM_ERROR_DANGLING,
                          "points out of the range that %s names, or that is not in the graph; "
                          "correct the pointer, or mark the field UM_HOST",
                          view->type->words);
    return graph_fail(in, index, UM_ERROR_DANGLING,
                      "is a view, but points out of the graph; start from what holds its target, "
                      "or give it a word that is followed");
}
