/* Host memory that annotations read without going through the graph, as a global's or a context's.
 * A mirror may hold it too. */
#ifndef UM_WALK_ASIDE_H
#define UM_WALK_ASIDE_H

#include "type/type.h"

enum { SIDE_SPANS = 8 };

/* It may tell more than was read, but never less. Starts zeroed. */
typedef struct side_reads {
    size_t count;
    bool has_pointers;
    span spans[SIDE_SPANS]; /* whose offsets are addresses */
} side_reads;

void side_reads_add(side_reads *to, span added);
void side_reads_merge(side_reads *into, const side_reads *from);
bool side_reads_overlap(const side_reads *of, const char *start, const char *end);

#endif
