/* The steps of a translation that bring young blocks home. */
#ifndef UM_MIRROR_ARRIVALS_H
#define UM_MIRROR_ARRIVALS_H

#include "mirror/translator.h"

/* The walk has found a link into one. */
void arrivals_meet(const translator *job, const edge *link, const location *where);

/* After the walk: finds those that spare room and unlinked objects lead to. */
um_status arrivals_find(translator *job);

/* Gives all that were found their host objects. */
um_status arrivals_house(translator *job);

/* Once their pointers are the host's: copies them to their host objects. */
void arrivals_fill(translator *job);

#endif
