#include "sparse.um.h"

UM_KERNEL void sparse_multiply(size_t i, const cs_di *a, const double *x, double *y) {
    double sum = 0;
    for (int k = 0; k < a->nz; k++)
        if (a->i[k] == (int)i) sum += a->x[k] * x[a->p[k]];
    for (int column = 0; a->nz < 0 && column < a->n; column++)
        for (int k = a->p[column]; k < a->p[column + 1]; k++)
            if (a->i[k] == (int)i) sum += a->x[k] * x[column];
    y[i] = sum;
}

/* The diagonal entry comes first in each column of the factor. */
UM_KERNEL void sparse_solve(size_t i, const cs_dis *symbolic, const cs_din *numeric, double *b,
                            double *work) {
    const cs_di *lower = numeric->L;
    const int n = lower->n, *starts = symbolic->cp;
    double *own = b + i * (size_t)n, *x = work + i * (size_t)n;
    for (int row = 0; row < n; row++) x[symbolic->pinv[row]] = own[row];
    for (int column = 0; column < n; column++) {
        const double solved = x[column] /= lower->x[starts[column]];
        for (int k = starts[column + 1] - 1; k > starts[column]; k--)
            x[lower->i[k]] -= lower->x[k] * solved;
    }
    for (int row = n - 1; row >= 0; row--) {
        double known = 0;
        for (int k = starts[row] + 1; k < starts[row + 1]; k++)
            known += lower->x[k] * x[lower->i[k]];
        x[row] = (x[row] - known) / lower->x[starts[row]];
    }
    for (int row = 0; row < n; row++) own[row] = x[symbolic->pinv[row]];
}

UM_KERNEL void sparse_symmetrize(size_t i, cs_di *triplets) {
    (void)i;
    for (int k = 0, given = triplets->nz; k < given; k++) {
        if (triplets->i[k] == triplets->p[k]) continue;
        const int added = triplets->nz++;
        triplets->i[added] = triplets->p[k];
        triplets->p[added] = triplets->i[k];
        triplets->x[added] = triplets->x[k];
    }
}
