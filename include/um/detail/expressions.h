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

/* A struct that is embedded in a packed one may lie at any address. A row of variable size may
 * be empty, and what limits a read in it is the block. */
#define UM_LENIENT_ __attribute__((no_sanitize("alignment", "bounds", "vla-bound")))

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

/* An index into elements of size bytes, and the i of a + i, a - i or &a[i], where a large unsigned
 * one counts as negative. A hundred such steps cannot take UM_STAND_IN_ to either end of memory. */
#define UM_FARTHEST_ (INT64_C(1) << 56)
#define UM_STEPS_(i, size) UM_WITHIN_(i, -(INT64_C(1) << 31) / (size), UM_FARTHEST_ / (size), INDEX)
#define UM_OFFSET_(i, size) UM_OFFSET_AS_(UM_FRESH_, i, size)
#define UM_OFFSET_AS_(x, i, size)                                                                  \
    __extension__({                                                                                \
        const int64_t x = i;                                                                       \
        UM_FAIL_IF_(x > UM_FARTHEST_ / (size) || x < -UM_FARTHEST_ / (size), INDEX)                \
        x;                                                                                         \
    })

/* `a sign i`, for rows whose size is variable. */
#define UM_ROWS_(a, sign, i) UM_ROWS_AS_(UM_FRESH_, UM_FRESH_, a, sign, i)
#define UM_ROWS_AS_(x, y, a, sign, i)                                                              \
    __extension__({                                                                                \
        __auto_type x = a;                                                                         \
        const int64_t y = i;                                                                       \
        (__typeof__(x))((uintptr_t)x sign UM_OFFSET_(UM_MULTIPLY_(y, sizeof *x), 1));              \
    })

/* Comes before an expression with such rows. Clang ends the life of a block's variables on a path
 * that every return shares, and so loses a size that the block has worked out. It does not where it
 * sees a computed goto, even one that is never run. */
#if defined(__clang__) && !defined(__CUDACC__)
#define UM_KEEP_SIZES_                                                                             \
    (void)sizeof(__extension__({                                                                   \
        um_nowhere:                                                                                \
            goto *&&um_nowhere;                                                                    \
            0;                                                                                     \
    }))
#else
#define UM_KEEP_SIZES_ (void)0
#endif

/* a - b, also for pointers that have nothing to do with each other. It rounds down. */
#define UM_DISTANCE_(a, b) UM_DISTANCE_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, a, b)
#define UM_DISTANCE_AS_(x, y, bytes, a, b)                                                         \
    __extension__({                                                                                \
        __auto_type x = UM_PROMOTED_(a);                                                           \
        __auto_type y = UM_PROMOTED_(b);                                                           \
        const ptrdiff_t bytes = (ptrdiff_t)((uintptr_t)x - (uintptr_t)y);                          \
        UM_FAIL_IF_(sizeof *x == 0, DIVISION)                                                      \
        bytes < 0 ? ~(~bytes / (ptrdiff_t)sizeof *x) : bytes / (ptrdiff_t)sizeof *x;               \
    })

#define UM_TRUE_(x, a, why)                                                                        \
    __extension__({                                                                                \
        __auto_type x = a;                                                                         \
        UM_FAIL_IF_(!x, why)                                                                       \
        x;                                                                                         \
    })
#define UM_NOT_ZERO_(a) UM_TRUE_(UM_FRESH_, UM_PROMOTED_(a), DIVISION)
#define UM_NOT_NULL_(p) UM_TRUE_(UM_FRESH_, p, NO_TARGET)

/* A pointer may hold anything, so nothing is added to it but as a number. The compiler works out
 * how far `address` lies from `name`, which has only the type of the pointer name_given. */
#define UM_STAND_IN_ (UINT64_C(1) << 63)
#define UM_LEAD_(name, address)                                                                    \
    __auto_type name = (__typeof__(name##_given))UM_STAND_IN_;                                     \
    __auto_type name##_led = address;                                                              \
    const uintptr_t name##_lead = (uintptr_t)name##_led - UM_STAND_IN_
#define UM_FORM_(name, address)                                                                    \
    UM_LEAD_(name, address);                                                                       \
    __auto_type name##_at = (__typeof__(name##_led))((uintptr_t)name##_given + name##_lead)

/* An address that is formed from the pointer, for which `name` stands in it. */
#define UM_FORMED_(name, pointer, address)                                                         \
    __extension__({                                                                                \
        __auto_type name##_given = UM_PROMOTED_(pointer);                                          \
        UM_FORM_(name, address);                                                                   \
        name##_at;                                                                                 \
    })

/* The same for a pointer to what would not outlive a block, at the cost of repeating the text. */
#define UM_FORMED_IN_PLACE_(name, pointer, address)                                                \
    ((__typeof__(UM_FORMED_(name, pointer, address)))((uintptr_t)(pointer) + __extension__({       \
                                                          __typeof__(0 ? (pointer)                 \
                                                                       : 0) name##_given;          \
                                                          UM_LEAD_(name, address);                 \
                                                          name##_lead;                             \
                                                      })))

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

/* Gives `before(place) after`, as in `+(*name).bits`. The place is reached through the pointer, for
 * which `name` stands in it. It must lie in the same memory as base, which may be that pointer,
 * name_given, or the place's own address, name_at. Without the comma, Clang would leave the value
 * _Atomic. */
#define UM_READ_(may_read, name, pointer, base, before, place, after)                              \
    __extension__({                                                                                \
        __auto_type name##_given = UM_PROMOTED_(pointer);                                          \
        UM_FAIL_IF_(!name##_given, NO_TARGET)                                                      \
        UM_FORM_(name, &place);                                                                    \
        if (!may_read(um_in, UM_POINT_(void, base), UM_POINT_(void, name##_at),                    \
                      sizeof *name##_at))                                                          \
            return 0;                                                                              \
        (void)0, before(*UM_UNALIGNED_POINTER_(name##_at)) after;                                  \
    })

/* The same for a place in a struct that is only a value. */
#define UM_READ_IN_VALUE_(name, value, before, place, after)                                       \
    __extension__({                                                                                \
        __auto_type name##_value = value;                                                          \
        __auto_type name##_given = &name##_value;                                                  \
        UM_FORM_(name, &place);                                                                    \
        UM_FAIL_IF_(name##_lead > sizeof *name || sizeof *name##_at > sizeof *name - name##_lead,  \
                    INDEX)                                                                         \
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

/* An argument that C converts by itself, where C++ wants a cast. */
#ifdef __cplusplus
template <class um_From> struct um_impl_converted {
    um_From um_given;
    template <class um_To> __device__ operator um_To() const {
        return (um_To)um_given;
    }
};
template <class um_From>
static __device__ um_impl_converted<um_From> um_impl_convert(um_From um_given) {
    return {um_given};
}
#define UM_CONVERTED_(argument) um_impl_convert(argument)
#else
#define UM_CONVERTED_(argument) argument
#endif

#define UM_FIND_(finder, T, id, name) UM_FIND_AS_(UM_FRESH_, finder, T, id, name)
#define UM_FIND_AS_(found, finder, T, id, name)                                                    \
    __extension__({                                                                                \
        const void *found = finder(um_in, id, name);                                               \
        if (!found) return 0;                                                                      \
        UM_POINT_(T, found);                                                                       \
    })

/* NOLINTEND(bugprone-macro-parentheses, performance-no-int-to-ptr) */

#endif
