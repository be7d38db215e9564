/* Decides which added ranges lie where the old table has, or had, their host addresses.
 *
 * A segment stays whole if it can. Otherwise it is cut between ranges that merely touch, except
 * between arrays of one type, which may be the rows of one buffer; those move together. They are
 * cut too if one of them must stay. Ranges that overlap are never parted. */
#ifndef UM_IMAGE_ANCHOR_H
#define UM_IMAGE_ANCHOR_H

#include "image/placement.h"

/* Settles or defers every added range, and keeps the old places of empty ones. Fails with
 * UM_ERROR_STALE if the root, or a range that is not among the added, would have to move. */
um_status anchor_ranges(placement *state);

#endif
