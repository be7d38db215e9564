/* Turns what a survey has found into a revision of the table. An added edge to objects that the
 * table already knows inherits their links, so the work is in proportion to what has changed. */
#ifndef UM_MIRROR_AMEND_H
#define UM_MIRROR_AMEND_H

#include "mirror/survey.h"

/* Follows the added edges, calling catch_up to scan what they bring, until the fate of every
 * doubted edge is known. UM_ERROR_STALE means that only a new table can tell. */
um_status amend_follow(survey *state, um_status (*catch_up)(survey *state));

/* After a part has failed so: lets pointers outside it hold the shared objects that it has lost,
 * and tells whether any now does. The survey can then only be ended. */
bool amend_hand_over(survey *state);

/* Completes the revision: lists what is gone, and adds again whatever depended on that. */
um_status amend_conclude(survey *state);

/* Adds the old table's retired rooms that an added view needs. */
um_status amend_keep_viewed_rooms(revision *change);

#endif
