/* Edges in sorted order, which can be searched, added and removed one at a time. It holds only
 * their numbers, in pages; their keys are read from the graph. */
#ifndef UM_IMAGE_ORDER_H
#define UM_IMAGE_ORDER_H

#include "walk/ranges.h"

typedef enum order_kind {
    BY_PARENT, /* links, by their parent and then their slot */
    BY_HOST,   /* ranges and views, by their address */
    BY_OFFSET  /* ranges that are not EDGE_INSIDE, by their place in the image */
} order_kind;

/* Ranges sort by class first, and those of a class are alike in size. So what overlaps an address
 * starts close before it, in each class. Views and ranges that are EDGE_INSIDE have two of their
 * own, since there may be millions at one address. */
enum { CLASS_DEPENDENT, CLASS_READ_THROUGH, FIRST_SIZE_CLASS, ORDER_CLASSES = 13 };
enum {
    FIND_READ_THROUGH = 1 << CLASS_READ_THROUGH,
    FIND_DEPENDENTS = 1 << CLASS_DEPENDENT | FIND_READ_THROUGH,
    FIND_POINTS = FIND_DEPENDENTS | 1 << FIRST_SIZE_CLASS, /* and all empty ranges */
    FIND_RANGES = (1 << ORDER_CLASSES) - (1 << FIRST_SIZE_CLASS)
};

enum { PAGE_EDGES = 255 };

typedef struct order_page {
    uint32_t count; /* never 0; in a free page, the next free one + 1 */
    uint32_t edges[PAGE_EDGES];
} order_page;

/* A page in use, with the key of its first edge, so that a search reads only the page it ends in.
 */
typedef struct page_head {
    uint64_t key;
    uint32_t page;
} page_head;

/* Starts zeroed, but for its kind and graph. */
typedef struct order {
    order_kind kind;
    const graph *graph;
    VECTOR(order_page) pages;
    VECTOR(page_head) sequence;
    uint32_t free_page; /* + 1 */
    unsigned classes;   /* that it has ever held */
    size_t longest[ORDER_CLASSES];
} order;

/* Fills an empty order from up to two sorted lists that share no class. They keep their keys, but
 * not their align_log. With has_inside, those of the first list that are EDGE_INSIDE stay out. */
um_status order_fill(order *into, range_list *list, bool has_inside, range_list *more);

/* Neither fails, once there is room. Both pass over an edge that does not belong in the order. */
um_status order_reserve(order *in, size_t additions);
void order_add(order *to, size_t index);
void order_remove(order *from, size_t index);

void order_release(order *done);

/* Whether it is sorted, and holds just the edges that belong in it. */
bool order_is_valid(const order *checked);

/* ---- Searching ---- */

typedef struct order_cursor {
    uint32_t page, at;
} order_cursor;

static inline order_page *order_page_at(const order *in, size_t position) {
    return &in->pages.at[in->sequence.at[position].page];
}

/* NO_EDGE at the end. */
static inline size_t order_edge(const order *in, order_cursor at) {
    if (at.page == in->sequence.count) return NO_EDGE;
    return order_page_at(in, at.page)->edges[at.at];
}

static inline void order_step(const order *in, order_cursor *at) {
    if (++at->at == order_page_at(in, at->page)->count) *at = (order_cursor){at->page + 1, 0};
}

/* In BY_PARENT, moves to the first link of that parent at or after the slot, or else past it. It is
 * quick if the cursor is already near. */
void order_seek_link(const order *in, size_t parent, size_t slot, order_cursor *at);

/* Goes through the edges that overlap or touch a span. Starts zeroed; searches that come in rising
 * order with one of these are quicker. */
typedef struct search {
    const order *in;
    uintptr_t first, last;
    unsigned classes; /* that are left, the current one too */
    bool has_begun;   /* with that one */
    order_cursor at;
    uint32_t pages[ORDER_CLASSES];
    const uint32_t *batch;
    size_t left; /* of that */
} search;

static inline void search_for(search *state, const order *in, uintptr_t start, size_t size,
                              unsigned classes) {
    state->in = in;
    state->first = start;
    state->last = start + size;
    state->classes = classes & in->classes;
    state->has_begun = false;
    state->left = 0;
}

/* NO_EDGE when there are no more. */
size_t search_next(search *state);

/* The next few at once, and some that end before the span; 0 when there are no more. */
size_t search_batch(search *state, const uint32_t **edges);

#endif
