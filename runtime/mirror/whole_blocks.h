/* One block of the host's may hold several ranges, as it does the rows of a matrix. */
#ifndef UM_MIRROR_WHOLE_BLOCKS_H
#define UM_MIRROR_WHOLE_BLOCKS_H

#include "mirror/translator.h"

/* Widens each due claim to all the rooms that its block may hold, and gives the claims inside it
 * their container. It fails for one that neither starts a block nor has that. */
um_status whole_blocks_claim(translator *job);

/* Once the rooms' uses are known: fails if a pointer that is out of use leads to one that was
 * claimed for want of a size. It may be another block, which that pointer will need. */
um_status whole_blocks_refuse_guessed(const translator *job);

#define GIVE_BLOCK_SIZE                                                                            \
    "give the mirror a .block_size, such as malloc_usable_size, which tells. Or "

#endif
