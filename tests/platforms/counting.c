#include "counting.um.h"

UM_KERNEL void count_up(size_t i, int *values) {
    values[i]++;
}
