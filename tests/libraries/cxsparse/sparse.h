/* Kernels on CXSparse's matrices. Those that have one column after another take one index. */
#ifndef LIBRARIES_SPARSE_H
#define LIBRARIES_SPARSE_H

#include <um/sidecars/cxsparse.h>

/* Row i of A times x, in either form. */
UM_KERNEL void sparse_multiply(size_t i, const cs_di *a, const double *x, double *y UM_LEN(UM_N));

/* Solves A x = b for column i of b in place, given A's Cholesky factor; work is as large as b. */
UM_KERNEL void sparse_solve(size_t i, const cs_dis *symbolic, const cs_din *numeric, double *b,
                            double *work);

/* Appends the mirror image of each triplet below the diagonal, in the spare room. */
UM_KERNEL void sparse_symmetrize(size_t i, cs_di *triplets);

#endif
