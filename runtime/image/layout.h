/* Gives the edges that a revision adds their offsets in the image. */
#ifndef UM_IMAGE_LAYOUT_H
#define UM_IMAGE_LAYOUT_H

#include "image/placement.h"

/* What is new is placed in the order of the walk: the root, then the ranges that a walk reads, then
 * the rest. The caller finds memory for the added extent, and releases the placement. After a
 * failure, here or later, the space must forget its gaps. */
um_status layout_place(placement *state);

/* A space_sweep around what the table holds. The layout of a part never does so itself. */
um_status layout_sweep(table *of, space *in, layout_rules rules, range_list *linked);

#endif
