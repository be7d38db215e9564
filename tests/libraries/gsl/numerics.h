/* Kernels on GSL's views, sparse matrices and splines. */
#ifndef LIBRARIES_NUMERICS_H
#define LIBRARIES_NUMERICS_H

#include <um/sidecars/gsl.h>

/* Two views that overlap. */
typedef struct Product {
    gsl_matrix_view matrix;
    gsl_vector_view vector;
} Product;
UM_TYPE(Product);

UM_KERNEL void dense_multiply(size_t i, const Product *operands, double *y UM_LEN(UM_N));

/* Negates row i. */
UM_KERNEL void dense_negate(size_t i, gsl_matrix *matrix);

/* Gives element i, counted row by row, in any of the three formats. */
UM_KERNEL void sparse_expand(size_t i, const gsl_spmatrix *matrix, double *dense UM_LEN(UM_N));

/* Replaces an abscissa by the value there, for any of GSL's methods. */
UM_KERNEL void spline_evaluate(size_t i, const gsl_spline *spline, double *points UM_LEN(UM_N));

#endif
