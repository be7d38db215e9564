/* One block of the host's may hold several ranges, as it does the rows of a matrix. */
#ifndef UM_MIRROR_WHOLE_BLOCKS_H
#define UM_MIRROR_WHOLE_BLOCKS_H

#include "mirror/translator.h"

/* Widens each due claim to all the rooms that its block may hold, and gives the claims inside it
 * their container. It fails for one that neither starts a block nor has that. */
um_status whole_blocks_claim(translator *job);

#endif
