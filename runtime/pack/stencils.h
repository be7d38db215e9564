/* Tags elements by their type alone. That serves for spare room, which has no values to go by, and
 * spares a walk where no type has a UM_IF, a partly used array or a tail. */
#ifndef UM_PACK_STENCILS_H
#define UM_PACK_STENCILS_H

#include "pack/tags.h"

/* The tags of one element. Its bytes are the bits that count. */
typedef struct stencil {
    const um_type *type;
    tags map;
    bool is_exact; /* for every value of the type */
} stencil;

/* Starts zeroed. */
typedef struct stencils {
    VECTOR(stencil) list;
    uint32_t recent[64]; /* positions in the list, by a hash of the type */
} stencils;

void stencils_release(stencils *done);

/* The edges of the graph have their positions. */

/* Adds the live elements that are more than plain data. It sets needs_walk, and stops, where only a
 * walk can do that well. */
um_status stencils_add_live(stencils *known, tags *map, const graph *in, bool *needs_walk);

/* Adds a segment's spare room as what it will be, where another range may meet it. */
um_status stencils_add_spare(stencils *known, tags *map, const graph *in, const range_list *ranges,
                             const segment *of);

#endif
