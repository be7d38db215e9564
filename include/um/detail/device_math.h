/* C's <math.h> converts an integer to a double, as in sqrt(2) and fmax(x, 0). C++ does that by
 * templates that are the host's alone, and nvcc drops the code that leads to one. These are their
 * specialisations for the GPU, so they leave the choice among overloads as it is. They are many, so
 * a function has them only if the file has defined UM_CONVERTS_<name>_ as `~, UM_YES_`. Not for use
 * by hand. */
#if !defined(UM_DETAIL_DEVICE_MATH_H) && defined(__CUDA_ARCH__)
#define UM_DETAIL_DEVICE_MATH_H

#include <math.h>
#include <type_traits>
#include <um/detail/designators.h>

/* clang-format off */
#define UM_YES_(...) __VA_ARGS__
#define UM_NO_(...)
#define UM_IF_WANTED_(f) UM_SECOND_(UM_CONVERTS_##f##_, UM_NO_, ~)

#define UM_EACH_INTEGER_(m, f) m(f, bool) m(f, char) m(f, signed char) m(f, unsigned char) \
    m(f, short) m(f, unsigned short) m(f, int) m(f, unsigned) m(f, long) m(f, unsigned long) \
    m(f, long long) m(f, unsigned long long)
#define UM_FOR_INTEGERS_(m, f) UM_IF_WANTED_(f)(UM_EACH_INTEGER_(m, f))
#define UM_FOR_NUMBERS_(m, f) UM_IF_WANTED_(f)(UM_EACH_INTEGER_(m, f) m(f, float) m(f, double))

/* A macro does not expand within itself, so each parameter has a list of its own. */
#define UM_EACH_SECOND_(m, f, A) m(f, A, bool) m(f, A, char) m(f, A, signed char) \
    m(f, A, unsigned char) m(f, A, short) m(f, A, unsigned short) m(f, A, int) m(f, A, unsigned) \
    m(f, A, long) m(f, A, unsigned long) m(f, A, long long) m(f, A, unsigned long long) \
    m(f, A, float) m(f, A, double)
#define UM_EACH_THIRD_(m, f, A, B) m(f, A, B, bool) m(f, A, B, char) m(f, A, B, signed char) \
    m(f, A, B, unsigned char) m(f, A, B, short) m(f, A, B, unsigned short) m(f, A, B, int) \
    m(f, A, B, unsigned) m(f, A, B, long) m(f, A, B, unsigned long) m(f, A, B, long long) \
    m(f, A, B, unsigned long long) m(f, A, B, float) m(f, A, B, double)

template <class... T>
using um_impl_real = std::conditional_t<(std::is_same_v<T, float> && ...), float, double>;

#define UM_SPECIAL_ template <> __host__ __device__ inline
#define UM_OF_ONE_(f, A) UM_SPECIAL_ decltype(::f(1.0)) f(A a) { return ::f((double)a); }
#define UM_OF_ONE_AND_(f, A, B) UM_SPECIAL_ double f(A a, B b) { return ::f((double)a, b); }
#define UM_OF_EXPONENT_(f, A) UM_OF_ONE_AND_(f, A, int)
#define UM_OF_LONG_EXPONENT_(f, A) UM_OF_ONE_AND_(f, A, long)
#define UM_OF_RESULT_(f, A) UM_OF_ONE_AND_(f, A, int *)

#define UM_OF_TWO_(f, A) UM_EACH_SECOND_(UM_OF_PAIR_, f, A)
#define UM_OF_PAIR_(f, A, B) UM_SPECIAL_ um_impl_real<A, B> f(A a, B b) { \
    return ::f((double)a, (double)b); }
#define UM_OF_TWO_AND_RESULT_(f, A) UM_EACH_SECOND_(UM_OF_PAIR_AND_RESULT_, f, A)
#define UM_OF_PAIR_AND_RESULT_(f, A, B) UM_SPECIAL_ um_impl_real<A, B> f(A a, B b, int *result) { \
    return ::f((double)a, (double)b, result); }
#define UM_OF_THREE_(f, A) UM_EACH_SECOND_(UM_OF_PAIR_AND_THIRD_, f, A)
#define UM_OF_PAIR_AND_THIRD_(f, A, B) UM_EACH_THIRD_(UM_OF_TRIPLE_, f, A, B)
#define UM_OF_TRIPLE_(f, A, B, C) UM_SPECIAL_ um_impl_real<A, B, C> f(A a, B b, C c) { \
    return ::f((double)a, (double)b, (double)c); }

namespace std {
#define UM_1_(f) UM_FOR_INTEGERS_(UM_OF_ONE_, f)
UM_1_(acos) UM_1_(acosh) UM_1_(asin) UM_1_(asinh) UM_1_(atan) UM_1_(atanh) UM_1_(cbrt) UM_1_(ceil)
UM_1_(cos) UM_1_(cosh) UM_1_(erf) UM_1_(erfc) UM_1_(exp) UM_1_(exp2) UM_1_(expm1) UM_1_(fabs)
UM_1_(floor) UM_1_(ilogb) UM_1_(lgamma) UM_1_(llrint) UM_1_(llround) UM_1_(log) UM_1_(log10)
UM_1_(log1p) UM_1_(log2) UM_1_(logb) UM_1_(lrint) UM_1_(lround) UM_1_(nearbyint) UM_1_(rint)
UM_1_(round) UM_1_(sin) UM_1_(sinh) UM_1_(sqrt) UM_1_(tan) UM_1_(tanh) UM_1_(tgamma) UM_1_(trunc)
#undef UM_1_

#define UM_2_(f) UM_FOR_NUMBERS_(UM_OF_TWO_, f)
UM_2_(atan2) UM_2_(copysign) UM_2_(fdim) UM_2_(fmax) UM_2_(fmin) UM_2_(fmod) UM_2_(hypot)
UM_2_(nextafter) UM_2_(remainder)
#undef UM_2_

UM_FOR_NUMBERS_(UM_OF_THREE_, fma)
UM_FOR_NUMBERS_(UM_OF_TWO_AND_RESULT_, remquo)
UM_FOR_INTEGERS_(UM_OF_EXPONENT_, ldexp)
UM_FOR_INTEGERS_(UM_OF_EXPONENT_, scalbn)
UM_FOR_INTEGERS_(UM_OF_LONG_EXPONENT_, scalbln)
UM_FOR_INTEGERS_(UM_OF_RESULT_, frexp)
}
/* clang-format on */

#endif
