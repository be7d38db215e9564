/* C's <math.h> converts an integer to a double, as in sqrt(2) and fmax(x, 0). C++ does that by
 * templates that are the host's alone, and nvcc drops the code that leads to one. These take their
 * place, being more specialised. They might clash with a program's own templates, so a function has
 * them only if the file has defined UM_CONVERTS_<name>_ as `~, UM_YES_`. Not for use by hand. */
#ifndef UM_DETAIL_DEVICE_MATH_H
#define UM_DETAIL_DEVICE_MATH_H

#include <math.h>
#include <type_traits>
#include <um/detail/designators.h>

template <class... T>
using um_impl_if_numbers = std::enable_if_t<
    ((std::is_integral_v<T> || std::is_same_v<T, float> || std::is_same_v<T, double>)&&...), int>;

/* clang-format off */
#define UM_YES_(...) __VA_ARGS__
#define UM_NO_(...)
#define UM_FOR_INTEGERS_(overload, f) UM_SECOND_(UM_CONVERTS_##f##_, UM_NO_, ~)( \
    overload(f, bool) overload(f, char) overload(f, signed char) overload(f, unsigned char) \
    overload(f, short) overload(f, unsigned short) overload(f, int) overload(f, unsigned) \
    overload(f, long) overload(f, unsigned long) overload(f, long long) \
    overload(f, unsigned long long))
#define UM_FOR_NUMBERS_(overload, f) UM_FOR_INTEGERS_(overload, f) \
    UM_SECOND_(UM_CONVERTS_##f##_, UM_NO_, ~)(overload(f, float) overload(f, double))

#define UM_OF_ONE_(f, A) template <int = 0> \
    __host__ __device__ auto f(A a) { return ::f((double)a); }
#define UM_OF_TWO_(f, A) template <class B, um_impl_if_numbers<B> = 0> \
    __host__ __device__ double f(A a, B b) { return ::f((double)a, (double)b); }
#define UM_OF_THREE_(f, A) template <class B, class C, um_impl_if_numbers<B, C> = 0> \
    __host__ __device__ double f(A a, B b, C c) { return ::f((double)a, (double)b, (double)c); }
#define UM_OF_ONE_AND_(f, A, B) template <int = 0> \
    __host__ __device__ double f(A a, B b) { return ::f((double)a, b); }
#define UM_OF_EXPONENT_(f, A) UM_OF_ONE_AND_(f, A, int)
#define UM_OF_LONG_EXPONENT_(f, A) UM_OF_ONE_AND_(f, A, long)
#define UM_OF_RESULT_(f, A) UM_OF_ONE_AND_(f, A, int *)
#define UM_OF_TWO_AND_RESULT_(f, A) template <class B, um_impl_if_numbers<B> = 0> \
    __host__ __device__ double f(A a, B b, int *result) { return ::f((double)a, (double)b, result); }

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
/* clang-format on */

#endif
