#include "numerics.um.h"

UM_KERNEL void dense_multiply(size_t i, const Product *operands, double *y) {
    const gsl_matrix *a = &operands->matrix.matrix;
    const gsl_vector *x = &operands->vector.vector;
    y[i] = 0;
    for (size_t k = 0; k < x->size; k++) y[i] += a->data[i * a->tda + k] * x->data[k * x->stride];
}

UM_KERNEL void dense_negate(size_t i, gsl_matrix *matrix) {
    for (size_t k = 0; k < matrix->size2; k++) matrix->data[i * matrix->tda + k] *= -1;
}

UM_KERNEL void sparse_expand(size_t i, const gsl_spmatrix *matrix, double *dense) {
    const int row = (int)(i / matrix->size2), column = (int)(i % matrix->size2);
    const int by_rows = GSL_SPMATRIX_ISCSR(matrix), by_triplets = GSL_SPMATRIX_ISCOO(matrix);
    const int outer = by_rows ? row : column, inner = by_rows ? column : row;
    const int end = by_triplets ? (int)matrix->nz : matrix->p[outer + 1];
    for (int k = by_triplets ? 0 : matrix->p[outer]; k < end; k++)
        if (matrix->i[k] == inner && (!by_triplets || matrix->p[k] == outer))
            dense[i] = matrix->data[k];
}

static UM_FUNCTION double newton_form(const gsl_spline *spline, double x) {
    const um_gsl_polynomial *state = (const um_gsl_polynomial *)spline->interp->state;
    double value = 0;
    for (size_t k = spline->size; k-- > 0;) value = value * (x - spline->x[k]) + state->d[k];
    return value;
}

static UM_FUNCTION double piece_at(const gsl_spline *spline, size_t k, double t) {
    const double width = spline->x[k + 1] - spline->x[k];
    const double line = spline->y[k] + t * (spline->y[k + 1] - spline->y[k]) / width;
    const um_gsl_cspline *cubic = (const um_gsl_cspline *)spline->interp->state;
    const um_gsl_akima *akima = (const um_gsl_akima *)spline->interp->state;
    const um_gsl_steffen *steffen = (const um_gsl_steffen *)spline->interp->state;
    switch (spline->interp->type->name[0]) {
    case 'c':
        return line - t * (width - t) / (3 * width) *
                          (cubic->c[k] * (2 * width - t) + cubic->c[k + 1] * (width + t));
    case 'a':
        return spline->y[k] + t * (akima->b[k] + t * (akima->c[k] + t * akima->d[k]));
    case 's':
        return steffen->d[k] + t * (steffen->c[k] + t * (steffen->b[k] + t * steffen->a[k]));
    default:
        return line;
    }
}

UM_KERNEL void spline_evaluate(size_t i, const gsl_spline *spline, double *points) {
    const double x = points[i];
    size_t k = 0;
    while (k + 2 < spline->size && spline->x[k + 1] <= x) k++;
    const int is_polynomial = spline->interp->type->name[0] == 'p';
    points[i] = is_polynomial ? newton_form(spline, x) : piece_at(spline, k, x - spline->x[k]);
}
