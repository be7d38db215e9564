#include "jagged.um.h"

UM_KERNEL void scale_row(size_t i, Jagged *jagged, float factor) {
    for (int k = 0; k < jagged->lengths[i]; k++) jagged->rows[i][k] *= factor;
}
