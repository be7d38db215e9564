/* The host may still hold what kernels have unlinked, and hooks see what they have deleted. The
 * lengths in such objects may have grown, over bytes that are live in neither table. */
#ifndef UM_MIRROR_UNLINKED_H
#define UM_MIRROR_UNLINKED_H

#include "mirror/translator.h"

/* After the deletions are claimed: adds those bytes to the remains, and opens their pointers.
 * Such objects need not be consistent, so no function of a word is called on them, and a length
 * that does not fit is passed over. */
um_status unlinked_list_grown(translator *job);

#endif
