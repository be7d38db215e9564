/* The CPUs that this process has been given. */
#ifndef UM_BASE_CPUS_H
#define UM_BASE_CPUS_H

#include <sched.h>
#include <stddef.h>

/* The calling thread's; and all of OpenMP's places, if that has bound the thread to one. Empty if
 * the system does not tell. */
void cpus_find(cpu_set_t *found);

/* How many CPUs' time the control groups allow, rounded up; or SIZE_MAX. The two paths are
 * /proc/self/cgroup and /sys/fs/cgroup. */
size_t cpus_quota(const char *membership, const char *groups);

#endif
