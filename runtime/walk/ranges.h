/* A graph's edges in sorted order, and the segments that their ranges merge into. */
#ifndef UM_WALK_RANGES_H
#define UM_WALK_RANGES_H

#include "walk/graph.h"

enum {
    RANGE_SIMPLE = 1 << 0, /* `size` is both live and room, and holds its elements whole */
    RANGE_SHAPE = 1 << 1,  /* a walk reads it */
    RANGE_CONST = 1 << 2,
    RANGE_NODE = 1 << 3, /* one struct */
    RANGE_STARTS_BLOCK = 1 << 4
};

/* Holds enough that a sweep in sorted order seldom needs the edge. */
typedef struct range {
    uintptr_t key;
    uint64_t edge : PARENT_BITS;
    uint64_t size : 24;
    uint64_t align_log : 6;
    uint64_t flags : 6;
} range;

typedef VECTOR(range) range_list;

typedef enum range_order {
    RANGES_BY_ADDRESS, /* the edges that have a range */
    RANGES_BY_OFFSET,  /* the same, by their place in the image */
    VIEWS_BY_BASE,
    LINKS_BY_SLOT /* every edge but the root's, by its slot's place in the image */
} range_order;

/* The list starts zeroed, and is the caller's to release even after a failure. */
um_status ranges_of(const graph *of, range_order order, range_list *list);

/* By key. Those with equal keys end up in no particular order. */
um_status ranges_sort(range_list *list);

/* The position of the first range whose key is at least this. */
size_t ranges_find(const range_list *list, uintptr_t key);

static inline size_t range_live(const graph *in, const range *of) {
    return of->flags & RANGE_SIMPLE ? (size_t)of->size : (size_t)in->edges.at[of->edge].live;
}

static inline size_t range_room(const graph *in, const range *of) {
    return of->flags & RANGE_SIMPLE ? (size_t)of->size : (size_t)in->edges.at[of->edge].room;
}

/* Ranges that overlap or touch, and so keep their offsets in a copy. Two um blocks that merely
 * touch stay apart. */
typedef struct segment {
    size_t first, end; /* positions in the list */
    uintptr_t start;
    size_t size;
    size_t reach;  /* size, or more where a struct that ends in a tail sticks out */
    size_t align;  /* the largest that any of its types asks for */
    size_t skew;   /* by how much the host's memory misses that */
    bool is_shape; /* a walk reads some of it */
    bool is_node;  /* just one struct */
    bool has_root;
} segment;

/* Whether a new segment starts at a position, when the ranges before it reach to `end`. */
bool ranges_part_at(const range_list *list, size_t position, uintptr_t end);

segment segment_join(const graph *in, const range_list *list, size_t first);

/* For a RANGE_SIMPLE that touches no other. */
static inline segment segment_of_range(const range_list *list, size_t first) {
    const range alone = list->at[first];
    const size_t align = (size_t)1 << alone.align_log;
    return (segment){.first = first,
                     .end = first + 1,
                     .start = alone.key,
                     .size = alone.size,
                     .reach = alone.size,
                     .align = align,
                     .skew = alone.key & (align - 1),
                     .is_shape = alone.flags & RANGE_SHAPE,
                     .is_node = alone.flags & RANGE_NODE,
                     .has_root = alone.edge == 0};
}

/* The segment that starts at a position of a list that is sorted by address. */
static inline segment segment_at(const graph *in, const range_list *list, size_t first) {
    const range alone = list->at[first];
    if (!(alone.flags & RANGE_SIMPLE) ||
        (first + 1 < list->count && list->at[first + 1].key - alone.key <= alone.size))
        return segment_join(in, list, first);
    return segment_of_range(list, first);
}

/* Sets the offset of every view from those of the ranges, which must be set. Fails for a view that
 * points out of the graph. */
um_status ranges_place_views(graph *of, const range_list *by_address);

#endif
