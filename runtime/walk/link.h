/* Reads one link of a scan as an edge, for a walk or a survey. */
#ifndef UM_WALK_LINK_H
#define UM_WALK_LINK_H

#include "walk/scan.h"

typedef struct link_value {
    const char *target;
    lengths size;
} link_value;

/* Where the link at `slot` leads. NULL makes no edge. */
static inline const char *link_target(const scanner *scan, const um_type *type, const char *slot) {
    if (type->kind == UM_KIND_TAIL) return scan->scope.self;
    return type->kind == UM_KIND_HOST ? slot : scan_pointer(slot);
}

/* For UM_FIRST, moves the target to the start of the range; or sets the scanner's flaw and returns
 * false. */
static inline bool link_shift(scanner *scan, const um_type *type, link_value *link) {
    ptrdiff_t bytes = 0;
    if (type_is_shifted(type) && !scan_first(scan, type, &bytes)) return false;
    link->target = shift_pointer(link->target, bytes);
    return true;
}

bool link_measure_slowly(scanner *scan, const um_type *type, const char *slot, link_value *link);

/* Fills in the size as an edge holds it, or sets the scanner's flaw and returns false. */
static inline bool link_measure(scanner *scan, const um_type *type, const char *slot,
                                link_value *link) {
    if (type->kind == UM_KIND_LEN) return scan_lengths(scan, type, &link->size);
    if (type->kind != UM_KIND_ONE || type->capacity)
        return link_measure_slowly(scan, type, slot, link);
    link->size.live = link->size.room = type_span(type->element, 1);
    return true;
}

#endif
