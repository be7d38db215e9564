/* Whether the process has begun to exit. */
#ifndef UM_BASE_EXIT_H
#define UM_BASE_EXIT_H

#include <stdatomic.h>

extern atomic_bool is_exiting;

/* Has is_exiting set before every exit handler that is registered by now. The libraries'
 * destructors are among those, unless the executable's constructors have yet to run. */
void watch_for_exit(void);

#endif
