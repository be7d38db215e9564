#include "image/order.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { CLASS_SHIFT = 59, FILLED_EDGES = PAGE_EDGES * 7 / 8 };

static inline unsigned class_of_size(size_t size) {
    return FIRST_SIZE_CLASS + (size ? (67 - (unsigned)__builtin_clzl(size)) / 4 : 0);
}

static inline unsigned class_of(order_kind kind, const edge *of) {
    if (kind == BY_PARENT) return 0;
    if (kind == BY_OFFSET || !(of->flags & EDGE_INSIDE || of->type->kind == UM_KIND_VIEW))
        return class_of_size(of->room);
    return of->type->flags & UM_IS_UNREAD ? CLASS_DEPENDENT : CLASS_READ_THROUGH;
}

static inline uintptr_t start_of(order_kind kind, const edge *of) {
    return kind == BY_OFFSET ? edge_offset(of) : edge_address(of);
}

static inline size_t size_of(unsigned in_class, const edge *of) {
    return in_class == CLASS_DEPENDENT || of->type->kind == UM_KIND_VIEW ? 0 : of->room;
}

/* An empty pointer may hold any bits. */
static inline uint64_t key_at(unsigned in_class, uintptr_t start) {
    const uint64_t limit = (UINT64_C(1) << CLASS_SHIFT) - 1;
    return (uint64_t)in_class << CLASS_SHIFT | (start < limit ? start : limit);
}

static inline uint64_t key_of(const order *in, size_t index) {
    const edge *of = &in->graph->edges.at[index];
    if (in->kind == BY_PARENT) return edge_link_key(of->parent, of->slot);
    return key_at(class_of(in->kind, of), start_of(in->kind, of));
}

static bool belongs(const order *in, size_t index) {
    const edge *of = &in->graph->edges.at[index];
    if (in->kind == BY_PARENT) return index > 0 && !edge_is_retired(of);
    if (in->kind == BY_OFFSET) return edge_has_range(of) && !(of->flags & EDGE_INSIDE);
    return edge_has_range(of) || of->type->kind == UM_KIND_VIEW;
}

static inline order_page *page_at(const order *in, size_t position) {
    return &in->pages.at[in->sequence.at[position]];
}

/* Edges with equal keys sort by their numbers. */
static inline bool precedes(const order *in, size_t edge_in, uint64_t key, size_t index) {
    const uint64_t own = key_of(in, edge_in);
    return own < key || (own == key && edge_in < index);
}

/* Where an edge with that key and number is, or would be; which may be just past a page's last. */
static order_cursor locate(const order *in, uint64_t key, size_t index, size_t hint) {
    size_t low = 0;
    size_t high = in->sequence.count;
    if (high == 0) return (order_cursor){0};
    for (size_t i = hint; i <= hint + 1 && i < high; i++) {
        if (precedes(in, page_at(in, i)->edges[0], key, index + 1))
            low = i;
        else
            high = i + (i == 0);
    }
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(precedes(in, page_at(in, middle)->edges[0], key, index + 1) ? &low : &high) = middle;
    }
    const order_page *page = page_at(in, low);
    size_t first = 0;
    for (size_t end = page->count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (precedes(in, page->edges[middle], key, index))
            first = middle + 1;
        else
            end = middle;
    }
    return (order_cursor){(uint32_t)low, (uint32_t)first};
}

static order_cursor seek(const order *in, uint64_t key, size_t hint) {
    const order_cursor found = locate(in, key, 0, hint);
    const bool is_past = in->sequence.count > 0 && found.at == page_at(in, found.page)->count;
    return is_past ? (order_cursor){found.page + 1, 0} : found;
}

void order_seek_link(const order *in, size_t parent, size_t slot, order_cursor *at) {
    const uint64_t key = edge_link_key(parent, slot);
    const size_t next = order_edge(in, *at);
    if (next != NO_EDGE && at->at > 0 && key_of(in, next) >= key &&
        key_of(in, page_at(in, at->page)->edges[at->at - 1]) < key)
        return;
    *at = seek(in, key, at->page);
}

size_t search_on(search *state) {
    const order *in = state->in;
    for (; state->classes; state->classes &= state->classes - 1, state->has_begun = false) {
        const unsigned wanted = (unsigned)__builtin_ctz(state->classes);
        if (!state->has_begun) {
            const size_t longest = in->longest[wanted];
            const uintptr_t from = state->first > longest ? state->first - longest : 0;
            state->at = seek(in, key_at(wanted, from), state->pages[wanted]);
            state->pages[wanted] = state->at.page;
            state->has_begun = true;
        }
        for (size_t index; (index = order_edge(in, state->at)) != NO_EDGE;) {
            const edge *next = &in->graph->edges.at[index];
            const uintptr_t start = start_of(in->kind, next);
            if (key_at(class_of(in->kind, next), start) > key_at(wanted, state->last)) break;
            order_step(in, &state->at);
            if (start <= state->last && start + size_of(wanted, next) >= state->first) return index;
        }
    }
    return NO_EDGE;
}

/* ---- Changing ---- */

static inline void note_size(order *in, unsigned in_class, size_t size) {
    in->classes |= 1U << in_class;
    if (size > in->longest[in_class]) in->longest[in_class] = size;
}

um_status order_reserve(order *in, size_t additions) {
    /* A page may be full now. Once it has split, it takes half a page's additions to split again.
     */
    const size_t most = in->sequence.count + additions / (PAGE_EDGES / 2) + 1;
    const size_t pages = in->sequence.count + (additions < most ? additions : most);
    TRY(VECTOR_RESERVE(in->pages, pages));
    return VECTOR_RESERVE(in->sequence, pages);
}

static order_page *insert_page(order *in, size_t position) {
    const uint32_t number = in->free_page ? in->free_page - 1 : (uint32_t)in->pages.count++;
    assert(in->pages.count <= in->pages.capacity && in->sequence.count < in->sequence.capacity);
    if (in->free_page) in->free_page = in->pages.at[number].count;
    uint32_t *at = &in->sequence.at[position];
    memmove(at + 1, at, (in->sequence.count++ - position) * sizeof *at);
    *at = number;
    in->pages.at[number].count = 0;
    return &in->pages.at[number];
}

void order_add(order *to, size_t index) {
    if (!belongs(to, index)) return;
    const edge *added = &to->graph->edges.at[index];
    note_size(to, class_of(to->kind, added), size_of(class_of(to->kind, added), added));
    order_cursor at = locate(to, key_of(to, index), index, 0);
    order_page *page = to->sequence.count ? page_at(to, at.page) : insert_page(to, 0);
    if (page->count == PAGE_EDGES) {
        order_page *upper = insert_page(to, at.page + 1);
        page->count = PAGE_EDGES / 2;
        upper->count = PAGE_EDGES - page->count;
        memcpy(upper->edges, page->edges + page->count, upper->count * sizeof *page->edges);
        if (at.at > page->count) {
            at.at -= page->count;
            page = upper;
        }
    }
    uint32_t *slot = &page->edges[at.at];
    memmove(slot + 1, slot, (page->count++ - at.at) * sizeof *slot);
    *slot = (uint32_t)index;
}

void order_remove(order *from, size_t index) {
    if (!belongs(from, index)) return;
    const order_cursor at = locate(from, key_of(from, index), index, 0);
    order_page *page = page_at(from, at.page);
    uint32_t *slot = &page->edges[at.at];
    assert(at.at < page->count && *slot == index);
    memmove(slot, slot + 1, (--page->count - at.at) * sizeof *slot);
    if (page->count > 0) return;
    uint32_t *number = &from->sequence.at[at.page];
    page->count = from->free_page;
    from->free_page = *number + 1;
    memmove(number, number + 1, (--from->sequence.count - at.page) * sizeof *number);
}

static int by_number(const void *a, const void *b) {
    return (int)((const range *)a)->edge - (int)((const range *)b)->edge;
}

/* Puts each range's class in its align_log, or ORDER_CLASSES if it stays out; and counts them. */
static void classify(order *in, range_list *list, bool has_inside, size_t *counts) {
    range *const end = list->at + list->count;
    const uintptr_t limit = in->kind == BY_PARENT ? UINTPTR_MAX : key_at(0, UINTPTR_MAX);
    for (range *each = list->at, *tie_end = each; each < end; each++) {
        if (each == tie_end) {
            while (++tie_end < end && (tie_end->key == each->key || each->key >= limit)) continue;
            if (tie_end - each > 1) qsort(each, (size_t)(tie_end - each), sizeof *each, by_number);
        }
        unsigned found = 0;
        if (each->flags & RANGE_SIMPLE && each->size > 0 && !has_inside) {
            found = class_of_size(each->size);
            note_size(in, found, each->size);
        } else if (in->kind != BY_PARENT) {
            const edge *of = &in->graph->edges.at[each->edge];
            found = has_inside && of->flags & EDGE_INSIDE ? ORDER_CLASSES : class_of(in->kind, of);
            if (found < ORDER_CLASSES) note_size(in, found, size_of(found, of));
        }
        each->align_log = found;
        counts[found]++;
    }
}

um_status order_fill(order *into, range_list *list, bool has_inside, range_list *more) {
    size_t counts[ORDER_CLASSES + 1] = {0};
    classify(into, list, has_inside, counts);
    if (more) classify(into, more, false, counts);
    order_cursor next[ORDER_CLASSES];
    size_t total = 0;
    for (size_t i = 0; i < ORDER_CLASSES; total += counts[i++])
        next[i] = (order_cursor){(uint32_t)(total / FILLED_EDGES), total % FILLED_EDGES};

    const size_t pages = (total + FILLED_EDGES - 1) / FILLED_EDGES;
    TRY(VECTOR_RESERVE(into->pages, pages + pages / 64));
    TRY(VECTOR_RESERVE(into->sequence, pages));
    into->pages.count = into->sequence.count = pages;
    for (size_t i = 0; i < pages; i++) {
        into->sequence.at[i] = (uint32_t)i;
        into->pages.at[i].count =
            (uint32_t)(i + 1 < pages ? FILLED_EDGES : total - i * FILLED_EDGES);
    }
    for (const range_list *from = list; from; from = from == list ? more : NULL) {
        for (const range *each = from->at; each < from->at + from->count; each++) {
            if (each->align_log == ORDER_CLASSES) continue;
            order_cursor *at = &next[each->align_log];
            into->pages.at[at->page].edges[at->at] = each->edge;
            if (++at->at == FILLED_EDGES) *at = (order_cursor){at->page + 1, 0};
        }
    }
    return UM_OK;
}

void order_release(order *done) {
    VECTOR_RELEASE(done->pages);
    VECTOR_RELEASE(done->sequence);
}

bool order_is_valid(const order *checked) {
    const graph *of = checked->graph;
    size_t missing = 0;
    for (size_t i = 0; i < of->edges.count; i++)
        missing += of->edges.at[i].type && belongs(checked, i);
    size_t last = NO_EDGE;
    order_cursor at = {0};
    for (size_t i; (i = order_edge(checked, at)) != NO_EDGE; order_step(checked, &at), missing--) {
        if (i >= of->edges.count || !of->edges.at[i].type || !belongs(checked, i) ||
            (last != NO_EDGE && !precedes(checked, last, key_of(checked, i), i)))
            return false;
        last = i;
    }
    return missing == 0;
}
