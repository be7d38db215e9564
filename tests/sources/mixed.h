/* One um_generate with both SOURCES and KERNELS. */
#ifndef UM_SOURCES_MIXED_H
#define UM_SOURCES_MIXED_H

#include <um/um.h>

typedef struct Extremes {
    int sum, least;
    uint64_t most;
    float weight;
    double mass, lowest;
} Extremes;
UM_KERNEL void tally_through_nvcc(size_t i, Extremes *into);
UM_KERNEL void negate_sum(size_t i, Extremes *of);

#endif
