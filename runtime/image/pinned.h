/* Pinned blocks of plain data that lie close on the host keep their distances in a mirror. Their
 * windows are then solid, and the device fetches them with no stage. */
#ifndef UM_IMAGE_PINNED_H
#define UM_IMAGE_PINNED_H

#include "walk/ranges.h"

/* By a sample of the list, which is sorted by address. */
bool pinned_are_many(const graph *in, const range_list *list);

/* If the segment is the first of enough such blocks, it takes them all in. Gives the position up to
 * which no later segment can be. */
size_t pinned_widen(const graph *in, const range_list *list, segment *first);

#endif
