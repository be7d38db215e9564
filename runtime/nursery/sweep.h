/* Kernels use a freed block again only for one of its class. A sweep joins all that is free into
 * gaps, which serve any size. */
#ifndef UM_NURSERY_SWEEP_H
#define UM_NURSERY_SWEEP_H

#include "nursery/nursery.h"
#include "walk/sort.h"

/* Whether it would gain enough, given the bytes that the keeper has freed there since the last. */
bool nursery_wants_sweep(const nursery *asked, size_t freed);

/* `kept` are the spans that the keeper needs, from the nursery's start; the list is used up. */
um_status nursery_sweep(nursery *swept, range_list *kept);

#endif
