#include "image/order.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/threads.h"

enum { CLASS_SHIFT = 59, FILLED_EDGES = PAGE_EDGES * 7 / 8, SMALL_RANGE = 4095 };

enum { PROBES = 16, CACHED_PAGES = 64 };

/* Copies go through an image by offset, which is quickest if all small ranges come in one row. */
static inline unsigned class_of_size(order_kind kind, size_t size) {
    if (kind == BY_OFFSET) size |= SMALL_RANGE;
    return FIRST_SIZE_CLASS + (size ? (67 - (unsigned)__builtin_clzl(size)) / 4 : 0);
}

static inline unsigned class_of(order_kind kind, const edge *of) {
    if (kind == BY_PARENT) return 0;
    if (kind == BY_OFFSET || !(of->flags & EDGE_INSIDE || of->type->kind == UM_KIND_VIEW))
        return class_of_size(kind, of->room);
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

/* Edges with equal keys sort by their numbers. */
static inline bool precedes(const order *in, size_t edge_in, uint64_t key, size_t index) {
    const uint64_t own = key_of(in, edge_in);
    return own < key || (own == key && edge_in < index);
}

static inline bool starts_by(const order *in, size_t position, uint64_t key, size_t index) {
    const uint64_t own = in->sequence.at[position].key;
    return own < key || (own == key && order_page_at(in, position)->edges[0] <= index);
}

/* In a large order each probe misses the cache, so those of the next few steps are fetched at once.
 */
static inline void fetch_probes(const order *in, const order_page *page, size_t first, size_t end) {
    for (size_t i = 1; i < PROBES; i++)
        prefetch(&in->graph->edges.at[page->edges[first + (end - first) * i / PROBES]].type + 1);
}

/* The first of a page's edges from `first` on that does not precede that key and number. */
static size_t locate_in(const order *in, const order_page *page, size_t first, uint64_t key,
                        size_t index) {
    size_t fetched = in->sequence.count > CACHED_PAGES ? PAGE_EDGES : 0;
    for (size_t end = page->count; first < end;) {
        if (end - first <= fetched) {
            fetch_probes(in, page, first, end);
            fetched = (end - first) / PROBES;
        }
        const size_t middle = first + (end - first) / 2;
        if (precedes(in, page->edges[middle], key, index))
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Where an edge with that key and number is, or would be; which may be just past a page's last. */
static order_cursor locate(const order *in, uint64_t key, size_t index, size_t hint) {
    size_t low = 0;
    size_t high = in->sequence.count;
    if (high == 0) return (order_cursor){0};
    for (size_t i = hint; i <= hint + 1 && i < high; i++) {
        if (starts_by(in, i, key, index))
            low = i;
        else
            high = i + (i == 0);
    }
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(starts_by(in, middle, key, index) ? &low : &high) = middle;
    }
    return (order_cursor){(uint32_t)low,
                          (uint32_t)locate_in(in, order_page_at(in, low), 0, key, index)};
}

static order_cursor seek(const order *in, uint64_t key, size_t hint) {
    const order_cursor found = locate(in, key, 0, hint);
    const bool is_past = in->sequence.count > 0 && found.at == order_page_at(in, found.page)->count;
    return is_past ? (order_cursor){found.page + 1, 0} : found;
}

void order_seek_link(const order *in, size_t parent, size_t slot, order_cursor *at) {
    const uint64_t key = edge_link_key(parent, slot);
    const size_t next = order_edge(in, *at);
    if (next != NO_EDGE && at->at > 0 && key_of(in, next) >= key &&
        key_of(in, order_page_at(in, at->page)->edges[at->at - 1]) < key)
        return;
    *at = seek(in, key, at->page);
}

/* Where the edges that a search wants end in the cursor's page. */
static size_t end_of_batch(const search *state, unsigned wanted) {
    const order *in = state->in;
    const order_page *page = order_page_at(in, state->at.page);
    const uint64_t last = key_at(wanted, state->last);
    if (state->at.page + 1 < in->sequence.count && in->sequence.at[state->at.page + 1].key <= last)
        return page->count;
    size_t end = state->at.at;
    const size_t near = state->last - state->first > SMALL_RANGE ? end + 1 : end + PROBES;
    for (; end < page->count && end < near; end++)
        if (key_of(in, page->edges[end]) > last) return end;
    return locate_in(in, page, end, last, NO_EDGE);
}

size_t search_batch(search *state, const uint32_t **edges) {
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
        if (state->at.page == in->sequence.count) continue;
        const order_page *page = order_page_at(in, state->at.page);
        const size_t first = state->at.at;
        const size_t end = end_of_batch(state, wanted);
        if (end == first) continue;
        *edges = &page->edges[first];
        state->at = (order_cursor){state->at.page + 1, 0};
        if (end < page->count) state->at.page = (uint32_t)in->sequence.count;
        return end - first;
    }
    return 0;
}

size_t search_next(search *state) {
    for (;;) {
        if (state->left == 0) state->left = search_batch(state, &state->batch);
        if (state->left == 0) return NO_EDGE;
        state->left--;
        const size_t index = *state->batch++;
        const edge *next = &state->in->graph->edges.at[index];
        const uintptr_t start = start_of(state->in->kind, next);
        const size_t size = size_of((unsigned)__builtin_ctz(state->classes), next);
        if (start <= state->last && start + size >= state->first) return index;
    }
}

/* ---- Changing ---- */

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
    page_head *at = &in->sequence.at[position];
    memmove(at + 1, at, (in->sequence.count++ - position) * sizeof *at);
    at->page = number;
    in->pages.at[number].count = 0;
    return &in->pages.at[number];
}

static void note_head(order *in, size_t position) {
    in->sequence.at[position].key = key_of(in, order_page_at(in, position)->edges[0]);
}

void order_add(order *to, size_t index) {
    if (!belongs(to, index)) return;
    const edge *added = &to->graph->edges.at[index];
    const unsigned its = class_of(to->kind, added);
    to->classes |= 1U << its;
    if (size_of(its, added) > to->longest[its]) to->longest[its] = size_of(its, added);
    order_cursor at = locate(to, key_of(to, index), index, 0);
    order_page *page = to->sequence.count ? order_page_at(to, at.page) : insert_page(to, 0);
    if (page->count == PAGE_EDGES) {
        order_page *upper = insert_page(to, at.page + 1);
        page->count = PAGE_EDGES / 2;
        upper->count = PAGE_EDGES - page->count;
        memcpy(upper->edges, page->edges + page->count, upper->count * sizeof *page->edges);
        note_head(to, at.page + 1);
        if (at.at > page->count) {
            at = (order_cursor){at.page + 1, at.at - page->count};
            page = upper;
        }
    }
    uint32_t *slot = &page->edges[at.at];
    memmove(slot + 1, slot, (page->count++ - at.at) * sizeof *slot);
    *slot = (uint32_t)index;
    if (at.at == 0) note_head(to, at.page);
}

void order_remove(order *from, size_t index) {
    if (!belongs(from, index)) return;
    const order_cursor at = locate(from, key_of(from, index), index, 0);
    order_page *page = order_page_at(from, at.page);
    uint32_t *slot = &page->edges[at.at];
    assert(at.at < page->count && *slot == index);
    memmove(slot, slot + 1, (--page->count - at.at) * sizeof *slot);
    if (page->count > 0) {
        if (at.at == 0) note_head(from, at.page);
        return;
    }
    page_head *head = &from->sequence.at[at.page];
    page->count = from->free_page;
    from->free_page = head->page + 1;
    memmove(head, head + 1, (--from->sequence.count - at.page) * sizeof *head);
}

static int by_number(const void *a, const void *b) {
    return (int)((const range *)a)->edge - (int)((const range *)b)->edge;
}

/* Threads deal a sorted list out to the classes, a slice each. */
typedef struct dealing {
    order *into;
    range_list *list;
    bool has_inside;
    slicing slices;
    size_t starts[MAX_SLICES + 1];
    uint32_t next[MAX_SLICES][ORDER_CLASSES + 1]; /* first a count, then a position */
    uint8_t sole_classes[MAX_SLICES];             /* ORDER_CLASSES where there are several */
} dealing;

static bool are_tied(const order *in, const range *first) {
    return first[0].key == first[1].key ||
           (in->kind == BY_HOST && first->key >= key_at(0, UINTPTR_MAX));
}

static void break_ties(const order *in, range *each, const range *end) {
    for (; each + 1 < end; each++) {
        if (!are_tied(in, each)) continue;
        range *const first = each;
        while (each + 1 < end && are_tied(in, each)) each++;
        qsort(first, (size_t)(each + 1 - first), sizeof *first, by_number);
    }
}

/* ORDER_CLASSES if it stays out. */
__attribute__((noinline)) static unsigned class_of_edge(const dealing *job, size_t index,
                                                        size_t *size) {
    const edge *of = &job->into->graph->edges.at[index];
    const unsigned found =
        job->has_inside && of->flags & EDGE_INSIDE ? ORDER_CLASSES : class_of(job->into->kind, of);
    *size = size_of(found, of);
    return found;
}

static inline size_t most_of(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Puts the class of each range in its align_log. */
static void classify_each(const dealing *job, range *each, const range *end, uint32_t *counts,
                          size_t *longest) {
    const size_t least = job->into->kind == BY_OFFSET ? SMALL_RANGE : 0;
    const bool has_inside = job->has_inside;
    for (; each < end; each++) {
        const range listed = *each;
        size_t size = listed.size, own_size = 0;
        unsigned found = class_of_size(BY_HOST, size | least | 1);
        if (size == 0 || has_inside) {
            found = class_of_edge(job, listed.edge, &own_size);
            size = own_size;
        }
        each->length =
            (listed.length & ~(range){.align_log = 63}.length) | (range){.align_log = found}.length;
        counts[found]++;
        if (size > longest[found]) longest[found] = size;
    }
}

static um_status classify_slice(void *shared, size_t slice) {
    dealing *job = shared;
    const order *in = job->into;
    uint32_t counts[ORDER_CLASSES + 1] = {0};
    size_t longest[ORDER_CLASSES + 1] = {0};
    range *const first = job->list->at + job->starts[slice];
    const range *end = job->list->at + job->starts[slice + 1];
    if (first == end) return UM_OK;
    size_t least = first->size, most = least;
    bool has_ties = end - first > 1 && are_tied(in, end - 2);
    for (const range *each = first + 1; each < end; each++) {
        least = each->size < least ? each->size : least;
        most = most_of(each->size, most);
        has_ties |= each[-1].key == each->key;
    }
    if (has_ties) break_ties(in, first, end);
    const unsigned sole = in->kind == BY_PARENT ? 0 : class_of_size(in->kind, most);
    const bool are_alike = in->kind == BY_PARENT || (least > 0 && !job->has_inside &&
                                                     class_of_size(in->kind, least) == sole);
    job->sole_classes[slice] = (uint8_t)(are_alike ? sole : ORDER_CLASSES);
    if (are_alike) {
        counts[sole] = (uint32_t)(end - first);
        longest[sole] = most;
    } else {
        classify_each(job, first, end, counts, longest);
    }
    memcpy(job->next[slice], counts, sizeof counts);
    for (size_t i = 0; i < ORDER_CLASSES; i++)
        for (size_t *known = &job->into->longest[i], was = 0; was < longest[i];)
            if (__atomic_compare_exchange_n(known, &was, longest[i], false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED))
                break;
    return UM_OK;
}

/* Puts edges at the order's places from `at` on. */
static void put_in_row(order *into, size_t at, const uint32_t *edges, size_t count) {
    while (count > 0) {
        const size_t within = at % FILLED_EDGES;
        const size_t taken = count < FILLED_EDGES - within ? count : FILLED_EDGES - within;
        memcpy(into->pages.at[at / FILLED_EDGES].edges + within, edges, taken * sizeof *edges);
        if (within == 0) into->sequence.at[at / FILLED_EDGES].key = key_of(into, *edges);
        at += taken;
        edges += taken;
        count -= taken;
    }
}

/* A batch is sifted once for each class, since a branch on the class could not be foretold. */
static um_status deal_slice(void *shared, size_t slice) {
    enum { BATCH = 512 };
    dealing *job = shared;
    const range *end = job->list->at + job->starts[slice + 1];
    const unsigned sole = job->sole_classes[slice];
    for (const range *batch = job->list->at + job->starts[slice]; batch < end;) {
        const size_t size = end - batch < BATCH ? (size_t)(end - batch) : BATCH;
        uint32_t edges[BATCH], sifted[BATCH];
        uint8_t classes[BATCH];
        unsigned left = 0;
        for (size_t i = 0; i < size; i++) edges[i] = batch[i].edge;
        for (size_t i = 0; sole == ORDER_CLASSES && i < size; i++)
            left |= 1U << (classes[i] = batch[i].align_log);
        if (sole < ORDER_CLASSES) {
            put_in_row(job->into, job->next[slice][sole], edges, size);
            job->next[slice][sole] += size;
        }
        for (left &= (1U << ORDER_CLASSES) - 1; left; left &= left - 1) {
            const unsigned wanted = (unsigned)__builtin_ctz(left);
            size_t count = 0;
            for (size_t i = 0; i < size; i++) {
                sifted[count] = edges[i];
                count += classes[i] == wanted;
            }
            put_in_row(job->into, job->next[slice][wanted], sifted, count);
            job->next[slice][wanted] += count;
        }
        batch += size;
    }
    return UM_OK;
}

static void classify(dealing *job) {
    const size_t count = job->list ? job->list->count : 0;
    if (count == 0) return;
    job->slices = threads_slice(count);
    for (size_t i = 1; i <= job->slices.count; i++) {
        size_t at = slice_start(job->slices, i);
        if (at < job->starts[i - 1]) at = job->starts[i - 1];
        while (at < count && are_tied(job->into, &job->list->at[at - 1])) at++;
        job->starts[i] = at;
    }
    threads_run_slices(classify_slice, job, job->slices);
}

um_status order_fill(order *into, range_list *list, bool has_inside, range_list *more) {
    dealing jobs[] = {{.into = into, .list = list, .has_inside = has_inside},
                      {.into = into, .list = more}};
    classify(&jobs[0]);
    classify(&jobs[1]);
    uint32_t total = 0;
    for (size_t i = 0; i < ORDER_CLASSES; i++) {
        for (dealing *job = jobs; job < jobs + 2; job++) {
            for (size_t slice = 0; slice < job->slices.count; slice++) {
                if (job->next[slice][i] > 0) into->classes |= 1U << i;
                total += job->next[slice][i];
                job->next[slice][i] = total - job->next[slice][i];
            }
        }
    }
    const size_t pages = (total + FILLED_EDGES - 1) / FILLED_EDGES;
    TRY(VECTOR_RESERVE(into->pages, pages + pages / 64));
    TRY(VECTOR_RESERVE(into->sequence, pages));
    into->pages.count = into->sequence.count = pages;
    threads_run_slices(deal_slice, &jobs[0], jobs[0].slices);
    threads_run_slices(deal_slice, &jobs[1], jobs[1].slices);
    for (size_t i = 0; i < pages; i++) {
        into->sequence.at[i].page = (uint32_t)i;
        into->pages.at[i].count =
            (uint32_t)(i + 1 < pages ? FILLED_EDGES : total - i * FILLED_EDGES);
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
            (at.at == 0 && checked->sequence.at[at.page].key != key_of(checked, i)) ||
            (last != NO_EDGE && !precedes(checked, last, key_of(checked, i), i)))
            return false;
        last = i;
    }
    return missing == 0;
}
