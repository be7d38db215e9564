/* Its private names are those of shapes_kernels.c, which nvcc compiles together with it. */
#include "shapes.um.h"

enum { factors = 1 };

static UM_FUNCTION float times(float x, Point by) {
    return x * (float)(by.x * factors);
}

/* No header declares it. */
UM_FUNCTION float twice(float x) {
    return 2 * x;
}

UM_KERNEL void scale(size_t i, float *values, int stride, Point by) {
    values[i * (size_t)stride] = times(values[i * (size_t)stride], by);
}
