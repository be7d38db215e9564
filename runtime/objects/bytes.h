/* Blocks of plain numbers that hold structs or pointers, as from a library's hook for malloc. Such
 * a block does not know how many it holds, and what follows them may be anything. */
#ifndef UM_OBJECTS_BYTES_H
#define UM_OBJECTS_BYTES_H

#include "walk/walker.h"

static inline bool is_seen_as(const um_type *pointee, const um_type *made_as) {
    return pointee && made_as->kind == UM_KIND_DATA && pointee->flags & UM_HAS_FOLLOWED;
}

/* After a walk that has marked what the root owns. Where no word or .count gave a length, it took
 * such a block to hold one object. This fails if further ones there would own more. */
um_status bytes_refuse_uncounted(walker *walk, bool is_root_counted);

#endif
