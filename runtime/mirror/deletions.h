/* The step of a translation that settles what kernels have deleted. */
#ifndef UM_MIRROR_DELETIONS_H
#define UM_MIRROR_DELETIONS_H

#include "mirror/translator.h"

/* After the walk of the graph: claims the rooms of the deleted blocks and of all that they own, and
 * refuses a link to any. A deletion that cannot be followed fails once, and is then void. A trial
 * only refuses a part that would lose a deleted block without releasing it. */
um_status deletions_claim(translator *job);

#endif
