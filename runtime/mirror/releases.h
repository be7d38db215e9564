/* The last step of a translation: which of the host's blocks go with what kernels have deleted. */
#ifndef UM_MIRROR_RELEASES_H
#define UM_MIRROR_RELEASES_H

#include "mirror/translator.h"

/* Once the fresh table is the host's: lists them in the homecoming. It fails if the graph still
 * holds a part of one. */
um_status releases_list(translator *job);

#endif
