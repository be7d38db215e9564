#include "sample.um.h"

UM_KERNEL void sample_advance(size_t i, sample *table) {
    table->rows[i / table->width].values[i % table->width] += table->step;
}

UM_KERNEL void sample_copy(size_t i, unsigned *to, const unsigned *from) {
    to[i] = from[i];
}

UM_KERNEL void sample_linger(size_t i, const int *go, unsigned *to) {
    for (int looks = 0; looks < 200000 && !*(const volatile int *)go; looks++) {
    }
    to[i] = 1;
}
