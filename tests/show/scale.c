#include "table.um.h"

UM_KERNEL void scale(size_t i, Table *table, float by) {
    for (int k = 0; k < table->rows[i].n; k++) table->rows[i].values[k] *= by;
}
