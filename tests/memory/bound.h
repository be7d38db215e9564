#ifndef UM_MEMORY_BOUND_H
#define UM_MEMORY_BOUND_H

#include <um/um.h>

UM_KERNEL void count_cpus(size_t i, int *counts UM_LEN(UM_N));

#endif
