/* The types that need no UM_TYPE. Not for use by hand.
 *
 * A list calls X(type, id, extra). Stored images carry the ids, so they never change. */
#ifndef UM_DETAIL_BUILTIN_TYPES_H
#define UM_DETAIL_BUILTIN_TYPES_H

#define UM_VOID_ID_ 1
#define UM_FUNCTION_ID_ 2
#define UM_BOOL_ID_ 10
#define UM_LAST_BUILTIN_ID_ 220

/* clang-format off */
#define UM_NUMBERS_(X, x) \
    X(UM_BOOL_, 10, x) X(char, 11, x) X(signed char, 12, x) X(unsigned char, 13, x) \
    X(short, 14, x) X(unsigned short, 15, x) X(int, 16, x) X(unsigned int, 17, x) \
    X(long, 18, x) X(unsigned long, 19, x) X(long long, 20, x) X(unsigned long long, 21, x) \
    X(__int128_t, 22, x) X(__uint128_t, 23, x) X(float, 24, x) X(double, 25, x) \
    X(long double, 26, x) X(_Complex float, 27, x) X(_Complex double, 28, x)

/* These are tags. The ones that say their alignment came with CUDA 13. */
#define UM_VECTORS_OF_(X, x, T, id) \
    X(T##1, id##1, x) X(T##2, id##2, x) X(T##3, id##3, x) X(T##4, id##4, x)
#define UM_WIDE_VECTORS_OF_(X, x, T, id) \
    UM_VECTORS_OF_(X, x, T, id) X(T##4_16a, id##5, x) X(T##4_32a, id##6, x)
#define UM_VECTORS_(X, x) \
    UM_VECTORS_OF_(X, x, char, 10) UM_VECTORS_OF_(X, x, uchar, 11) \
    UM_VECTORS_OF_(X, x, short, 12) UM_VECTORS_OF_(X, x, ushort, 13) \
    UM_VECTORS_OF_(X, x, int, 14) UM_VECTORS_OF_(X, x, uint, 15) \
    UM_WIDE_VECTORS_OF_(X, x, long, 16) UM_WIDE_VECTORS_OF_(X, x, ulong, 17) \
    UM_WIDE_VECTORS_OF_(X, x, longlong, 18) UM_WIDE_VECTORS_OF_(X, x, ulonglong, 19) \
    UM_VECTORS_OF_(X, x, float, 20) UM_WIDE_VECTORS_OF_(X, x, double, 21) X(dim3, 220, x)
/* clang-format on */

#endif
