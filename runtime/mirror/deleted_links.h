/* Refuses a graph that still leads to what a kernel has deleted. */
#ifndef UM_MIRROR_DELETED_LINKS_H
#define UM_MIRROR_DELETED_LINKS_H

#include "mirror/translator.h"

/* Once the deletions are claimed: fails for the first such edge of the fresh table. */
um_status deleted_links_refuse(const translator *job);

/* Fails for an edge of the fresh table that leads to that claim's block. */
um_status deleted_link_refuse(const translator *job, size_t index, const claim *of);

#endif
