#include "tables.um.h"

UM_KERNEL void set_first(size_t i, Table *table, float value) {
    table->rows[i].values[0] = value;
}

UM_KERNEL void set_length(size_t i, Table *table, int n) {
    table->rows[i].n = n;
}
