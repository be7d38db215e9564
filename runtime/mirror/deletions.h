/* The steps of a translation that settle what kernels have deleted. */
#ifndef UM_MIRROR_DELETIONS_H
#define UM_MIRROR_DELETIONS_H

#include "mirror/translator.h"

/* After the walk of the graph: claims the rooms of the deleted blocks and of all that they own, and
 * refuses a link to any. A deletion that cannot be followed fails once, and is then void. */
um_status deletions_claim(translator *job, const session *call);

/* Once the new table is complete: lists what is to be released on the host. */
um_status deletions_list(translator *job);

#endif
