/* What Linux says about this process, so that um's own accounts are never taken on trust. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include <stddef.h>

/* After malloc has given back what it can. */
double process_resident_bytes(void);

size_t process_threads(void);

/* How many it may run on, and their model. */
size_t process_cpus(void);
const char *process_cpu_name(void);

#endif
