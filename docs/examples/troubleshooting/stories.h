/* The types and kernels of the examples in the troubleshooting guide. */
#ifndef STORIES_H
#define STORIES_H

#include <um/um.h>

#if __has_include(<vector_types.h>)
#include <vector_types.h>
#else
typedef struct int3 {
    int x, y, z;
} int3;
#endif

/* ---- hang.c ---- */

UM_KERNEL void integrate(size_t i, float *times UM_LEN(UM_N), float dt);

/* ---- fault.c, twin.c ---- */

UM_KERNEL void fill(size_t i, float *out UM_LEN(UM_N), float value);
UM_KERNEL void scale(size_t i, float *values UM_LEN(UM_N), float factor);
UM_KERNEL void add(size_t i, float *sums UM_LEN(UM_N), const float *terms UM_LEN(UM_N));
UM_KERNEL void scatter(size_t i, float *out, const float *in UM_LEN(UM_N), size_t stride);

typedef struct Signal {
    int n;
    float *samples UM_LEN(n);
} Signal;
UM_TYPE(Signal);

UM_KERNEL void amplify(size_t i, Signal signal, float gain);

/* ---- rows.c ---- */

typedef struct Mesh {
    int n_rows;
    int *lengths UM_LEN(n_rows);
    int3 **rows UM_LEN(n_rows) UM_EACH(UM_LEN(lengths[UM_I]));
    char **names UM_LEN(n_rows) UM_EACH(UM_STR);
} Mesh;
UM_TYPE(Mesh);

UM_KERNEL void label_rows(size_t i, Mesh *mesh);

/* ---- objects.c ---- */

float square_area(float side);
float triangle_area(float side);

typedef struct Shape {
    float side UM_DEFAULT(2.0f);
    float (*area)(float side) UM_DEFAULT(square_area);
    int n_marks;
    float *marks UM_LEN(n_marks);
} Shape;
UM_TYPE(Shape);

UM_KERNEL void measure(size_t i, const Shape *shapes UM_LEN(UM_N), float *areas UM_LEN(UM_N));
UM_KERNEL void measure_new(size_t i, float *areas UM_LEN(UM_N));

#endif
