/* Where the ranges of a copy end, so that a pointer's room is only its own range. */
#ifndef UM_WALK_ROOMS_H
#define UM_WALK_ROOMS_H

#include "walk/ranges.h"

/* The ranges that lie within no other, or are empty and at the end of one, by rising offset. So
 * their ends rise too. */
typedef struct rooms {
    VECTOR(span) spans;
    VECTOR(uint32_t) index; /* for each 2^shift bytes: how many spans start before them */
    unsigned shift;
} rooms;

/* From ranges by rising key, where `origin` is the key of offset 0. Just those that the table has
 * stay in the list. */
um_status rooms_of(const graph *in, range_list *ranges, uintptr_t origin, rooms *table);

/* The span that offset lies in or just past, and that leaves it the most room; or NULL. */
const span *rooms_find(const rooms *table, size_t offset);

/* Has memory tools allow only the rooms from `offset` on, which is where `part` lies. */
um_status rooms_restrict(const rooms *table, size_t offset, const block *part);

void rooms_release(rooms *table);

#endif
