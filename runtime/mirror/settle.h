/* The last step of a translation: gives pointers the host's addresses, and decides which rooms
 * stay. */
#ifndef UM_MIRROR_SETTLE_H
#define UM_MIRROR_SETTLE_H

#include "mirror/translator.h"

/* Gives the edges their offsets, and notes which rooms they use. */
void settle_offsets(translator *job);

/* Completes the fresh table, and counts the bytes that it no longer needs. */
um_status settle_graph(translator *job);

#endif
