/* Where the ranges of a clone or mirror end, so that a pointer's room is only its own range. */
#ifndef UM_WALK_ROOMS_H
#define UM_WALK_ROOMS_H

#include "base/vector.h"
#include "memory/memory.h"

/* The ranges that lie within no other, by rising offset. So their ends rise too. */
typedef struct rooms {
    VECTOR(span) spans;
    VECTOR(uint32_t) index; /* for each 2^shift bytes: how many spans start before them */
    unsigned shift;
} rooms;

/* Takes ranges by rising offset, into a list that has room. True if the range is now its last. */
static inline bool rooms_add(span *spans, size_t *count, span range) {
    if (*count > 0) {
        const span last = spans[*count - 1];
        if (range.offset + range.size <= last.offset + last.size) return false;
        if (range.offset == last.offset) --*count;
    }
    spans[(*count)++] = range;
    return true;
}

/* Makes the index, once all spans are in. */
um_status rooms_finish(rooms *table);

/* The span that offset lies in or just past, and that leaves it the most room; or NULL. */
const span *rooms_find(const rooms *table, size_t offset);

/* Has memory tools allow only the rooms from `offset` on, which is where `part` lies. */
um_status rooms_restrict(const rooms *table, size_t offset, const block *part);

void rooms_release(rooms *table);

#endif
