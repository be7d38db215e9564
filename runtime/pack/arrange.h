/* Gives a walked graph its outline, in which nothing depends on where the graph lies in memory. */
#ifndef UM_PACK_ARRANGE_H
#define UM_PACK_ARRANGE_H

#include "pack/outline.h"

/* Fills in a zeroed outline but for its count, and sets each edge's offset to its position. The
 * ranges are sorted by address. */
um_status arrange_graph(graph *found, const range_list *ranges, outline *made);

#endif
