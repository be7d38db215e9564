/* The edges that one call adds to a table, and those that it takes out. */
#ifndef UM_IMAGE_REVISION_H
#define UM_IMAGE_REVISION_H

#include "image/table.h"

/* Starts zeroed. */
typedef struct revision {
    table *old;            /* NULL for a first copy */
    table *next;           /* the same, or a new table that replaces all of it */
    size_t first;          /* the edges of `next` from here on are the added ones */
    VECTOR(uint32_t) kin;  /* for each added edge: the old one that it inherits from, or NO_EDGE */
    VECTOR(uint32_t) gone; /* old edges that are dropped or inherited */
    range_list ranges;     /* the added ones that have room, by address */
    range_list placed;     /* once it is prepared: those that are not EDGE_INSIDE, by offset */
    size_t sorted;         /* how many edges `next` had at revision_sort */
} revision;

/* Whether an edge of the old table is in the next. */
static inline bool revision_keeps(const revision *change, size_t index) {
    return change->old == change->next && change->old->fates.at[index] < FATE_DROPPED;
}

/* The part of revision_prepare that needs no host address, and so may be done ahead of it. */
um_status revision_sort(revision *change);

/* Does all that can fail, once the added edges have their offsets in an image of that size. A new
 * table is then complete; without is_kept, only for gathering. What either kind tells of its
 * windows then holds after the commit too. */
um_status revision_prepare(revision *change, size_t image_size, bool is_kept);

/* Brings a table that is revised in place up to date. */
void revision_commit(revision *change);

void revision_release(revision *done);

#endif
