/* <math.h>, from libdevice or from the GPU's own exact instructions. */
#include "gpu.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FROM_LIBDEVICE(Result, name, source, parameters, arguments)                                \
    Result __nv_##source parameters;                                                               \
    INLINE Result name parameters {                                                                \
        return __nv_##source arguments;                                                            \
    }

/* f is the suffix of the function's name for T. */
#define ONE(T, f, name) FROM_LIBDEVICE(T, name##f, name##f, (T x), (x))
#define TWO(T, f, name) FROM_LIBDEVICE(T, name##f, name##f, (T x, T y), (x, y))
#define EXACT(T, f, name)                                                                          \
    INLINE T name##f(T x) {                                                                        \
        return __builtin_##name##f(x);                                                             \
    }

/* clang-format off */
#define FUNCTIONS(T, f) \
    ONE(T, f, sin) ONE(T, f, cos) ONE(T, f, tan) ONE(T, f, asin) ONE(T, f, acos) ONE(T, f, atan) \
    ONE(T, f, sinh) ONE(T, f, cosh) ONE(T, f, tanh) ONE(T, f, asinh) ONE(T, f, acosh) \
    ONE(T, f, atanh) ONE(T, f, exp) ONE(T, f, exp2) ONE(T, f, exp10) ONE(T, f, expm1) \
    ONE(T, f, log) ONE(T, f, log2) ONE(T, f, log10) ONE(T, f, log1p) ONE(T, f, logb) \
    ONE(T, f, cbrt) ONE(T, f, erf) ONE(T, f, erfc) ONE(T, f, lgamma) ONE(T, f, tgamma) \
    ONE(T, f, round) ONE(T, f, j0) ONE(T, f, j1) ONE(T, f, y0) ONE(T, f, y1) \
    TWO(T, f, atan2) TWO(T, f, hypot) TWO(T, f, fmod) TWO(T, f, remainder) \
    TWO(T, f, fdim) TWO(T, f, fmin) TWO(T, f, fmax) TWO(T, f, nextafter) TWO(T, f, copysign) \
    EXACT(T, f, sqrt) EXACT(T, f, fabs) EXACT(T, f, floor) EXACT(T, f, ceil) EXACT(T, f, trunc) \
    EXACT(T, f, rint) EXACT(T, f, nearbyint) \
    FROM_LIBDEVICE(T, jn##f, jn##f, (int n, T x), (n, x)) \
    FROM_LIBDEVICE(T, yn##f, yn##f, (int n, T x), (n, x)) \
    FROM_LIBDEVICE(T, ldexp##f, ldexp##f, (T x, int n), (x, n)) \
    FROM_LIBDEVICE(T, scalbn##f, scalbn##f, (T x, int n), (x, n)) \
    FROM_LIBDEVICE(T, frexp##f, frexp##f, (T x, int *n), (x, n)) \
    FROM_LIBDEVICE(T, modf##f, modf##f, (T x, T *whole), (x, whole)) \
    FROM_LIBDEVICE(T, remquo##f, remquo##f, (T x, T y, int *n), (x, y, n)) \
    FROM_LIBDEVICE(int, ilogb##f, ilogb##f, (T x), (x)) \
    T __nv_pow##f(T x, T y); \
    INLINE T pow##f(T x, T y) { return y == 2 ? x * x : y == -1 ? 1 / x : __nv_pow##f(x, y); } \
    void __nv_sincos##f(T x, T *sine, T *cosine); \
    INLINE void sincos##f(T x, T *sine, T *cosine) { __nv_sincos##f(x, sine, cosine); } \
    INLINE T fma##f(T x, T y, T z) { return __builtin_fma##f(x, y, z); } \
    T roundeven##f(T x) { return rint##f(x); } \
    long lrint##f(T x) { return (long)rint##f(x); } \
    long lround##f(T x) { return (long)round##f(x); } \
    long long llrint##f(T x) { return lrint##f(x); } \
    long long llround##f(T x) { return lround##f(x); } \
    T scalbln##f(T x, long n) { return scalbn##f(x, n > 9999 ? 9999 : n < -9999 ? -9999 : (int)n); } \
    T nan##f(const char *tag) { (void)tag; return __builtin_nan##f(""); } \
    int finite##f(T x) { return __builtin_isfinite(x); } \
    int __fpclassify##f(T x) { return __builtin_fpclassify(0, 1, 4, 3, 2, x); } \
    T um_device_powi##f(T x, int n) { return pow##f(x, (T)n); }

FUNCTIONS(double, )
FUNCTIONS(float, f)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
