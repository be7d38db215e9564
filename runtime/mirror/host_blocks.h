/* What um can know of the host's blocks, before it frees one that a kernel has deleted. */
#ifndef UM_MIRROR_HOST_BLOCKS_H
#define UM_MIRROR_HOST_BLOCKS_H

#include "mirror/session.h"

/* Whether .release is free, or its .block_size shows that it ends in that. */
bool host_uses_malloc(const mirror *of);

/* Whether the address lies in a literal, a global or the stack. Only malloc is sure to give none of
 * these, so for any other allocator it is false. */
bool host_is_variable(const mirror *of, const char *host);

/* False if the address is surely nothing that um, or the allocator of .release, has handed out. */
bool host_block_starts_at(const mirror *of, const char *host);

/* False if a block of any allocator that starts there surely ends before the later address. */
bool host_block_may_reach(const char *start, const char *host);

/* False unless um or a memory tool knows it. */
bool host_has_freed(const char *host);

/* ---- Only for a pull, since until then the host may have freed the block ---- */

/* It needs a .block_size, and gives 0 if no block starts there. */
size_t host_measure_block(const mirror *of, const char *host);

/* Whether the program's own .block_size says that none does. */
bool host_denies_block(const mirror *of, const char *host);

/* Whether a block that um or .release would free may start there. */
bool host_may_free(const mirror *of, const char *host);

#endif
