#include <math.h>

#include "mixed.um.h"

static UM_FUNCTION double quarter(int i) {
    return fmax(ldexp(1, -2), 0) * floor(i + 1) / (i + 1);
}

UM_KERNEL void tally_through_nvcc(size_t i, Extremes *into) {
    int own = 0;
    um_atomic_add(i % 2 ? &own : &into->sum, 2); /* a thread's own variable, or not */
    um_atomic_add(&into->sum, own);
    um_atomic_min(&into->least, 5 - (int)i);
    um_atomic_max(&into->most, (uint64_t)i << 32);
    um_atomic_add(&into->weight, 0.5F);
    um_atomic_add(&into->mass, quarter((int)i));
    um_atomic_min(&into->lowest, -(double)i);
}
