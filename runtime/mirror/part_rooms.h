/* A part is measured by the words, which do not tell of retired room. But kernels may have used
 * that, or deleted its block. */
#ifndef UM_MIRROR_PART_ROOMS_H
#define UM_MIRROR_PART_ROOMS_H

#include "mirror/homecoming.h"
#include "mirror/part.h"

/* Adds to the route the retired rest of each of its arrays, as far as no other range lies there. */
um_status part_add_retired_room(const part *host, route *way, bool wants_plain);

/* While deletions are unsettled: lists the blocks that have left the graph, and that the host's
 * part still points to. The pull may take that pointer, and a push then undo the deletion. */
um_status part_list_idle_targets(homecoming *home);

#endif
