/* Only a whole pull runs the hooks of deletions. Kernels may have moved an object with a UM_FINI,
 * or a pointer that its hook will use, across the edge of a part; and half of that move would end
 * the object twice, or never. So while such a deletion waits, only plain data moves in parts. */
#ifndef UM_MIRROR_PART_HOOKS_H
#define UM_MIRROR_PART_HOOKS_H

#include "mirror/part.h"

/* Finds a doom that may run a hook, or NULL. Only a walk of the device's graph tells what one owns,
 * and a push makes none; so this goes by types. */
um_status part_find_hooked_doom(const mirror *of, const doom **found);

/* Fails if there is one, and the part has a hook or a followed pointer. */
um_status part_refuse_hooks(const part *state, const mirror *of);

#endif
