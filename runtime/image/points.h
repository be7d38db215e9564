/* Gives views and empty ranges their offsets, from those of the ranges that they point into. */
#ifndef UM_IMAGE_POINTS_H
#define UM_IMAGE_POINTS_H

#include "image/placement.h"

/* An empty range that touches no other gets a place of its own; such a view fails. */
um_status points_place(placement *state);

#endif
