/* The note for a field that covers less than its block. */
#ifndef UM_WALK_SHORTFALL_H
#define UM_WALK_SHORTFALL_H

#include "walk/graph.h"
#include "walk/heap.h"

void shortfalls_seek(const graph *whole);

/* Prints one note for each such field in the life of the process, unless the graph has more of the
 * block. It cannot fail. */
static inline void shortfalls_note(const graph *whole) {
    if (heap_is_known || type_has_no_word(whole->root_link.element)) shortfalls_seek(whole);
}

#endif
