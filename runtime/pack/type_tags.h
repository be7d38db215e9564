/* Tags elements by their type alone. That serves for spare room, which has no values to go by, and
 * spares a walk where no type has a UM_IF, a partly used array or a tail. */
#ifndef UM_PACK_TYPE_TAGS_H
#define UM_PACK_TYPE_TAGS_H

#include "pack/tags.h"

/* The tags of one element. Its bytes are the bits that count. */
typedef struct element_tags {
    const um_type *type;
    tags map;
    bool is_exact; /* for every value of the type */
} element_tags;

/* Starts zeroed. */
typedef struct type_tags {
    VECTOR(element_tags) list;
    uint32_t recent[64]; /* positions in the list, by a hash of the type */
} type_tags;

void type_tags_release(type_tags *done);

/* The edges of the graph have their positions. */

/* Adds the live elements that are more than plain data. It sets needs_walk, and stops, where only a
 * walk can do that well. */
um_status type_tags_add_live(type_tags *known, tags *map, const graph *in, bool *needs_walk);

/* Adds a segment's spare room as what it will be, where another range may meet it. */
um_status type_tags_add_spare(type_tags *known, tags *map, const graph *in,
                              const range_list *ranges, const segment *of);

#endif
