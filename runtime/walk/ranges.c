#include "walk/ranges.h"

#include "base/error.h"
#include "base/threads.h"
#include "walk/scan.h"

static range range_of(const edge *of, size_t index, uintptr_t key) {
    const um_type *type = of->type;
    const um_type *item = type->element;
    const size_t room = of->room;
    const bool is_tail = type->kind == UM_KIND_TAIL;
    const bool is_simple = of->live == room && room < 1 << 24 && room >= item->size && !is_tail;
    const bool is_node = item->kind == UM_KIND_STRUCT && type->kind == UM_KIND_ONE;
    const bool is_shape = item->flags & UM_HAS_LINKS || type_has_sentinel(type);
    return (range){.key = key,
                   .edge = index,
                   .size = is_simple ? room : 0,
                   .align_log = is_tail ? 0 : (unsigned)__builtin_ctzl(item->align),
                   .flags = is_simple * RANGE_SIMPLE | is_shape * RANGE_SHAPE |
                            is_node * RANGE_NODE | (type->flags & UM_IS_CONST ? RANGE_CONST : 0) |
                            (of->flags & EDGE_STARTS_BLOCK ? RANGE_STARTS_BLOCK : 0)};
}

/* A tail is writable only if the struct that it ends is. */
static bool is_const_tail(const graph *in, const edge *tail) {
    while (tail->type->kind == UM_KIND_TAIL) tail = &in->edges.at[tail->parent];
    return tail->type->flags & UM_IS_CONST;
}

typedef struct listing {
    const graph *graph;
    range_order order;
    range *ranges;
    slicing slices;
    size_t counts[MAX_SLICES];
} listing;

static um_status list_slice(void *shared, size_t slice) {
    listing *job = shared;
    const graph *of = job->graph;
    const range_order order = job->order;
    const size_t first = slice_start(job->slices, slice);
    const size_t end = slice_start(job->slices, slice + 1);
    range *next = job->ranges + first;
    for (size_t i = first; i < end; i++) {
        const edge *each = &of->edges.at[i];
        const bool is_tail = each->type->kind == UM_KIND_TAIL;
        if (order <= RANGES_BY_OFFSET && edge_has_range(each)) {
            *next = range_of(
                each, i, order == RANGES_BY_OFFSET ? edge_offset(each) : (uintptr_t)each->target);
            if (is_tail && is_const_tail(of, each)) next->flags |= RANGE_CONST;
            next++;
        } else if (order == VIEWS_BY_BASE && each->type->kind == UM_KIND_VIEW) {
            *next++ = (range){.key = edge_base(each), .edge = i};
        } else if (order == LINKS_BY_SLOT && i > 0) {
            /* An empty tail has no slot within its struct, so the struct stands for it. */
            *next++ = (range){.key = is_tail ? edge_offset(each) : graph_slot_offset(of, each),
                              .edge = i};
        }
    }
    job->counts[slice] = (size_t)(next - job->ranges) - first;
    return UM_OK;
}

um_status ranges_of(const graph *of, range_order order, range_list *list) {
    TRY(VECTOR_RESERVE(*list, of->edges.count));
    listing job = {of, order, list->at, threads_slice(of->edges.count), {0}};
    threads_run_slices(list_slice, &job, job.slices);
    list->count = 0;
    for (size_t i = 0; i < job.slices.count; i++)
        VECTOR_CLOSE_UP(*list, slice_start(job.slices, i), job.counts[i]);
    return ranges_sort(list);
}

size_t ranges_find(const range_list *list, uintptr_t key) {
    size_t low = 0;
    size_t high = list->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (list->at[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool ranges_part_at(const range_list *list, size_t position, uintptr_t end) {
    const uintptr_t key = list->at[position].key;
    if (key != end || key == list->at[position - 1].key) return key > end;
    for (size_t i = position; i < list->count && list->at[i].key == key; i++)
        if (list->at[i].flags & RANGE_STARTS_BLOCK) return true;
    return false;
}

static inline void add_member(const graph *in, segment *whole, const range *member) {
    const size_t lead = member->key - whole->start;
    const size_t room = range_room(in, member);
    size_t reach = room;
    if (!(member->flags & RANGE_SIMPLE) && room > 0) {
        const um_type *type = in->edges.at[member->edge].type;
        if (type->kind != UM_KIND_TAIL && type->element->size > reach) reach = type->element->size;
    }
    if (lead + room > whole->size) whole->size = lead + room;
    if (lead + reach > whole->reach) whole->reach = lead + reach;
    const size_t align = (size_t)1 << member->align_log;
    if (align > whole->align && room > 0) {
        whole->align = align;
        whole->skew = member->key & (align - 1);
    }
    whole->is_shape |= (member->flags & RANGE_SHAPE) != 0;
    whole->is_node &= lead == 0 && member->flags & RANGE_NODE;
    whole->has_root |= member->edge == 0;
}

segment segment_join(const graph *in, const range_list *list, size_t first) {
    segment whole = {.first = first, .start = list->at[first].key, .align = 1, .is_node = true};
    add_member(in, &whole, &list->at[first]);
    for (whole.end = first + 1; whole.end < list->count; whole.end++) {
        if (ranges_part_at(list, whole.end, whole.start + whole.size)) break;
        add_member(in, &whole, &list->at[whole.end]);
    }
    return whole;
}

static um_status refuse_view(const graph *in, size_t index) {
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

static um_status join_views(graph *of, const range_list *ranges, const range_list *views) {
    segment around = segment_at(of, ranges, 0);
    for (const range *each = views->at; each < views->at + views->count; each++) {
        while (around.end < ranges->count && ranges->at[around.end].key <= each->key)
            around = segment_at(of, ranges, around.end);
        edge *view = &of->edges.at[each->edge];
        const size_t lead = (uintptr_t)view->target - around.start;
        if (each->key - around.start > around.size || lead > around.size)
            return refuse_view(of, each->edge);
        edge_set_offset(view, edge_offset(&of->edges.at[ranges->at[around.first].edge]) + lead);
    }
    return UM_OK;
}

um_status ranges_place_views(graph *of, const range_list *by_address) {
    if (by_address->count == of->edges.count) return UM_OK;
    range_list views = {0};
    um_status status = ranges_of(of, VIEWS_BY_BASE, &views);
    if (status == UM_OK && views.count > 0) status = join_views(of, by_address, &views);
    VECTOR_RELEASE(views);
    return status;
}
