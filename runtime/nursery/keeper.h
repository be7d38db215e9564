/* A keeper gives kernels a nursery, and takes over what they have done there. Each mirror is one,
 * and so is the default space of each device.
 *
 * One lock guards all keepers. It is taken inside a host access or a launch, and may be taken
 * again. */
#ifndef UM_NURSERY_KEEPER_H
#define UM_NURSERY_KEEPER_H

#include "nursery/complaints.h"
#include "nursery/outsiders.h"
#include "walk/sort.h"

typedef struct keeper keeper;

/* Called with the lock held, in the host's turn. */
typedef struct keeper_calls {
    bool is_mirror;
    /* Memory for a nursery that is about to become the newest. */
    um_status (*provide)(keeper *self, size_t size, char **start);
    /* Lets go of the older nurseries, as far as it can. */
    void (*tidy)(keeper *self);
    /* Bytes of the newest that it has freed since the last list_kept. */
    size_t (*count_freed)(keeper *self);
    /* The spans of the newest that hold blocks of its own. The rest is about to be used again. */
    um_status (*list_kept)(keeper *self, range_list *kept);
    /* Takes up the deletions, and any young blocks that it wants now. It may be called again after
     * a failure. */
    um_status (*take_news)(keeper *self);
} keeper_calls;

struct keeper {
    const keeper_calls *calls;
    int device;
    size_t room;
    nursery *newest;
    deletion_list deletions;
    outsider_list outsiders; /* of a mirror */
    thread_list launchers;   /* since its last news */
    atomic_bool is_used;     /* it has ever had a nursery or a deletion */
    atomic_bool has_guests;  /* a launch of another keeper's was given its mirror too */
    bool has_news;
    keeper *next_with_news;
};

void keeper_begin(keeper *made, const keeper_calls *calls, int device);

/* Takes one launch to its keeper. */
typedef struct keeper_escort {
    launch_escort escort;
    keeper *to;
    const launch_request *request;
} keeper_escort;

/* It goes with the request, and must outlive its launch. */
void keeper_escort_begin(keeper_escort *made, keeper *to, launch_request *request);

/* Waits for its launches, and takes their news. */
um_status keeper_settle(keeper *of);

um_status keeper_reserve(keeper *of, size_t room);

/* Settles it if it can, and destroys its nurseries. */
void keeper_end(keeper *done);

/* With the lock held: a deletion that another keeper has found to be this one's. */
um_status keeper_pass_deletion(keeper *to, deletion passed);

/* Whether a deletion that has failed so is not to blame, and is to be tried again. */
static inline bool is_passing_failure(um_status status) {
    return status == UM_ERROR_MEMORY || status == UM_ERROR_DEVICE || status == UM_ERROR_TIMEOUT ||
           status == UM_ERROR_KERNEL;
}

/* With the lock held: why a deletion was refused, which is the current call's failure. */
void keeper_complain(const keeper *of, const kernel_site *by, um_status status);

/* Unless keepers are at work: calls `visit` with the lock held. */
void keepers_visit_if_idle(void (*visit)(void));

/* Fails once with what has gone wrong in a kernel whose news has been taken. */
um_status keepers_report(void);

/* Begins a host access after all launches, unless it has that to report. */
um_status keepers_begin_reading(void);

/* After a wait for one stream, or with is_all for the device: takes the news, and reports. */
um_status keepers_end_wait(bool is_all, int64_t timeout_ms);

#endif
