/* The cores that a case is held to, and OpenMP on just those. */
#ifndef BENCH_CORES_H
#define BENCH_CORES_H

#include <stdbool.h>
#include <stddef.h>

/* Holds this thread, and all that it starts from now on, to so many of its CPUs. It must come
 * before um's first call. Processes that differ in `rank` get different CPUs, while there are
 * enough. */
void cores_hold(size_t count, size_t rank);

/* How many that were; 0 if it is not held. */
size_t cores_held(void);

/* How many the process had before. */
size_t cores_of_machine(void);

/* The target for fewer than 4 cores, for fewer than 16, or for more. */
double cores_target(double one, double four, double sixteen);

/* False in a build without OpenMP, where cores_share has one thread. */
bool cores_can_share(void);

/* Runs tasks 0 to count - 1, started in order, on a thread for each core. */
void cores_share(void (*task)(void *job, size_t index), void *job, size_t count);

/* Waits until OpenMP's idle threads have stopped spinning, which would slow the next contender. */
void cores_settle(void);

#endif
