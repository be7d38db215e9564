/* The keeper of a device's default space. At each wait, what kernels have made there becomes
 * ordinary blocks where it lies, and what they have deleted is destroyed. */
#ifndef UM_OBJECTS_ADOPTION_H
#define UM_OBJECTS_ADOPTION_H

#include "nursery/keeper.h"

keeper *default_keeper(int device);

/* For a keeper's take_news: a deletion that is not of its own mirror. One that is refused becomes a
 * complaint. */
um_status adoption_delete(const keeper *finder, deletion asked);

#endif
