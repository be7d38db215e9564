#include "tables.um.h"

UM_KERNEL void set_first(size_t i, Table *table, int value) {
    table->rows[i].v[0] = value;
}

UM_KERNEL void set_length(size_t i, Table *table, int n) {
    table->rows[i].n = n;
}
