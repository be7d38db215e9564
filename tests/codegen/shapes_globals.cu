#include "shapes.um.h"

UM_GLOBAL void fill(float *values, int n) {
    if ((int)threadIdx.x < n) values[threadIdx.x] = halve(2);
}
