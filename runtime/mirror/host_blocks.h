/* What um can know of the host's blocks, before it frees one that a kernel has deleted. */
#ifndef UM_MIRROR_HOST_BLOCKS_H
#define UM_MIRROR_HOST_BLOCKS_H

#include "mirror/session.h"

/* Whether the address lies in a literal, a global or the stack. Only `free` is sure to take none of
 * these, so for any other .release it is false. */
bool host_is_variable(const mirror *of, const char *host);

/* False if the address is surely nothing that um, or the allocator of .release, has handed out. */
bool host_block_starts_at(const mirror *of, const char *host);

#endif
