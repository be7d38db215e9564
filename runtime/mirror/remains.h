/* A pull writes only bytes that are live, before or after it. But kernels may have lengthened an
 * array before they deleted it, or changed a block that had left the graph, and a hook must see
 * that. Those bytes are a deleted block's remains. unlinked.h adds those that lengths alone tell.
 */
#ifndef UM_MIRROR_REMAINS_H
#define UM_MIRROR_REMAINS_H

#include "mirror/translator.h"

/* After the deletions are claimed: lists the remains and opens their pointers. Fails if it is not
 * known how many elements of another allocator's block are due for UM_FINI. */
um_status remains_open(translator *job);

/* Of a room with hooks or pointers: how much has been live since it was last pushed, if that is
 * more than is now; or 0. The device has those bytes right, and the host's may be stale. */
size_t remains_find_lapsed(const mirror *of, size_t offset);

/* Once the fresh table is the host's: lists those rooms as they will be after the pull. */
um_status remains_list_lapsed(const translator *job);

/* With the rest of the pull's writing. */
void remains_write(const homecoming *home, const shadow *copy);

/* After a push, which has cleared spare room: all, if `part` is NULL. */
void remains_forget_lapsed(mirror *of, const route *part);

#endif
