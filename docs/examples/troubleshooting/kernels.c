#include "stories.um.h"

/* A float stops growing once dt is below its last digit. The limit on steps is only there so that
 * the example ends. */
UM_KERNEL void integrate(size_t i, float *times, float dt) {
    float t = 0;
    for (int steps = 0; t < 1 && steps < 400000000; steps++) t += dt;
    times[i] = t;
}

UM_KERNEL void fill(size_t i, float *out, float value) {
    out[i] = value;
}

UM_KERNEL void scale(size_t i, float *values, float factor) {
    values[i] *= factor;
}

UM_KERNEL void add(size_t i, float *sums, const float *terms) {
    sums[i] += terms[i];
}

UM_KERNEL void scatter(size_t i, float *out, const float *in, size_t stride) {
    out[i * stride] = in[i];
}

UM_KERNEL void amplify(size_t i, Signal signal, float gain) {
    signal.samples[i] *= gain;
}

UM_KERNEL void label_rows(size_t i, Mesh *mesh) {
    for (int k = 0; k < mesh->lengths[i]; k++) {
        mesh->rows[i][k].x = k;
        mesh->rows[i][k].y = (unsigned char)mesh->names[i][0];
    }
}

float square_area(float side) {
    return side * side;
}

float triangle_area(float side) {
    return side * side / 2;
}

UM_KERNEL void measure(size_t i, const Shape *shapes, float *areas) {
    areas[i] = shapes[i].area(shapes[i].side);
}

UM_KERNEL void measure_new(size_t i, float *areas) {
    Shape shape;
    um_construct(&shape);
    areas[i] = shape.area(shape.side);
}
