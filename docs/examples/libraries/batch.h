/* A batch of sparse systems A x = b, each of its own size, in the program's own malloc blocks. */
#ifndef BATCH_H
#define BATCH_H

#include <um/um.h>

/* In compressed rows. */
typedef struct Matrix {
    int n, n_values;
    int *starts UM_LEN(n + 1);
    int *columns UM_LEN(n_values);
    double *values UM_LEN(n_values);
} Matrix;

typedef struct System {
    Matrix a;
    double *x UM_LEN(a.n);
    double *b UM_LEN(a.n);
    double *residual UM_LEN(a.n);
    double norm; /* of the residual */
} System;

typedef struct Batch {
    int n_systems;
    System *systems UM_LEN(n_systems);
} Batch;
UM_TYPE(Batch);

/* Jacobi's correction of x[i] in system k, from its residual. */
UM_KERNEL void correct(size_t i, Batch *batch, int k);

#endif
