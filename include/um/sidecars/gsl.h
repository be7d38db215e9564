/* Describes the containers and interpolators of GSL 2.6 and later: blocks, vectors, matrices and
 * sparse matrices of every element type but long double; permutations, combinations, multisets and
 * histograms; Chebyshev series, and splines in one and two dimensions.
 *
 * A view brings its parent's whole block. Set its block to NULL to copy only what it spans. A
 * sparse matrix leaves its search tree and workspace on the host. */
#ifndef UM_SIDECARS_GSL_H
#define UM_SIDECARS_GSL_H

#include <gsl/gsl_chebyshev.h>
#include <gsl/gsl_combination.h>
#include <gsl/gsl_histogram.h>
#include <gsl/gsl_histogram2d.h>
#include <gsl/gsl_matrix.h>
#include <gsl/gsl_multiset.h>
#include <gsl/gsl_permutation.h>
#include <gsl/gsl_spline.h>
#include <gsl/gsl_spline2d.h>
#include <gsl/gsl_spmatrix.h>
#include <gsl/gsl_vector.h>
#include <string.h>
#include <um/um.h>

/* The formatter takes a product inside a word for a declaration. */
/* clang-format off */

/* ---- Arrays. An element is `width` numbers: two if it is complex. ---- */

#define UM_GSL_BLOCK_ UM_IF(owner, UM_ONE) UM_IF(!owner, UM_ONE UM_BORROWED)

#define UM_GSL_ARRAYS_(suffix, width)                                                              \
    UM_TYPE(gsl_block##suffix);                                                                    \
    UM_FIELD(gsl_block##suffix, data, UM_LEN(size * (width)));                                     \
    UM_TYPE(gsl_vector##suffix);                                                                   \
    UM_FIELD(gsl_vector##suffix, block, UM_GSL_BLOCK_);                                            \
    UM_FIELD(gsl_vector##suffix, data,                                                             \
             UM_LEN(size ? ((size - 1) * stride + 1) * (width) : 0) UM_BORROWED);                  \
    UM_TYPE(gsl_matrix##suffix);                                                                   \
    UM_FIELD(gsl_matrix##suffix, block, UM_GSL_BLOCK_);                                            \
    UM_FIELD(gsl_matrix##suffix, data,                                                             \
             UM_LEN(size1 && size2 ? ((size1 - 1) * tda + size2) * (width) : 0) UM_BORROWED);      \
    UM_TYPE(gsl_spmatrix##suffix);                                                                 \
    UM_FIELD(gsl_spmatrix##suffix, i, UM_LEN(nz) UM_CAP(nzmax));                                   \
    UM_FIELD(gsl_spmatrix##suffix, data, UM_LEN(nz * (width)) UM_CAP(nzmax * (width)));            \
    UM_FIELD(gsl_spmatrix##suffix, p,                                                              \
             UM_IF(sptype == GSL_SPMATRIX_COO, UM_LEN(nz) UM_CAP(nzmax))                           \
             UM_IF(sptype == GSL_SPMATRIX_CSC, UM_LEN(size2 + 1))                                  \
             UM_IF(sptype == GSL_SPMATRIX_CSR, UM_LEN(size1 + 1)));                                \
    UM_FIELD(gsl_spmatrix##suffix, tree, UM_HOST);                                                 \
    UM_FIELD(gsl_spmatrix##suffix, pool, UM_HOST);                                                 \
    UM_FIELD(gsl_spmatrix##suffix, work, UM_HOST)

UM_GSL_ARRAYS_(, 1);
UM_GSL_ARRAYS_(_float, 1);
UM_GSL_ARRAYS_(_char, 1);
UM_GSL_ARRAYS_(_uchar, 1);
UM_GSL_ARRAYS_(_short, 1);
UM_GSL_ARRAYS_(_ushort, 1);
UM_GSL_ARRAYS_(_int, 1);
UM_GSL_ARRAYS_(_uint, 1);
UM_GSL_ARRAYS_(_long, 1);
UM_GSL_ARRAYS_(_ulong, 1);
UM_GSL_ARRAYS_(_complex, 2);
UM_GSL_ARRAYS_(_complex_float, 2);

/* ---- Index sets, histograms and series ---- */

UM_TYPE(gsl_permutation);
UM_FIELD(gsl_permutation, data, UM_LEN(size));
UM_TYPE(gsl_combination);
UM_FIELD(gsl_combination, data, UM_LEN(k));
UM_TYPE(gsl_multiset);
UM_FIELD(gsl_multiset, data, UM_LEN(k));

UM_TYPE(gsl_histogram);
UM_FIELD(gsl_histogram, range, UM_LEN(n + 1));
UM_FIELD(gsl_histogram, bin, UM_LEN(n));
UM_TYPE(gsl_histogram_pdf);
UM_FIELD(gsl_histogram_pdf, *, UM_LEN(n + 1));

UM_TYPE(gsl_histogram2d);
UM_FIELD(gsl_histogram2d, xrange, UM_LEN(nx + 1));
UM_FIELD(gsl_histogram2d, yrange, UM_LEN(ny + 1));
UM_FIELD(gsl_histogram2d, bin, UM_LEN(nx * ny));
UM_TYPE(gsl_histogram2d_pdf);
UM_FIELD(gsl_histogram2d_pdf, xrange, UM_LEN(nx + 1));
UM_FIELD(gsl_histogram2d_pdf, yrange, UM_LEN(ny + 1));
UM_FIELD(gsl_histogram2d_pdf, sum, UM_LEN(nx * ny + 1));

UM_TYPE(gsl_cheb_series);
UM_FIELD(gsl_cheb_series, *, UM_LEN(order + 1));

/* ---- Splines ---- */

/* What `state` points at, for each method. GSL's headers keep these layouts to themselves. Scratch
 * arrays get their room, so that GSL's routines work on a clone, but are not copied. */
#define UM_GSL_KNOTS_ UM_UP(gsl_interp)->size
#define UM_GSL_PER_KNOT_ UM_LEN(UM_GSL_KNOTS_)
#define UM_GSL_PER_PIECE_ UM_LEN(UM_GSL_KNOTS_ - 1) UM_CAP(UM_GSL_KNOTS_)
#define UM_GSL_SCRATCH_(more) UM_LEN(0) UM_CAP(UM_GSL_KNOTS_ + (more))

/* Newton's divided differences. */
typedef struct um_gsl_polynomial {
    double *d UM_GSL_PER_KNOT_;
    double *coeff UM_GSL_SCRATCH_(0);
    double *work UM_GSL_SCRATCH_(0);
} um_gsl_polynomial;

/* c is half the second derivative at each knot. */
typedef struct um_gsl_cspline {
    double *c UM_GSL_PER_KNOT_;
    double *g UM_GSL_SCRATCH_(0);
    double *diag UM_GSL_SCRATCH_(0);
    double *offdiag UM_GSL_SCRATCH_(0);
} um_gsl_cspline;

/* At t past a knot: y + b t + c t^2 + d t^3. */
typedef struct um_gsl_akima {
    double *b UM_GSL_PER_PIECE_;
    double *c UM_GSL_PER_PIECE_;
    double *d UM_GSL_PER_PIECE_;
    double *m UM_GSL_SCRATCH_(4);
} um_gsl_akima;

/* At t past a knot: a t^3 + b t^2 + c t + d. */
typedef struct um_gsl_steffen {
    double *a UM_GSL_PER_PIECE_;
    double *b UM_GSL_PER_PIECE_;
    double *c UM_GSL_PER_PIECE_;
    double *d UM_GSL_PER_PIECE_;
    double *y_prime UM_GSL_SCRATCH_(0);
} um_gsl_steffen;

/* The derivatives at each point of the grid. */
typedef struct um_gsl_bicubic {
    double *zx UM_LEN(xsize * ysize);
    double *zy UM_LEN(xsize * ysize);
    double *zxy UM_LEN(xsize * ysize);
    size_t xsize, ysize;
} um_gsl_bicubic;

/* A method is known by its name, which survives a copy as its address does not. The state of a
 * method of the user's own stays on the host. */
#define UM_GSL_METHOD_(method, State)                                                              \
    UM_IF(type && strcmp(type->name, method) == 0, UM_ONE UM_AS(State))

#define UM_GSL_METHOD_TABLE_(Table)                                                                \
    UM_FIELD(Table, name, UM_STR UM_BORROWED);                                                     \
    UM_FIELD(Table, alloc, UM_HOST);                                                               \
    UM_FIELD(Table, init, UM_HOST);                                                                \
    UM_FIELD(Table, eval, UM_HOST);                                                                \
    UM_FIELD(Table, free, UM_HOST)

UM_GSL_METHOD_TABLE_(gsl_interp_type);
UM_FIELD(gsl_interp_type, eval_deriv, UM_HOST);
UM_FIELD(gsl_interp_type, eval_deriv2, UM_HOST);
UM_FIELD(gsl_interp_type, eval_integ, UM_HOST);

UM_TYPE(gsl_interp_accel);
UM_TYPE(gsl_interp);
UM_FIELD(gsl_interp, type, UM_ONE UM_BORROWED);
UM_FIELD(gsl_interp, state,
         UM_GSL_METHOD_("cspline", um_gsl_cspline)
         UM_GSL_METHOD_("cspline-periodic", um_gsl_cspline)
         UM_GSL_METHOD_("akima", um_gsl_akima)
         UM_GSL_METHOD_("akima-periodic", um_gsl_akima)
         UM_GSL_METHOD_("steffen", um_gsl_steffen)
         UM_GSL_METHOD_("polynomial", um_gsl_polynomial)
         UM_IF(1, UM_HOST));

UM_TYPE(gsl_spline);
UM_FIELD(gsl_spline, interp, UM_ONE);
UM_FIELD(gsl_spline, *, UM_LEN(size));

UM_GSL_METHOD_TABLE_(gsl_interp2d_type);
UM_FIELD(gsl_interp2d_type, eval_deriv_x, UM_HOST);
UM_FIELD(gsl_interp2d_type, eval_deriv_y, UM_HOST);
UM_FIELD(gsl_interp2d_type, eval_deriv_xx, UM_HOST);
UM_FIELD(gsl_interp2d_type, eval_deriv_xy, UM_HOST);
UM_FIELD(gsl_interp2d_type, eval_deriv_yy, UM_HOST);

UM_TYPE(gsl_interp2d);
UM_FIELD(gsl_interp2d, type, UM_ONE UM_BORROWED);
UM_FIELD(gsl_interp2d, state, UM_GSL_METHOD_("bicubic", um_gsl_bicubic) UM_IF(1, UM_HOST));

UM_TYPE(gsl_spline2d);
UM_FIELD(gsl_spline2d, xarr, UM_LEN(interp_object.xsize));
UM_FIELD(gsl_spline2d, yarr, UM_LEN(interp_object.ysize));
UM_FIELD(gsl_spline2d, zarr, UM_LEN(interp_object.xsize * interp_object.ysize));

/* clang-format on */

#endif
