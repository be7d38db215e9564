/* What a walk finds: one edge for each pointer, in breadth-first order. */
#ifndef UM_WALK_GRAPH_H
#define UM_WALK_GRAPH_H

#include "base/text.h"
#include "base/vector.h"

enum { SLOT_BITS = 36, PARENT_BITS = 28 };

enum {
    EDGE_ADMITTED = 1 << 0,
    EDGE_CLOSED = 1 << 1,  /* its target is not read */
    EDGE_INLINE = 1 << 2,  /* its elements were scanned at once, in the scope of its own struct */
    EDGE_SCANNED = 1 << 3, /* all its elements were scanned in its turn */
    EDGE_IN_UM = 1 << 4,
    EDGE_STARTS_BLOCK = 1 << 5,
    EDGE_FROM_SPARE = 1 << 6 /* found in a spare element, or through one: its length may be stale */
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

/* A point between two elements of a walk, from which a replay can start. */
typedef struct checkpoint {
    size_t holder, element; /* the edge being scanned, and its next element */
    size_t edge_count;
} checkpoint;

/* Edge 0 points into it, so it does not move. */
typedef struct graph {
    VECTOR(edge) edges;
    VECTOR(checkpoint) checkpoints;
    size_t holders_end; /* no edge from here on was scanned in its turn */
    um_type root_link;
    bool is_replayable;
    bool is_arguments; /* the root is a kernel's parameters */
    size_t skipped;    /* elements of an array before the root, which paths count */
} graph;

/* Where a plan has put the target in its image. */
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

static inline bool edge_has_range(const edge *of) {
    return of->type->kind <= UM_KIND_ROOT;
}

/* Whether the edge's slot holds a pointer into the graph, which a copy must relocate. */
static inline bool edge_is_relocated(const edge *of) {
    return of->type->kind >= UM_KIND_ONE && of->type->kind <= UM_KIND_VIEW;
}

static inline size_t graph_slot_offset(const graph *in, const edge *of) {
    return edge_offset(&in->edges.at[of->parent]) + (size_t)of->slot;
}

static inline void graph_begin(graph *made) {
    made->skipped = 0;
    made->edges = (__typeof__(made->edges)){0};
    made->checkpoints = (__typeof__(made->checkpoints)){0};
}

static inline void graph_end(graph *done) {
    VECTOR_RELEASE(done->edges);
    VECTOR_RELEASE(done->checkpoints);
}

/* Adds the path of the value `leaf`, which lies `slot` bytes into the range of edge `holder`:
 * "World.cells[3].mass". However long it is, it fits in a line. */
void graph_add_path(const graph *in, size_t holder, size_t slot, const um_type *leaf, text *out);
void graph_add_edge_path(const graph *in, size_t index, text *out);

/* Adds the part of a path that lies inside one value: ".inner.rows[2]". */
void type_add_path(const um_type *type, size_t offset, const um_type *leaf, text *out);

/* Whether a pointer into the graph lies at that offset of a value, under any of its UM_IFs. */
bool type_has_pointer_at(const um_type *type, size_t offset);

/* Whether no arm of a union gives that pointer's bytes another meaning. */
bool type_has_only_pointer_at(const um_type *type, size_t offset);

/* Whether the value `leaf`, which lies at that offset, does so under no UM_IF. */
bool type_always_holds(const um_type *type, size_t offset, const um_type *leaf);

/* Records a failure whose cause follows the path of an edge, and returns status. */
__attribute__((format(printf, 4, 5), cold)) um_status
graph_fail(const graph *in, size_t index, um_status status, const char *format, ...);

#endif
