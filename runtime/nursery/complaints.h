/* What has gone wrong in kernels, kept for the next wait. The caller holds the keepers' lock. */
#ifndef UM_NURSERY_COMPLAINTS_H
#define UM_NURSERY_COMPLAINTS_H

#include "nursery/nursery.h"

/* Threads by complaints_thread. */
typedef VECTOR(uint64_t) thread_list;

extern atomic_bool has_complaints;

/* A number that no other thread ever has. */
uint64_t complaints_thread(void);

/* The first wait of any thread will fail with it, and so will that of each of these, unless an
 * earlier complaint awaits them. It takes the text. */
void complaints_add(um_status status, text *cause, const thread_list *launchers);

/* Fails with the one that is due to this thread, if any is. */
um_status complaints_report(void);

/* Adds the cause and the cure, and gives the status. */
um_status trouble_describe(const um_trouble *trouble, const kernel_site *site, size_t room,
                           bool is_mirror, text *out);

#endif
