/* Room that the push of a part has dropped. Such a push does not read the device, where a kernel
 * may have linked that room to the rest; so it is left as it is until the device has been asked. */
#ifndef UM_MIRROR_ORPHANS_H
#define UM_MIRROR_ORPHANS_H

#include "mirror/session.h"

/* If there is enough of it to pay for that, frees all but the gaps that the device points into. */
um_status orphans_reclaim(const session *call);

#endif
