/* Links in a shadow that are out of use: under a UM_IF, or past the length of a fixed array. They
 * have no edge, so they are found by their type. */
#ifndef UM_MIRROR_DEAD_LINKS_H
#define UM_MIRROR_DEAD_LINKS_H

#include "mirror/shadow.h"

/* After shadow_take_links: whether one leads to an object that the host's does not lead to. */
bool dead_links_have_changed(shadow *copy);

/* Before some bytes of a window are written: makes holes of those that hold a device address, and
 * of such UM_HOST fields. `changed` is the new table, or NULL. */
void dead_links_spare(shadow *copy, const table *changed, span bytes);

#endif
