/* The graph that um-doctor works on, and its kernels. */
#ifndef UM_DOCTOR_SAMPLE_H
#define UM_DOCTOR_SAMPLE_H

#include <um/um.h>

typedef struct sample_row {
    size_t width;
    unsigned *values UM_LEN(width);
} sample_row;

typedef struct sample {
    size_t height, width;
    unsigned step UM_DEFAULT(3);
    sample_row *rows UM_LEN(height) UM_ALLOC;
} sample;
UM_TYPE(sample);

/* Adds the step to value i, counted row by row. */
UM_KERNEL void sample_advance(size_t i, sample *table);

/* Waits for *go, but only for a while, and then writes ones. */
UM_KERNEL void sample_linger(size_t i, const int *go, unsigned *to UM_LEN(UM_N));

UM_KERNEL void sample_copy(size_t i, unsigned *to UM_LEN(UM_N), const unsigned *from UM_LEN(UM_N));

#endif
