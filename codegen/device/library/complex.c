/* <complex.h>, and the products and quotients that compilers leave to a library. The functions for
 * float work in double. */
#include "gpu.h"

#include <complex.h>
#include <float.h>
#include <math.h>

#define MAKE(x, y) __builtin_complex((double)(x), (double)(y))
#define RE(z) __real__(z)
#define IM(z) __imag__(z)

/* ---- Operators, with the infinities of C's annex G ---- */

static double unit_if_infinite(double x) {
    return copysign(isinf(x) ? 1 : 0, x);
}

static double zero_if_nan(double x) {
    return isnan(x) ? copysign(0, x) : x;
}

/* Compilers call this only where the plain product is not a number. */
RARE double complex __muldc3(double a, double b, double c, double d) {
    const double x = a * c - b * d, y = a * d + b * c;
    const bool is_left = isinf(a) || isinf(b), is_right = isinf(c) || isinf(d);
    const bool has_overflowed = isinf(a * c) || isinf(b * d) || isinf(a * d) || isinf(b * c);
    if (!isnan(x) || !isnan(y) || !(is_left || is_right || has_overflowed)) return MAKE(x, y);
    a = is_left ? unit_if_infinite(a) : zero_if_nan(a);
    b = is_left ? unit_if_infinite(b) : zero_if_nan(b);
    c = is_right ? unit_if_infinite(c) : zero_if_nan(c);
    d = is_right ? unit_if_infinite(d) : zero_if_nan(d);
    return MAKE(INFINITY * (a * c - b * d), INFINITY * (a * d + b * c));
}

static RARE double complex mend_quotient(double a, double b, double c, double d) {
    if (c == 0 && d == 0) return MAKE(copysign(INFINITY, c) * a, copysign(INFINITY, c) * b);
    double size = NAN;
    if ((isinf(a) || isinf(b)) && isfinite(c) && isfinite(d)) {
        size = INFINITY;
        a = unit_if_infinite(a);
        b = unit_if_infinite(b);
    } else if ((isinf(c) || isinf(d)) && isfinite(a) && isfinite(b)) {
        size = 0;
        c = unit_if_infinite(c);
        d = unit_if_infinite(d);
    }
    return MAKE(size * (a * c + b * d), size * (b * c - a * d));
}

/* By which to multiply all four parts, so that nothing overflows and no bits fall off. */
static INLINE double scale_for(double a, double b, double larger) {
    const double roomy = DBL_MAX / 2 * DBL_EPSILON;
    if (larger >= DBL_MAX / 2) return 0.5;
    const bool is_faint = fmin(a, b) < DBL_MIN && fmax(a, b) < roomy && larger < roomy;
    return larger < DBL_EPSILON || is_faint ? 1 / DBL_EPSILON : 1;
}

/* Smith's method, which rounds as GCC's library does. */
INLINE double complex __divdc3(double a, double b, double c, double d) {
    const bool is_steep = fabs(c) < fabs(d);
    const double scale = scale_for(fabs(a), fabs(b), fabs(is_steep ? d : c));
    const double larger = (is_steep ? d : c) * scale, smaller = (is_steep ? c : d) * scale;
    const double p = (is_steep ? b : a) * scale, q = (is_steep ? a : b) * scale;
    const double ratio = smaller / larger, denominator = smaller * ratio + larger;
    double p_share = p * ratio, q_share = q * ratio;
    if (__builtin_expect(!(fabs(ratio) > DBL_MIN), false)) {
        p_share = smaller * (p / larger);
        q_share = smaller * (q / larger);
    }
    const double x = (q_share + p) / denominator;
    const double y = (is_steep ? p_share - q : q - p_share) / denominator;
    return isnan(x) && isnan(y) ? mend_quotient(a, b, c, d) : MAKE(x, y);
}

RARE float complex __mulsc3(float a, float b, float c, float d) {
    const float x = a * c - b * d, y = a * d + b * c;
    return isnan(x) && isnan(y) ? (float complex)__muldc3(a, b, c, d) : __builtin_complex(x, y);
}

float complex __divsc3(float real, float imaginary, float c, float d) {
    const double a = real, b = imaginary, denominator = (double)c * c + (double)d * d;
    const double x = (a * c + b * d) / denominator, y = (b * c - a * d) / denominator;
    return (float complex)(isnan(x) && isnan(y) ? mend_quotient(a, b, c, d) : MAKE(x, y));
}

/* ---- Functions ---- */

static double complex times_i(double complex z) {
    return MAKE(-IM(z), RE(z));
}

static double complex over_i(double complex z) {
    return MAKE(IM(z), -RE(z));
}

/* A product in which zero outweighs infinity, as a limit along an axis does. */
static INLINE double along_axis(double size, double factor) {
    return factor == 0 ? (size < 0 ? -factor : factor) : size * factor;
}

/* clang-format off */
double creal(double complex z) { return RE(z); }
double cimag(double complex z) { return IM(z); }
double cabs(double complex z) { return hypot(RE(z), IM(z)); }
double carg(double complex z) { return atan2(IM(z), RE(z)); }
double complex conj(double complex z) { return MAKE(RE(z), -IM(z)); }
/* clang-format on */

double complex cproj(double complex z) {
    return isinf(RE(z)) || isinf(IM(z)) ? MAKE(INFINITY, copysign(0, IM(z))) : z;
}

/* Where exp overflows, or the angle is none. */
static RARE double complex far_exponential(double x, double y) {
    if (isinf(x) && !isfinite(y)) return x < 0 ? MAKE(0, copysign(0, y)) : MAKE(x, NAN);
    const double root = exp(x / 2);
    return MAKE(root * cos(y) * root, y == 0 ? y : root * sin(y) * root);
}

INLINE double complex cexp(double complex z) {
    if (__builtin_expect(!(fabs(RE(z)) < 709), false)) return far_exponential(RE(z), IM(z));
    const double size = exp(RE(z));
    double sine, cosine;
    sincos(IM(z), &sine, &cosine);
    return MAKE(size * cosine, size * sine);
}

double complex clog(double complex z) {
    const double large = fmax(fabs(RE(z)), fabs(IM(z))), small = fmin(fabs(RE(z)), fabs(IM(z)));
    double size;
    if (large > 0.5 && large < 2 && !isnan(RE(z) + IM(z))) {
        const double square = large * large;
        size = log1p(fma(small, small, square - 1) + fma(large, large, -square)) / 2;
    } else {
        size = large > DBL_MAX / 2 ? log(cabs(MAKE(RE(z) / 2, IM(z) / 2))) + M_LN2 : log(cabs(z));
    }
    return MAKE(size, carg(z));
}

double complex cpow(double complex z, double complex power) {
    return cexp(power * clog(z));
}

double complex csqrt(double complex z) {
    const double x = RE(z), y = IM(z);
    if (isinf(y)) return MAKE(INFINITY, y);
    if (isinf(x)) return x > 0 ? MAKE(x, y * 0) : MAKE(fabs(y * 0), copysign(x, y));
    if (x == 0 && y == 0) return MAKE(0, y);
    const double large = fmax(fabs(x), fabs(y));
    const double scale = large > 0x1p1000 ? 0.5 : large < 0x1p-1000 ? 0x1p54 : 1;
    const double u = fabs(x) * (scale * scale), v = y * (scale * scale);
    const double root = sqrt((u + hypot(u, v)) / 2) / scale, other = fabs(y) / (2 * root);
    return x >= 0 ? MAKE(root, copysign(other, y)) : MAKE(other, copysign(root, y));
}

double complex csinh(double complex z) {
    return MAKE(along_axis(cos(IM(z)), sinh(RE(z))), along_axis(cosh(RE(z)), sin(IM(z))));
}

double complex ccosh(double complex z) {
    const double x = sinh(RE(z)), y = sin(IM(z));
    return MAKE(cosh(RE(z)) * cos(IM(z)), x == 0 ? along_axis(y, x) : along_axis(x, y));
}

double complex ctanh(double complex z) {
    const double x = RE(z), sine = sin(IM(z)), cosine = cos(IM(z));
    if (isinf(x) && isnan(sine)) return MAKE(copysign(1, x), 0);
    if (fabs(x) > 300) return MAKE(copysign(1, x), 4 * sine * cosine * exp(-2 * fabs(x)));
    const double rise = sinh(x), denominator = rise * rise + cosine * cosine;
    return MAKE(rise * cosh(x) / denominator, sine == 0 ? sine : sine * cosine / denominator);
}

/* The inverses go by Kahan's formulas, which keep the sides of the cuts apart. */
static double complex root_of_one_plus(double x, double y) {
    return csqrt(MAKE(1 + x, y));
}

double complex casin(double complex z) {
    const double complex a = root_of_one_plus(-RE(z), -IM(z)), b = root_of_one_plus(RE(z), IM(z));
    if (cabs(z) > 0x1p500)
        return MAKE(atan2(RE(z), fabs(IM(z))), copysign(RE(clog(z)) + M_LN2, IM(z)));
    return MAKE(atan2(RE(z), RE(a) * RE(b) - IM(a) * IM(b)), asinh(RE(a) * IM(b) - IM(a) * RE(b)));
}

double complex cacos(double complex z) {
    const double complex a = root_of_one_plus(-RE(z), -IM(z)), b = root_of_one_plus(RE(z), IM(z));
    return MAKE(cabs(z) > 0x1p500 ? fabs(carg(z)) : 2 * atan2(RE(a), RE(b)), -IM(casin(z)));
}

double complex cacosh(double complex z) {
    const double complex angle = cacos(z);
    return MAKE(fabs(IM(angle)), copysign(RE(angle), IM(z)));
}

double complex catanh(double complex z) {
    const double x = fabs(RE(z)), y = IM(z), size = cabs(z);
    if (size > 0x1p500)
        return MAKE(copysign(isinf(size) ? 0 : x / size / size, RE(z)), copysign(M_PI_2, y));
    return MAKE(copysign(log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, RE(z)),
                atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}

/* clang-format off */
double complex csin(double complex z) { return over_i(csinh(times_i(z))); }
double complex ccos(double complex z) { return ccosh(times_i(z)); }
double complex ctan(double complex z) { return over_i(ctanh(times_i(z))); }
double complex casinh(double complex z) { return times_i(casin(over_i(z))); }
double complex catan(double complex z) { return over_i(catanh(times_i(z))); }

#define IN_DOUBLE(name) float complex name##f(float complex z) { return (float complex)name(z); }
IN_DOUBLE(conj) IN_DOUBLE(cproj) IN_DOUBLE(cexp) IN_DOUBLE(clog) IN_DOUBLE(csqrt)
IN_DOUBLE(csin) IN_DOUBLE(ccos) IN_DOUBLE(ctan) IN_DOUBLE(casin) IN_DOUBLE(cacos) IN_DOUBLE(catan)
IN_DOUBLE(csinh) IN_DOUBLE(ccosh) IN_DOUBLE(ctanh)
IN_DOUBLE(casinh) IN_DOUBLE(cacosh) IN_DOUBLE(catanh)

float crealf(float complex z) { return RE(z); }
float cimagf(float complex z) { return IM(z); }
float cabsf(float complex z) { return hypotf(RE(z), IM(z)); }
float cargf(float complex z) { return atan2f(IM(z), RE(z)); }
float complex cpowf(float complex z, float complex power) { return (float complex)cpow(z, power); }
/* clang-format on */
