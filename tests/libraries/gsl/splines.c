/* GSL's interpolators: a void * whose type depends on a table, and whose lengths lie above it. */
#include <math.h>

#include "libraries/copies.h"
#include "numerics.um.h"

enum { KNOTS = 9, POINTS = 50, METHODS = 7 };

static const double knots[KNOTS] = {0, 0.5, 1.5, 2, 3.25, 4, 5.5, 6, 7};
static const double values[KNOTS] = {1, 3, -2, 0.5, 4, 4.5, -1, 2, 1};

static gsl_spline *make_spline(size_t method) {
    const gsl_interp_type *const methods[METHODS] = {
        gsl_interp_linear,           gsl_interp_polynomial, gsl_interp_cspline,
        gsl_interp_cspline_periodic, gsl_interp_akima,      gsl_interp_akima_periodic,
        gsl_interp_steffen};
    gsl_spline *spline = gsl_spline_alloc(methods[method], KNOTS);
    gsl_spline_init(spline, knots, values, KNOTS);
    return spline;
}

CopyTest(gsl, every_method_evaluates_as_gsl_spline_eval_does) {
    for (size_t method = 0; method < METHODS; method++) {
        gsl_spline *spline = make_spline(method);
        double *points = NEW_ARRAY(double, POINTS), expected[POINTS];
        for (int k = 0; k < POINTS; k++) {
            points[k] = knots[KNOTS - 1] * k / (POINTS - 1);
            expected[k] = gsl_spline_eval(spline, points[k], NULL);
        }
        gsl_spline *copy = COPY(kind, spline);
        if (kind == MIRROR)
            ASSERT_OK(um_pull(copy));
        else
            ASSERT_OK(um_check(copy));
        gsl_spline_free(spline);
        RUN(spline_evaluate, POINTS, copy, points);
        for (int k = 0; k < POINTS; k++) ASSERT_CLOSE(points[k], expected[k]);
        DELETE(copy, points);
    }
}

/* Fitting writes to every scratch array. */
TidyTest(gsl, the_library_fits_a_cloned_spline_again) {
    for (size_t method = 0; method < METHODS; method++) {
        gsl_spline *spline = make_spline(method), *clone = ASSERT_MADE(um_clone(spline));
        const double expected = gsl_spline_eval_integ(spline, 0.25, 6.5, NULL);
        gsl_spline_free(spline);
        gsl_spline_init(clone, knots, values, KNOTS);
        cr_assert_eq(gsl_spline_eval_integ(clone, 0.25, 6.5, NULL), expected);
        DELETE(clone);
    }
}

TidyTest(gsl, a_cloned_surface_evaluates_in_its_last_cell) {
    enum { ROWS = 5 };
    double heights[KNOTS * ROWS];
    for (int k = 0; k < KNOTS * ROWS; k++) heights[k] = sin(k);
    const gsl_interp2d_type *const methods[] = {gsl_interp2d_bilinear, gsl_interp2d_bicubic};
    for (size_t method = 0; method < 2; method++) {
        gsl_spline2d *surface = gsl_spline2d_alloc(methods[method], KNOTS, ROWS);
        gsl_spline2d_init(surface, knots, knots, heights, KNOTS, ROWS);
        const double expected = gsl_spline2d_eval(surface, 6.5, 3, NULL, NULL);
        gsl_spline2d *clone = ASSERT_MADE(um_clone(surface));
        gsl_spline2d_free(surface);
        cr_assert_eq(gsl_spline2d_eval(clone, 6.5, 3, NULL, NULL), expected);
        DELETE(clone);
    }
}

static double growth(double x, void *parameters) {
    (void)parameters;
    return exp(x);
}

TidyTest(gsl, a_cloned_series_keeps_its_last_term) {
    gsl_cheb_series *series = gsl_cheb_alloc(4);
    gsl_cheb_init(series, &(gsl_function){growth, NULL}, 0, 3);
    const double expected = gsl_cheb_eval(series, 1);
    gsl_cheb_series *clone = ASSERT_MADE(um_clone(series));
    gsl_cheb_free(series);
    cr_assert_eq(gsl_cheb_eval(clone, 1), expected);
    DELETE(clone);
}
