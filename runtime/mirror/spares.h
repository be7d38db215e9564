/* The host may replace a block of .allocate's unseen, so um knows no more of one than its words
 * tell. An element past its length would get no UM_FINI, and lose what its UM_ALLOC has made. */
#ifndef UM_MIRROR_SPARES_H
#define UM_MIRROR_SPARES_H

#include "mirror/translator.h"

/* After the deletions are claimed: fails if kernels leave such an element. */
um_status spares_refuse(translator *job);

#endif
