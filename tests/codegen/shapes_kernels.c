#include "shapes.um.h"

UM_CONSTANT static const float factors[2] = {0.5F, -1};

static UM_FUNCTION float times(float x, int which) {
    return x * factors[which];
}

UM_FUNCTION float halve(float x) {
    return times(x, 0);
}

UM_FUNCTION float negate(float x) {
    return times(x, 1);
}

UM_KERNEL void configure(size_t i, Settings *settings, float out[], operation last) {
    um_construct(&settings[i], .low = 5);
    out[i] = um_call(last, um_call(settings[i].apply, settings[i].weights[2]));
}

UM_KERNEL void norm(size_t i) {
    (void)i;
}
