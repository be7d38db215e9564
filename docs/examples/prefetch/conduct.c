#include "field.um.h"

UM_KERNEL void conduct(size_t i, Field *field, const Material *material) {
    const Rod rod = field->rods[i];
    for (int k = 1; k < rod.n; k++) {
        const float flow = material->conductance[k] * (rod.heat[k - 1] - rod.heat[k]);
        rod.heat[k - 1] -= flow;
        rod.heat[k] += flow;
    }
}
