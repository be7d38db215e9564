#include "table.um.h"

UM_KERNEL void advance(size_t i, Table *table) {
    for (int k = 0; k < table->rows[i].n; k++) table->rows[i].v[k] += table->step;
}

UM_KERNEL void increment(size_t i, int *values) {
    values[i]++;
}
