#include "scale.um.h"

UM_KERNEL void scale_each(size_t i, float *values, const Factors *by) {
    values[i] *= by->values[i % by->n];
}
