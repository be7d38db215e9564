/* An owning pointer with no elements may start a block, or be the end of the one before it: where
 * blocks touch, those have one address. So it claims no room until all other owners have. */
#ifndef UM_MIRROR_EMPTY_OWNERS_H
#define UM_MIRROR_EMPTY_OWNERS_H

#include "mirror/translator.h"

/* Whether such a pointer, in the slot at that offset, must wait in the translator's `empties`. It
 * need not if um has seen its block. */
bool empty_owner_must_wait(const translator *job, size_t slot, const location *where);

/* Whether one that waits gets its room if no other owner does. Not if something else ends there or
 * may reach past it, nor if the room has elements that need an end, of which it tells nothing. */
bool empty_owner_may_claim(const translator *job, const location *where);

/* Once the fresh table is the host's: fails for one that has got no claim, unless it is clear that
 * no block is lost with it. */
um_status empty_owners_refuse_unclear(const translator *job);

#endif
