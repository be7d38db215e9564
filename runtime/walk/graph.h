/* What a walk finds: one edge for each pointer, in breadth-first order. */
#ifndef UM_WALK_GRAPH_H
#define UM_WALK_GRAPH_H

#include <string.h>

#include "base/vector.h"
#include "type/type.h"

enum { SLOT_BITS = 36, PARENT_BITS = 28, NO_EDGE = (1 << PARENT_BITS) - 1 };

enum {
    EDGE_ADMITTED = 1 << 0,
    EDGE_CLOSED = 1 << 1,  /* its target is not read */
    EDGE_INLINE = 1 << 2,  /* its elements were scanned at once, in the scope of its own struct */
    EDGE_SCANNED = 1 << 3, /* some or all of its elements were scanned in its turn */
    EDGE_IN_UM = 1 << 4,
    EDGE_STARTS_BLOCK = 1 << 5,
    EDGE_FROM_SPARE =
        1 << 6,             /* found in a spare element, or through one: its length may be stale */
    EDGE_UNPLACED = 1 << 6, /* in a table: empty, and to be placed anew by the next push */
    EDGE_INSIDE = 1 << 7    /* in a table: another range has all its bytes */
};

/* A mirror keeps its edges, so they are packed into 40 bytes. Edge 0 leads to the root.
 *
 * A tail is an edge whose range starts at its struct. A view has no range: see edge_base. A UM_HOST
 * field's live is its size. */
typedef struct edge {
    const char *target;
    const um_type *type;
    uint64_t live : 40; /* in bytes, as is room */
    uint64_t offset_low : 24;
    uint64_t room : 40;
    uint64_t offset_high : 16;
    uint64_t flags : 8;
    uint64_t slot : SLOT_BITS; /* where the pointer lies, from its parent's target */
    uint64_t parent : PARENT_BITS;
} edge;

/* Elements of an array, from first to end - 1. */
typedef struct elements {
    size_t first, end;
} elements;

/* Those that an edge scanned, where earlier edges had scanned the others. */
typedef struct share {
    size_t edge;
    elements scanned;
} share;

/* Edge 0 points into it, so it does not move. */
typedef struct graph {
    VECTOR(edge) edges;
    VECTOR(share) shares; /* by rising edge */
    /* In a table whose types have UM_FIRST: the graph_lead of each edge, as it was last moved. */
    VECTOR(ptrdiff_t) leads;
    um_type root_link;
    bool shares_under_up; /* an object that UM_LOOKS_ABOVE has several pointers to it */
    bool is_arguments;    /* the root is a kernel's parameters */
    size_t skipped;       /* elements of an array before the root, which paths count */
} graph;

/* GCC drops a call that does nothing but __builtin_prefetch. */
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* For a pass through all edges. It may fetch what lies past them, which does no harm. */
static inline void edge_fetch_ahead(const edge *now) {
    prefetch(shift_pointer((const char *)now, 64 * sizeof *now));
}

/* The first and the last of a few cache lines of its elements, which lie at `items`. */
static inline void edge_prefetch(const edge *of, const char *items) {
    prefetch(items);
    prefetch(shift_pointer(items, of->live < 128 ? (ptrdiff_t)of->live - 1 : 64));
}

/* Where the target lies in an image. */
static inline size_t edge_offset(const edge *of) {
    return (size_t)of->offset_high << 24 | of->offset_low;
}

static inline void edge_set_offset(edge *of, size_t offset) {
    of->offset_low = offset & 0xFFFFFF;
    of->offset_high = (offset >> 24) & 0xFFFF;
}

/* The pointer of a view's UM_VIEW_OF, or else its target. live and room are how far that lies
 * before or after the target. */
static inline uintptr_t edge_base(const edge *view) {
    return (uintptr_t)view->target - (size_t)view->live + (size_t)view->room;
}

static inline uintptr_t edge_address(const edge *of) {
    return of->type->kind == UM_KIND_VIEW ? edge_base(of) : (uintptr_t)of->target;
}

/* What turns the host addresses of a range into its offsets. */
static inline uintptr_t edge_shift(const edge *of) {
    return edge_offset(of) - (uintptr_t)of->target;
}

/* Where in the image a range's room has some of these host addresses. */
static inline span edge_shared_room(const edge *of, span host) {
    const uintptr_t start = (uintptr_t)of->target;
    const uintptr_t first = host.offset > start ? host.offset : start;
    uintptr_t end = host.offset + host.size;
    if (start + of->room < end) end = start + of->room;
    return (span){first + edge_shift(of), end > first ? end - first : 0};
}

/* A range's room, or more where a struct that ends in a tail lacks its padding. */
static inline size_t edge_reach(const edge *of) {
    const size_t size = of->type->element->size;
    return of->room > 0 && of->room < size && of->type->kind != UM_KIND_TAIL ? size : of->room;
}

static inline uint64_t edge_link_key(size_t parent, size_t slot) {
    return (uint64_t)parent << SLOT_BITS | slot;
}

/* In a table: room that a pull has found to be no longer live, but that something points into. No
 * slot holds it. */
static inline bool edge_is_retired(const edge *of) {
    return of->parent == NO_EDGE;
}

static inline bool edge_has_range(const edge *of) {
    return type_is(of->type, KINDS_WITH_RANGE);
}

/* By a pull. A tail is neither: that depends on other edges, which may change while it stays. */
static inline bool edge_is_always_written(const edge *of) {
    return of->type->kind != UM_KIND_TAIL && !(of->type->flags & UM_IS_CONST);
}

static inline bool edge_is_never_written(const edge *of) {
    return of->type->kind != UM_KIND_TAIL && of->type->flags & UM_IS_CONST;
}

/* Whether the edge's slot holds a pointer into the graph, which a copy must relocate. */
static inline bool edge_is_relocated(const edge *of) {
    return type_is(of->type, KINDS_RELOCATED);
}

/* Whether it lies wherever another range does: a view, an empty range, or one that is EDGE_INSIDE.
 */
static inline bool edge_is_dependent(const edge *of) {
    return of->type->kind == UM_KIND_VIEW || of->flags & EDGE_INSIDE ||
           (of->room == 0 && of->type->kind != UM_KIND_ROOT && edge_has_range(of));
}

/* Whether the links of its elements are edges of its own, or for a tail, of its parent's. */
static inline bool edge_is_holder(const edge *of) {
    return of->flags & (EDGE_SCANNED | EDGE_INLINE);
}

static inline const char *graph_slot(const graph *in, const edge *of) {
    return in->edges.at[of->parent].target + of->slot;
}

/* How far after the start of its range a pointer lies, which only UM_FIRST makes other than 0. */
static inline ptrdiff_t graph_lead(const graph *in, size_t index) {
    const edge *of = &in->edges.at[index];
    if (!type_is_shifted(of->type) || edge_is_retired(of)) return 0;
    if (index < in->leads.count) return in->leads.at[index];
    uintptr_t pointer = 0;
    memcpy(&pointer, graph_slot(in, of), sizeof pointer);
    return (ptrdiff_t)(pointer - (uintptr_t)of->target);
}

/* The index that the program knows the first element of a range by. */
static inline ptrdiff_t graph_first_index(const graph *in, size_t index) {
    if (index == 0) return (ptrdiff_t)in->skipped;
    const ptrdiff_t lead = graph_lead(in, index);
    return lead ? -lead / (ptrdiff_t)element_size(in->edges.at[index].type->element) : 0;
}

static inline size_t graph_slot_offset(const graph *in, const edge *of) {
    return edge_offset(&in->edges.at[of->parent]) + (size_t)of->slot;
}

static inline share *graph_find_share(const graph *in, size_t index) {
    for (size_t low = 0, high = in->shares.count; low < high;) {
        share *middle = &in->shares.at[low + (high - low) / 2];
        if (middle->edge == index) return middle;
        if (middle->edge < index)
            low += (high - low) / 2 + 1;
        else
            high = low + (high - low) / 2;
    }
    return NULL;
}

/* The elements whose links a holder has as edges. */
static inline elements graph_scanned(const graph *in, size_t index) {
    const edge *holder = &in->edges.at[index];
    const size_t count = type_count(holder->type->element, holder->live);
    const share *part = count > 1 ? graph_find_share(in, index) : NULL;
    return part ? part->scanned : (elements){0, count};
}

static inline void graph_begin(graph *made) {
    made->skipped = 0;
    made->edges = (__typeof__(made->edges)){0};
    made->shares = (__typeof__(made->shares)){0};
    made->leads = (__typeof__(made->leads)){0};
}

static inline void graph_end(graph *done) {
    VECTOR_RELEASE(done->edges);
    VECTOR_RELEASE(done->shares);
    VECTOR_RELEASE(done->leads);
}

#endif
