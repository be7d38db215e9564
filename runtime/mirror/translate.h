/* Walks a device graph that a kernel has reshaped, holds it against the room that the host has, and
 * turns it into the host's graph. */
#ifndef UM_MIRROR_TRANSLATE_H
#define UM_MIRROR_TRANSLATE_H

#include "mirror/homecoming.h"
#include "mirror/shadow.h"

/* For a shadow of the whole image, after shadow_take_links. Settles its pointers as the host's, and
 * gives the table of the host's graph once that is written. The young blocks that come home get
 * their host objects. */
um_status shadow_translate(shadow *copy, const session *call, homecoming *home, table **changed);

#endif
