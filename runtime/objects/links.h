/* What a type says about ownership and tails, whatever its value is. */
#ifndef UM_OBJECTS_LINKS_H
#define UM_OBJECTS_LINKS_H

#include "type/type.h"

/* Whether its bits alone do not tell all that it owns. */
static inline bool link_is_deep(const um_type *link) {
    return link->element->flags & UM_HAS_FOLLOWED || type_is_shifted(link);
}

/* Whether it stands for all of a block that it leads to the start of, as a root does. */
static inline bool link_goes_by_block(const um_type *link) {
    return type_has_no_word(link) &&
           (link->element->kind != UM_KIND_DATA || link->element->id == UM_VOID_ID_);
}

bool type_has_tail(const um_type *type);

/* The tail that a type always ends in, whose offset it adds; NULL if a UM_IF decides. */
const um_type *type_fixed_tail(const um_type *type, size_t *offset);

#endif
