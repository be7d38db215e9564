/* What the functions of annotations are written in. Not for use by hand.
 *
 * An expression's function has its um_scope in um_in. Where an operand has no value, these macros
 * set the fault and return 0 from the function.
 *
 * They nest as deep as the expression does. So each has an operand's text only once, and inside as
 * few parentheses as it can: Clang allows 256, and an expression may be 100 deep. */
#ifndef UM_DETAIL_EXPRESSIONS_H
#define UM_DETAIL_EXPRESSIONS_H

#include <um/um.h>

/* Checked arithmetic widens its operands, so these would fire on code that the user did not write.
 */
#ifndef __CUDACC__
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Waddress"
#pragma GCC diagnostic ignored "-Waddress-of-packed-member"
#pragma GCC diagnostic ignored "-Wredundant-decls"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Woverlength-strings"
#ifdef __clang__
#pragma GCC diagnostic warning "-Wconstant-conversion" /* for a default that does not fit */
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtautological-pointer-compare"
#pragma GCC diagnostic ignored "-Wpointer-bool-conversion"
#endif
#endif

/* Functions, since the user's headers may have macros that are named like these members. */
/* clang-format off */
UM_EITHER_SIDE_ const char *um_impl_self(const um_scope *in) { return (const char *)in->self; }
UM_EITHER_SIDE_ const void *um_impl_item(const um_scope *in) { return in->item; }
UM_EITHER_SIDE_ int64_t um_impl_index(const um_scope *in, int k) { return (int64_t)in->index[k]; }
UM_EITHER_SIDE_ int64_t um_impl_launch_size(const um_scope *in) { return (int64_t)in->n; }
UM_EITHER_SIDE_ void um_impl_fail(um_scope *in, um_fault fault) { in->fault = fault; }
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses, performance-no-int-to-ptr) */

/* Not const, so that the user's functions can take it. */
#define UM_POINT_(T, address) ((T *)(uintptr_t)(address))
#define UM_SELF_(T, shift) UM_POINT_(T, um_impl_self(um_in) - (shift))

/* A struct that is embedded in a packed one may lie at any address. */
#define UM_UNALIGNED_ __attribute__((no_sanitize("alignment")))

#define UM_FAIL_IF_(condition, why)                                                                \
    if (__builtin_expect(!!(condition), 0)) {                                                      \
        um_impl_fail(um_in, UM_FAULT_##why);                                                       \
        return 0;                                                                                  \
    }

#ifdef __CUDACC__
#define UM_OVERFLOWS_(operation, x, y, result)                                                     \
    (((result) = (int64_t)UM_EXACT_##operation(x, y)) != UM_EXACT_##operation(x, y))
#define UM_EXACT_add(x, y) ((__int128_t)(x) + (y))
#define UM_EXACT_sub(x, y) ((__int128_t)(x) - (y))
#define UM_EXACT_mul(x, y) ((__int128_t)((__uint128_t)(x) * (__uint128_t)(y)))
#else
#define UM_OVERFLOWS_(operation, x, y, result) __builtin_##operation##_overflow(x, y, &result)
#endif

/* An integer as C promotes it, or an array as its address. For the end of a declaration. */
#define UM_PROMOTED_(a) 1 ? a : 0

/* GCC takes exponential time over built-ins nested in each other, hence the variables. */
#define UM_CHECKED_(operation, a, b)                                                               \
    UM_CHECKED_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, operation, a, b)
#define UM_CHECKED_AS_(x, y, result, operation, a, b)                                              \
    __extension__({                                                                                \
        const __auto_type x = UM_PROMOTED_(a);                                                     \
        const __auto_type y = UM_PROMOTED_(b);                                                     \
        int64_t result;                                                                            \
        UM_FAIL_IF_(UM_OVERFLOWS_(operation, x, y, result), OVERFLOW)                              \
        result;                                                                                    \
    })
#define UM_ADD_(a, b) UM_CHECKED_(add, a, b)
#define UM_SUBTRACT_(a, b) UM_CHECKED_(sub, a, b)
#define UM_MULTIPLY_(a, b) UM_CHECKED_(mul, a, b)
#define UM_WIDE_(a) UM_ADD_(a, 0)
#define UM_SHIFT_LEFT_(a, b) UM_MULTIPLY_(a, UINT64_C(1) << UM_SHIFT_BY_(b, 64))

#define UM_QUOTIENT_(x, y, sign, a, b)                                                             \
    __extension__({                                                                                \
        const int64_t x = UM_WIDE_(a), y = UM_WIDE_(b);                                            \
        UM_FAIL_IF_(y == 0, DIVISION)                                                              \
        UM_FAIL_IF_(y == -1 && x == INT64_MIN, OVERFLOW)                                           \
        x sign y;                                                                                  \
    })
#define UM_DIVIDE_(a, b) UM_QUOTIENT_(UM_FRESH_, UM_FRESH_, /, a, b)
#define UM_REMAINDER_(a, b) UM_QUOTIENT_(UM_FRESH_, UM_FRESH_, %, a, b)

#define UM_WITHIN_(a, low, high, why) UM_WITHIN_AS_(UM_FRESH_, UM_FRESH_, a, low, high, why)
#define UM_WITHIN_AS_(given, x, a, low, high, why)                                                 \
    __extension__({                                                                                \
        const __auto_type given = UM_PROMOTED_(a);                                                 \
        const int64_t x = UM_WIDE_(given);                                                         \
        UM_FAIL_IF_(x < (low) || x >= (high), why)                                                 \
        x;                                                                                         \
    })
#define UM_INDEX_(i, extent) UM_WITHIN_(i, 0, extent, INDEX)
#define UM_SHIFT_BY_(count, bits) UM_WITHIN_(count, 0, bits, OVERFLOW)

/* An index into elements of size bytes, small enough that their address does not wrap round. */
#define UM_STEPS_(i, size)                                                                         \
    UM_WITHIN_(i, -(INT64_C(1) << 31) / (size), (INT64_C(1) << 56) / (size), INDEX)

#define UM_TRUE_(x, a, why)                                                                        \
    __extension__({                                                                                \
        __auto_type x = a;                                                                         \
        UM_FAIL_IF_(!x, why)                                                                       \
        x;                                                                                         \
    })
#define UM_NOT_ZERO_(a) UM_TRUE_(UM_FRESH_, UM_PROMOTED_(a), DIVISION)
#define UM_NOT_NULL_(p) UM_TRUE_(UM_FRESH_, p, NO_TARGET)

/* An address that is formed from `name`, a pointer. NULL may give only NULL. Since that is not
 * defined in C, another pointer stands in for it. */
#define UM_FORMED_(name, pointer, address)                                                         \
    __extension__({                                                                                \
        __auto_type name##_given = UM_PROMOTED_(pointer);                                          \
        __auto_type name =                                                                         \
            name##_given ? name##_given : (__typeof__(name##_given))(UINT64_C(1) << 40);           \
        __auto_type name##_at = UM_PROMOTED_(address);                                             \
        UM_FAIL_IF_(!name##_given && (const volatile void *)name##_at != name, NO_TARGET)          \
        name##_given ? name##_at : 0;                                                              \
    })

/* The pointer `at`, with a type that lets it lead to a member of a packed struct. An atomic keeps
 * its alignment, without which Clang would read it through a library. */
#define UM_UNALIGNED_POINTER_(at) UM_UNALIGNED_POINTER_AS_(UM_FRESH_, at)
#define UM_UNALIGNED_POINTER_AS_(T, at)                                                            \
    __extension__({                                                                                \
        typedef __typeof__(*at) T                                                                  \
            __attribute__((__aligned__(UM_IS_ATOMIC_(*at) ? __alignof__(*at) : 1)));               \
        UM_POINT_(T, at);                                                                          \
    })
#define UM_IS_ATOMIC_(place)                                                                       \
    !__builtin_types_compatible_p(const volatile __typeof__(place) *,                              \
                                  const volatile __typeof__((void)0, place) *)

/* Gives `before(place) after`, as in `+(*name).bits`. The place is reached through `name`, a
 * pointer, and must lie in the same memory as base, which is `name` or the place's own address,
 * name_at. Without the comma, Clang would leave the value _Atomic. */
#define UM_READ_(may_read, name, pointer, base, before, place, after)                              \
    __extension__({                                                                                \
        __auto_type name = pointer;                                                                \
        UM_FAIL_IF_(!name, NO_TARGET)                                                              \
        __auto_type name##_at = &place;                                                            \
        if (!may_read(um_in, UM_POINT_(void, base), UM_POINT_(void, name##_at),                    \
                      sizeof *name##_at))                                                          \
            return 0;                                                                              \
        (void)0, before(*UM_UNALIGNED_POINTER_(name##_at)) after;                                  \
    })

/* For what the graph does not lead to. A number or a pointer is read where the runtime says. */
#define UM_NUMBER_ASIDE_(place) UM_VALUE_ASIDE_(UM_FRESH_, UM_FRESH_, UM_ASIDE_NUMBER, place)
#define UM_POINTER_ASIDE_(place) UM_VALUE_ASIDE_(UM_FRESH_, UM_FRESH_, UM_ASIDE_POINTER, place)
#define UM_VALUE_ASIDE_(at, x, what, place)                                                        \
    __extension__({                                                                                \
        __auto_type at = &place;                                                                   \
        __typeof__((void)0, *at) x;                                                                \
        __builtin_memcpy(&x, um_impl_aside(um_in, UM_POINT_(void, at), sizeof x, what), sizeof x); \
        x;                                                                                         \
    })

/* Of anything else the runtime is only told, and it stays a place. */
#define UM_PLACE_ASIDE_(place) UM_PLACE_ASIDE_AS_(UM_FRESH_, place)
#define UM_PLACE_ASIDE_AS_(at, place)                                                              \
    __extension__({                                                                                \
        __auto_type at = &place;                                                                   \
        (void)um_impl_aside(um_in, UM_POINT_(void, at), sizeof *at, UM_ASIDE_PLACE);               \
        UM_UNALIGNED_POINTER_(at);                                                                 \
    })[0]

/* Comes before the call of a function that may read anything. */
#define UM_READS_ALL_ (void)um_impl_aside(um_in, NULL, SIZE_MAX / 4, UM_ASIDE_PLACE)

#define UM_ON_HOST_(address) UM_ON_HOST_AS_(UM_FRESH_, address)
#define UM_ON_HOST_AS_(x, address)                                                                 \
    __extension__({                                                                                \
        __auto_type x = UM_PROMOTED_(address);                                                     \
        (__typeof__(x))um_impl_on_host(um_in, (uintptr_t)x);                                       \
    })

#define UM_FIND_(finder, T, id, name) UM_FIND_AS_(UM_FRESH_, finder, T, id, name)
#define UM_FIND_AS_(found, finder, T, id, name)                                                    \
    __extension__({                                                                                \
        const void *found = finder(um_in, id, name);                                               \
        if (!found) return 0;                                                                      \
        UM_POINT_(T, found);                                                                       \
    })

/* NOLINTEND(bugprone-macro-parentheses, performance-no-int-to-ptr) */

#endif
