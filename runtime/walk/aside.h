/* Host memory that annotations read without going through the graph, as a global's or a context's.
 * A mirror may hold it too. */
#ifndef UM_WALK_ASIDE_H
#define UM_WALK_ASIDE_H

#include "type/type.h"

enum { SIDE_SPANS = 8, SIDE_POINTERS = 16 };

/* It may tell more than was read, but never less. Starts zeroed. */
typedef struct side_reads {
    size_t count;
    span spans[SIDE_SPANS]; /* whose offsets are addresses */
    size_t pointer_count;   /* above SIDE_POINTERS if they are too many to keep */
    struct side_pointer {
        const char *slot, *value;
    } pointers[SIDE_POINTERS]; /* each after those that led to it */
} side_reads;

void side_reads_add(side_reads *to, span added);
void side_reads_add_pointer(side_reads *to, const char *slot);
void side_reads_merge(side_reads *into, const side_reads *from);
bool side_reads_overlap(const side_reads *of, const char *start, const char *end);

/* False if a pointer has changed, so that something else may be read now. */
bool side_reads_are_current(const side_reads *of);

#endif
