/* Copies of a walker, one for each thread that shares its work. They report nothing: when one meets
 * a flaw, the leader must find it again, so that every message comes from one thread. */
#ifndef UM_WALK_CREW_H
#define UM_WALK_CREW_H

#include "base/settings.h"
#include "walk/walker.h"

/* The member's graph is a copy of the leader's, with the same edges. */
typedef um_status crew_fn(walker *member, void *job, size_t task);

/* How much work it takes to be worth threads, where that is usually so much. */
static inline size_t crew_threshold(size_t usual) {
    const settings *now = settings_get();
    return now->threads == 1 || now->test == TEST_SLOW ? SIZE_MAX / 8
           : now->test == TEST_THREADS                 ? 2
                                                       : usual;
}

/* Runs tasks 0 to count - 1 on at most `width` members. False if any failed, which is no failure of
 * the call's. */
bool crew_run(walker *leader, crew_fn *work, void *job, size_t count, size_t width);

void crew_dismiss(walker *leader);

#endif
