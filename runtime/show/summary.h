/* Boils a scene down to the items that a dump prints and a drawing has boxes for. */
#ifndef UM_SHOW_SUMMARY_H
#define UM_SHOW_SUMMARY_H

#include "show/scene.h"

/* Bytes that several pointers lead to count once. */
typedef struct totals {
    size_t links, ranges, flaws;
    size_t bytes[UM_SPACE_DEVICE + 1]; /* by space */
} totals;

/* One edge; or the same field in the further elements of an array. */
typedef struct item {
    size_t first, last, members; /* edges */
    size_t fewest, most;         /* live elements of any of them */
    size_t from;                 /* the item that it hangs from; for the root, itself */
    size_t next;                 /* in reading order; 0 at the end */
    bool is_folded;              /* it also stands for all that its edges lead to */
    bool is_picked;              /* a flaw out of the folded item that it hangs from */
    totals sum;
} item;

/* What is worked out for each edge. The root's number, 0, ends the lists. */
typedef struct lineage {
    uint32_t first_child, next_sibling;
    uint32_t owner; /* the edge whose range it lies in; or its own number */
    uint32_t item;
    size_t bytes; /* that no other edge counts */
} lineage;

/* The caller sets the scene, and zeroes the rest. */
typedef struct summary {
    const scene *scene;
    VECTOR(item) items; /* the root's first */
    VECTOR(lineage) lines;
    totals sum;
} summary;

um_status summary_make(summary *made);
void summary_release(summary *done);

/* Where the elements of an edge with a range start, and how many of so many bytes there are. */
const char *summary_start(const summary *of, size_t index);
size_t summary_count(const summary *of, size_t index, size_t bytes);

/* Whether it stands for more than one edge. */
static inline bool item_is_sum(const item *asked) {
    return asked->sum.links > 1;
}

#endif
