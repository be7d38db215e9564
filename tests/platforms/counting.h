#ifndef UM_PLATFORMS_COUNTING_H
#define UM_PLATFORMS_COUNTING_H

#include <um/um.h>

UM_KERNEL void count_up(size_t i, int *values UM_LEN(UM_N));

#endif
