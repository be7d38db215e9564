/* What the macros of <um/um.h> expand to. Not for use by hand. */
#ifndef UM_DETAIL_CALLS_H
#define UM_DETAIL_CALLS_H

#include <um/detail/designators.h>
#include <um/detail/entry.h>
#include <um/detail/kernel.h>
#include <um/detail/type_of.h>

/* Macro arguments here are types and names, which take no parentheses; and absent options are
 * integers in the guise of pointers. */
/* NOLINTBEGIN(bugprone-macro-parentheses, performance-no-int-to-ptr) */

#ifdef __cplusplus
#define UM_HERE_ (um_site{__FILE__, __LINE__})
#define UM_AUTO_ auto
#else
#define UM_HERE_ ((um_site){__FILE__, __LINE__})
#define UM_AUTO_ __auto_type
#endif

#ifdef NDEBUG
#define UM_IS_RELEASE_ 1
#else
#define UM_IS_RELEASE_ 0
#endif

#define UM_NULL_OF_(T) ((__typeof__(T) *)0)

/* Declares the um_options `options`. The designators first fill a twin whose context has the type
 * that the root's annotations ask for, so that the compiler sees a wrong one. */
#define UM_OPTIONS_(options, Context, ...)                                                         \
    UM_OPTIONS_VIA_(options, UM_JOIN_(options, _given), Context, __VA_ARGS__)
#define UM_OPTIONS_VIA_(options, given, Context, ...)                                              \
    struct {                                                                                       \
        size_t count;                                                                              \
        Context context;                                                                           \
        struct CUstream_st *stream;                                                                \
        const void *part;                                                                          \
        int64_t timeout_ms;                                                                        \
        size_t max_spare;                                                                          \
        int64_t dense;                                                                             \
        void *(*allocate)(size_t);                                                                 \
        void (*release)(void *);                                                                   \
    } given = {UM_NO_COUNT_,                                                                       \
               (Context)UM_NO_ADDRESS_,                                                            \
               (struct CUstream_st *)UM_NO_ADDRESS_,                                               \
               (const void *)UM_NO_ADDRESS_,                                                       \
               UM_NO_NUMBER_,                                                                      \
               UM_NO_COUNT_,                                                                       \
               UM_NO_NUMBER_,                                                                      \
               NULL,                                                                               \
               NULL};                                                                              \
    UM_ASSIGN_(given, __VA_ARGS__)                                                                 \
    const um_options options = {                                                                   \
        sizeof(um_options), given.count,     given.context, given.stream,   given.part,            \
        given.timeout_ms,   given.max_spare, given.dense,   given.allocate, given.release}

/* Evaluates the root once as `root`, then its options as `options`, then gives `result`. */
#define UM_FROM_ROOT_(root, options, result, ...)                                                  \
    __extension__({                                                                                \
        UM_AUTO_ root = (UM_FIRST_(__VA_ARGS__));                                                  \
        UM_OPTIONS_(options, UM_CONTEXT_TYPE_(root), __VA_ARGS__);                                 \
        result;                                                                                    \
    })

#define UM_NEW_(space, ...) UM_NEW_AS_(UM_FRESH_, UM_FRESH_, space, __VA_ARGS__)
#define UM_NEW_AS_(object, where, space, ...)                                                      \
    __extension__({                                                                                \
        const um_space where = (space);                                                            \
        UM_AUTO_ object = (UM_WRITABLE_(UM_NULL_OF_(UM_FIRST_(__VA_ARGS__))))0;                    \
        const um_type *const UM_JOIN_(object, _type) = UM_ROOT_TYPE_(object);                      \
        const char *const UM_JOIN_(object, _text) = #__VA_ARGS__;                                  \
        object = (__typeof__(object))um_impl_new_begin_indexed(                                    \
            UM_HERE_, where, UM_JOIN_(object, _type), UM_INDEXED_(UM_JOIN_(object, _text)));       \
        if (object) {                                                                              \
            UM_ASSIGN_(*object, __VA_ARGS__)                                                       \
            object = (__typeof__(object))um_impl_new_finish(UM_HERE_, where,                       \
                                                            UM_JOIN_(object, _type), object);      \
        }                                                                                          \
        object;                                                                                    \
    })

#define UM_NEW_ARRAY_(space, T, n)                                                                 \
    ((__typeof__(T) *)um_impl_new_array(UM_HERE_, space, UM_ROOT_TYPE_(UM_NULL_OF_(T)),            \
                                        (size_t)(n)))

#if defined(UM_SOURCES_) || defined(UM_GENERATING_) || defined(UM_MAKES_OBJECTS_)
#include <um/detail/kernel_objects.h>
#else
#define UM_NEW_HERE_(...) UM_NEW_AS_(UM_FRESH_, UM_FRESH_, UM_SPACE_DEFAULT, __VA_ARGS__)
#define UM_NEW_ARRAY_HERE_(T, n) UM_NEW_ARRAY_(UM_SPACE_DEFAULT, T, n)
#define UM_DELETE_(...) UM_DELETE_AS_(UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#endif

#define UM_RESIZE_(p, n) UM_RESIZE_AS_(UM_FRESH_, p, n)
#define UM_RESIZE_AS_(array, p, n)                                                                 \
    __extension__({                                                                                \
        UM_AUTO_ array = (p);                                                                      \
        (UM_WRITABLE_(array)) um_impl_resize(UM_HERE_, UM_ROOT_TYPE_(array), array, (size_t)(n));  \
    })

#define UM_CONSTRUCT_(...) UM_CONSTRUCT_AS_(UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#define UM_CONSTRUCT_AS_(object, status, ...)                                                      \
    __extension__({                                                                                \
        UM_AUTO_ object = (UM_FIRST_(__VA_ARGS__));                                                \
        um_status status = UM_CONSTRUCT_BEGIN_(object);                                            \
        if (status == UM_OK) {                                                                     \
            UM_ASSIGN_(*object, __VA_ARGS__)                                                       \
            status = UM_CONSTRUCT_FINISH_(object);                                                 \
        }                                                                                          \
        status;                                                                                    \
    })

#define UM_DELETE_AS_(object, options, ...)                                                        \
    __extension__({                                                                                \
        UM_AUTO_ object = UM_AS_POINTER_(UM_FIRST_(__VA_ARGS__));                                  \
        UM_OPTIONS_(options, const void *, __VA_ARGS__);                                           \
        UM_POINTEE_(object)                                                                        \
        um_impl_delete_as(UM_HERE_, um_pointee, um_depth, object,                                  \
                          UM_ARITY_(__VA_ARGS__) > 0 ? &options : (const um_options *)0);          \
    })

/* For calls that take an address of any type. */
#define UM_ON_MIRROR_(function, ...) UM_ON_ADDRESS_(UM_FRESH_, UM_FRESH_, function, __VA_ARGS__)
#define UM_ON_ADDRESS_(address, options, function, ...)                                            \
    __extension__({                                                                                \
        const void *address = (UM_FIRST_(__VA_ARGS__));                                            \
        UM_OPTIONS_(options, const void *, __VA_ARGS__);                                           \
        function(UM_HERE_, address, &options);                                                     \
    })

#define UM_ON_PART_(...) UM_ON_PART_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#define UM_ON_PART_AS_(mirror, objects, n, options, function, m, p, ...)                           \
    __extension__({                                                                                \
        const void *mirror = (m);                                                                  \
        UM_AUTO_ objects = (p);                                                                    \
        const size_t n = (size_t)(UM_FIRST_(__VA_ARGS__));                                         \
        UM_OPTIONS_(options, const void *, __VA_ARGS__);                                           \
        function(UM_HERE_, mirror, objects, sizeof *objects, n, &options);                         \
    })

#define UM_DEVICE_ADDRESS_(m, p) UM_DEVICE_ADDRESS_AS_(UM_FRESH_, UM_FRESH_, m, p)
#define UM_DEVICE_ADDRESS_AS_(mirror, host, m, p)                                                  \
    __extension__({                                                                                \
        const void *mirror = (m);                                                                  \
        UM_AUTO_ host = (p);                                                                       \
        (__typeof__(host))um_impl_device_address(UM_HERE_, mirror, host);                          \
    })

#define UM_COPY_(function, ...) UM_COPY_AS_(UM_FRESH_, UM_FRESH_, function, __VA_ARGS__)
#define UM_COPY_AS_(root, options, function, ...)                                                  \
    UM_FROM_ROOT_(root, options,                                                                   \
                  (UM_WRITABLE_(root))function(UM_HERE_, UM_ROOT_TYPE_(root), root, &options),     \
                  __VA_ARGS__)

#define UM_BY_VALUE_(m) UM_BY_VALUE_AS_(UM_FRESH_, UM_FRESH_, m)
#define UM_BY_VALUE_AS_(root, value, m)                                                            \
    __extension__({                                                                                \
        UM_AUTO_ root = (m);                                                                       \
        __typeof__(*(UM_WRITABLE_(root))0) value;                                                  \
        um_impl_by_value(UM_HERE_, root, &value, sizeof value);                                    \
        value;                                                                                     \
    })

/* umgen writes both functions for each kernel, so the compiler converts the arguments. */
#define UM_LAUNCH_(k, ...) um_impl_launch_n_##k(UM_HERE_, UM_IS_RELEASE_, __VA_ARGS__)
#define UM_LAUNCH_WITH_(k, ...) um_impl_launch_shape_##k(UM_HERE_, UM_IS_RELEASE_, __VA_ARGS__)

#define UM_SYNC_(...) UM_SYNC_AS_(UM_FRESH_, __VA_ARGS__)
#define UM_SYNC_AS_(options, ...)                                                                  \
    __extension__({                                                                                \
        UM_OPTIONS_(options, const void *, ~, __VA_ARGS__);                                        \
        um_impl_sync(UM_HERE_, &options);                                                          \
    })

#define UM_CHECK_(...) UM_CHECK_AS_(UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#define UM_CHECK_AS_(root, options, ...)                                                           \
    UM_FROM_ROOT_(root, options,                                                                   \
                  um_impl_check(UM_HERE_, UM_ROOT_TYPE_OR_NULL_(root), root, &options),            \
                  __VA_ARGS__)

#define UM_PAGES_OF_(...) UM_PAGES_OF_AS_(UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#define UM_PAGES_OF_AS_(root, options, ...)                                                        \
    UM_FROM_ROOT_(root, options, um_impl_pages_of(UM_HERE_, UM_ROOT_TYPE_(root), root, &options),  \
                  __VA_ARGS__)

/* For calls with one more argument, of type Extra, between the root and the options. */
#define UM_PREFETCH_(...) UM_WITH_(um_destination, um_impl_prefetch, __VA_ARGS__)
#define UM_ADVISE_(...) UM_WITH_(um_advice, um_impl_advise, __VA_ARGS__)
#define UM_PACK_(...) UM_WITH_(size_t *, um_impl_pack, __VA_ARGS__)
#define UM_WITH_(Extra, function, p, ...)                                                          \
    UM_WITH_EXTRA_(UM_FRESH_, UM_FRESH_, UM_FRESH_, Extra, function, p, __VA_ARGS__)
#define UM_WITH_EXTRA_(root, extra, options, Extra, function, p, ...)                              \
    __extension__({                                                                                \
        UM_AUTO_ root = (p);                                                                       \
        Extra extra = (UM_FIRST_(__VA_ARGS__));                                                    \
        UM_OPTIONS_(options, UM_CONTEXT_TYPE_(root), __VA_ARGS__);                                 \
        function(UM_HERE_, UM_ROOT_TYPE_(root), root, extra, &options);                            \
    })

/* The same with a stream, and a root that may be a void pointer. */
#define UM_SHOW_(...) UM_SHOW_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#define UM_SHOW_AS_(root, file, options, function, p, ...)                                         \
    __extension__({                                                                                \
        UM_AUTO_ root = (p);                                                                       \
        FILE *file = (UM_FIRST_(__VA_ARGS__));                                                     \
        UM_OPTIONS_(options, UM_CONTEXT_TYPE_(root), __VA_ARGS__);                                 \
        function(UM_HERE_, UM_ROOT_TYPE_OR_NULL_(root), root, file, &options);                     \
    })

#define UM_UNPACK_(T, bytes, ...)                                                                  \
    UM_UNPACK_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, T, bytes, __VA_ARGS__)
#define UM_UNPACK_AS_(image, size, options, T, bytes, ...)                                         \
    __extension__({                                                                                \
        const void *image = (bytes);                                                               \
        const size_t size = (UM_FIRST_(__VA_ARGS__));                                              \
        UM_OPTIONS_(options, UM_CONTEXT_TYPE_(UM_NULL_OF_(T)), __VA_ARGS__);                       \
        (__typeof__(T) *)um_impl_unpack(UM_HERE_, UM_ROOT_TYPE_(UM_NULL_OF_(T)), image, size,      \
                                        &options);                                                 \
    })

/* NOLINTEND(bugprone-macro-parentheses, performance-no-int-to-ptr) */

#endif
