/* What the generated headers are written in. Not for use by hand. */
#ifndef UM_DETAIL_GENERATED_H
#define UM_DETAIL_GENERATED_H

#include <um/um.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* A type that several headers have is declared by each, a parameter may be named like a global, and
 * GCC objects to UM_LAUNCHER_. */
#define UM_BEGIN_GENERATED_                                                                        \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wredundant-decls\"")         \
        _Pragma("GCC diagnostic ignored \"-Wshadow\"")                                             \
            _Pragma("GCC diagnostic ignored \"-Wattributes\"")                                     \
                _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")
#define UM_END_GENERATED_ _Pragma("GCC diagnostic pop")

#define UM_INLINE_ static inline __attribute__((unused))

/* Inline, so that it is compiled only if it is used; but once, not at each launch. */
#ifdef __CUDACC__
#define UM_LAUNCHER_ UM_INLINE_
#else
#define UM_LAUNCHER_ UM_INLINE_ __attribute__((__noinline__))
#endif

/* Makes the linker look for a function to which the tables refer only weakly. */
#define UM_NEED_(function) __asm__ volatile("" : : "r"(function))

/* ---- Layouts ---- */

#ifdef __cplusplus
#define UM_STATIC_ASSERT_ static_assert
#else
#define UM_STATIC_ASSERT_ _Static_assert
#endif

#ifdef __CUDACC__
#define UM_LAID_OUT_ " is laid out differently by nvcc and by the C compiler: "
#else
#define UM_LAID_OUT_ " is not laid out as umgen saw it: "
#endif
#define UM_ASSERT_LAYOUT_(holds, name)                                                             \
    UM_STATIC_ASSERT_(holds, "um: " name UM_LAID_OUT_ "give both the same -D and layout flags, "   \
                             "and keep __CUDACC__ and __cplusplus out of the struct")

#define UM_ASSERT_SIZE_(T, size, name) UM_ASSERT_LAYOUT_(sizeof(T) == size, name)
#define UM_ASSERT_OFFSET_(T, field, offset, name)                                                  \
    UM_ASSERT_LAYOUT_(offsetof(T, field) == offset, name)
#define UM_ASSERT_FIELD_(T, field, offset, size, name)                                             \
    UM_ASSERT_LAYOUT_(offsetof(T, field) == offset && sizeof(((T *)0)->field) == size, name)

#define UM_ASSERT_TARGET_(T, target, size, name)                                                   \
    UM_ASSERT_LAYOUT_(sizeof(((T *)0)->target) == size, "what " name " leads to")

/* No constant expression tells where a bit-field lies. So a function sets single bits around the
 * field's ends, and an optimising compiler keeps its complaint only if one is on the wrong side. */
#define UM_SEES_BIT_(T, field, bit)                                                                \
    __extension__({                                                                                \
        union {                                                                                    \
            unsigned char um_bytes[sizeof(T) + 1];                                                 \
            T um_whole;                                                                            \
        } um_probe = {{0}};                                                                        \
        um_probe.um_bytes[(bit) / 8 < sizeof(T) ? (bit) / 8 : sizeof(T)] = 1U << (bit) % 8;        \
        um_probe.um_whole.field != 0;                                                              \
    })
#define UM_MISPLACES_(T, field, first, end)                                                        \
    (UM_SEES_BIT_(T, field, (size_t)(first)-1) | !UM_SEES_BIT_(T, field, (size_t)(first)) |        \
     !UM_SEES_BIT_(T, field, (size_t)(end)-1) | UM_SEES_BIT_(T, field, (size_t)(end)))
#define UM_ASSERT_BITS_(...) UM_ASSERT_BITS_AS_(UM_FRESH_, __VA_ARGS__)

#if defined(UM_DEVICE_FILE_) && defined(__CUDA_ARCH__) && !defined(__CUDACC_DEBUG__)
/* ptxas quotes the string that it cannot assemble. */
#define UM_ASSERT_BITS_AS_(check, T, field, first, end, name)                                      \
    __attribute__((used)) static __device__ void check() {                                         \
        if (UM_MISPLACES_(T, field, first, end))                                                   \
            asm volatile("\"um: " name UM_LAID_OUT_ "its bits are elsewhere\";");                  \
    }                                                                                              \
    static_assert(true, "")
#elif !defined(__CUDA_ARCH__) && !defined(UM_SOURCES_) && defined(__OPTIMIZE__) &&                 \
    __has_attribute(error)
#if defined(UM_DEVICE_FILE_) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define UM_IS_KNOWN_(value) 1 /* nvcc would say no, before the host's compiler has tried */
#else
#define UM_IS_KNOWN_(value) __builtin_constant_p(value)
#endif
#define UM_ASSERT_BITS_AS_(check, T, field, first, end, name)                                      \
    __attribute__((error("um: " name UM_LAID_OUT_ "its bits are elsewhere"))) void UM_JOIN_(       \
        check, _fails)(void);                                                                      \
    __attribute__((used)) static void check(void) {                                                \
        int um_is_wrong = UM_MISPLACES_(T, field, first, end);                                     \
        if (UM_IS_KNOWN_(um_is_wrong) && um_is_wrong) UM_JOIN_(check, _fails)();                   \
    }                                                                                              \
    struct um_impl_rule
#else
#define UM_ASSERT_BITS_AS_(...) struct um_impl_rule
#endif

/* ---- C++ ---- */

/* In the generated CUDA file, where the function is defined again, the host's twin takes another
 * name, so that it neither clashes with the C compiler's nor stands in for it. */
#ifdef UM_DEVICE_FILE_
#define UM_LINK_TO_C_(word, name, T) extern word __typeof__(T) name __asm__("um_impl_twin_" #name)
#else
#define UM_LINK_TO_C_(word, name, T) extern word __typeof__(T) name __asm__(#name)
#endif

#define UM_IDENTIFY_(T, number)                                                                    \
    extern "C++" {                                                                                 \
    template <> struct um_impl_identity<um_impl_bare<T>> {                                         \
        static constexpr uint64_t id = number;                                                     \
    };                                                                                             \
    }

/* clang-format off */
#define UM_DESCRIBE_(T, descriptor, Context, can_construct_in_kernels) \
    extern "C++" { \
    template <> struct um_impl_described<um_impl_bare<T>> : um_impl_plain { \
        using um_context = Context; \
        static constexpr bool suits_kernels = can_construct_in_kernels; \
        static const um_type *um_descriptor() { return &descriptor; }
#define UM_END_DESCRIPTION_ }; }
/* clang-format on */

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
