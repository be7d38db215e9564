/* Makes each request of one call fail in turn, once and from then on, in a new process each time.
 */
#ifndef UM_FAULTS_SWEEP_H
#define UM_FAULTS_SWEEP_H

#include <um/um.h>

/* These run in the child, so they use REQUIRE. Only `attempt` meets failures. If it fails, it must
 * give one clear error and leave the digest and the live blocks as they were; it is then made
 * again. At the end nothing may have leaked. */
typedef struct scenario {
    void (*prepare)(void); /* NULL where the attempt is the process's first call */
    um_status (*attempt)(void);
    void (*verify)(void); /* the attempt has taken effect exactly once; may be NULL */
    um_status outcome;    /* of the attempt, when nothing is made to fail */
} scenario;

/* On the back ends and platforms that these name. */
enum { ON_HOST = 1, ON_DISCRETE = 2, ON_NO_CONCURRENT = 4, ON_OLD_DRIVER = 8, ON_TWO_PEERS = 16 };
enum { ON_BOTH = ON_HOST | ON_DISCRETE };

void sweep(unsigned chosen, scenario subject);

/* For a `prepare` that leaves launches pending. A look at the digest or the live blocks would wait
 * for those, so only `verify` tells that a failure has lost nothing. */
void sweep_pending(unsigned chosen, scenario subject);

/* What the scenarios provide: a hash of all the user's data, and its deletion. */
uint64_t data_digest(void);
void data_delete(void);

#endif
