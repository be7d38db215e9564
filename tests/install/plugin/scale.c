/* What the plug-in offers to Python. */
#include "scale.um.h"

/* Two of them, of which the first has the factors 1 to n. */
Factors *factors_new(int n) {
    Factors *made = um_new_array(Factors, 2);
    for (int k = 0; made && k < 2; k++) made[k] = (Factors){n, um_new_array(float, n)};
    for (int i = 0; made && made->values && i < n; i++) made->values[i] = (float)i + 1;
    return made;
}

um_status factors_delete(Factors *doomed) {
    return um_delete(doomed);
}

Factors *factors_mirror(Factors *of) {
    return um_mirror(of);
}

um_status factors_push(Factors *mirror) {
    return um_push(mirror);
}

float *ones_new(size_t n) {
    float *made = um_new_array(float, n);
    for (size_t i = 0; made && i < n; i++) made[i] = 1;
    return made;
}

/* Does not wait. */
um_status scale(float *values, size_t n, const Factors *by, struct CUstream_st *stream) {
    return um_launch_with(scale_each, ((um_shape){.n = n, .stream = stream}), values, by);
}

void hooked_close(Hooked *self) {
    self->is_open = 0;
}

Hooked *hooked_new(void) {
    return um_new(Hooked, .is_open = 1);
}

um_status hooked_delete(Hooked *doomed) {
    return um_delete(doomed);
}

um_status holder_delete(Hooked *held) {
    return um_delete(um_new(Holder, .held = held));
}
