/* A graph's edges in sorted order, and the segments that their ranges merge into. */
#ifndef UM_WALK_RANGES_H
#define UM_WALK_RANGES_H

#include "walk/sort.h"

enum {
    RANGE_SIMPLE = 1 << 0, /* `size` is both live and room, and holds its elements whole */
    RANGE_SHAPE = 1 << 1,  /* a walk reads it */
    RANGE_NODE = 1 << 2,   /* one struct */
    RANGE_SINGLE = 1 << 3,
    RANGE_STARTS_BLOCK = 1 << 4
};

typedef enum range_order {
    RANGES_BY_ADDRESS,     /* the edges that have a range */
    RANGES_BY_OFFSET,      /* the same, by their place in the image */
    FILLED_BY_ADDRESS,     /* those of them that are not empty, and the root */
    DEPENDENTS_BY_ADDRESS, /* see edge_is_dependent */
    LINKS_BY_SLOT,         /* every edge that a slot holds, by the slot's place in the image */
    LINKS_BY_ADDRESS,      /* or on the host */
    LINKS_BY_PARENT
} range_order;

/* Lists edges from `first` on. The list is the caller's to release even after a failure. */
um_status ranges_of(const graph *of, size_t first, range_order order, range_list *list);

/* Whether any of a sorted list overlap or touch. One with a flag in `parting` may touch the last.
 */
bool ranges_touch(const graph *in, const range_list *list, unsigned parting);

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
    size_t reach;   /* size, or more where a struct that ends in a tail sticks out */
    size_t align;   /* the largest that any of its types asks for */
    size_t skew;    /* by how much the host's memory misses that */
    bool is_shape;  /* a walk reads some of it */
    bool is_node;   /* just one struct */
    bool is_single; /* which is UM_IS_SINGLE */
    bool has_root;
} segment;

segment segment_join(const graph *in, const range_list *list, size_t first);

/* Whether it is RANGE_SIMPLE, and no later range of a list that is sorted by address touches it. */
static inline bool range_is_alone(const range_list *list, size_t position) {
    const range *own = &list->at[position];
    return own->flags & RANGE_SIMPLE &&
           (position + 1 == list->count || own[1].key - own->key > own->size);
}

/* For one that is alone. */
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
                     .is_single = alone.flags & RANGE_SINGLE,
                     .has_root = alone.edge == 0};
}

/* The segment that starts at a position of a list that is sorted by address. */
static inline segment segment_at(const graph *in, const range_list *list, size_t first) {
    return range_is_alone(list, first) ? segment_of_range(list, first)
                                       : segment_join(in, list, first);
}

/* For a range that touches no other, where there is no list. */
static inline segment segment_of_edge(const edge *alone, size_t index) {
    const size_t align = alone->type->element->align;
    return (segment){.end = 1,
                     .start = (uintptr_t)alone->target,
                     .size = alone->room,
                     .reach = edge_reach(alone),
                     .align = align,
                     .skew = (uintptr_t)alone->target & (align - 1),
                     .is_shape = type_leads_to_shape(alone->type),
                     .is_node = type_is_node(alone->type),
                     .is_single = type_is_single(alone->type),
                     .has_root = index == 0};
}

/* Fails for a view that points out of the graph. */
um_status ranges_refuse_view(const graph *in, size_t index);

#endif
