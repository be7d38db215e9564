#include "sample.um.h"

UM_KERNEL void sample_advance(size_t i, sample *table) {
    table->rows[i / table->width].values[i % table->width] += table->step;
}

UM_KERNEL void sample_copy(size_t i, unsigned *to, const unsigned *from) {
    to[i] = from[i];
}
