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
#define UM_UNCHANGING_ const
#else
#define UM_HERE_ ((um_site){__FILE__, __LINE__})
#define UM_UNCHANGING_ static const
#endif

/* Of a macro that was given too few arguments, the preprocessor leaves only the name. These stand
 * for its result, so that no second error follows. Being volatile, they may go unused. */
#ifdef __cplusplus
typedef decltype(nullptr) um_impl_any_pointer;
#else
typedef void *um_impl_any_pointer;
#endif
extern volatile um_impl_any_pointer um_new_array, um_new_array_in, um_resize, um_device_address,
    um_unpack;
extern volatile um_status um_reserve, um_atomic_add, um_atomic_min, um_atomic_max, UM_ON_PART_AS_;

/* Stands for the function of a launch that has had its error. It is never defined. */
um_status um_impl_takes_anything(um_site site, ...);

/* Ends a statement expression, which keeps its type even if a slip has spoilt the call. Clang warns
 * of a bare variable there in `um_delete(p), p = next`, but not of what may have an effect. */
#define UM_GIVE_(T, name, call)                                                                    \
    T name##_result = call;                                                                        \
    UM_MAY_GO_UNUSED_(name##_result)
#ifdef __clang__
#define UM_MAY_GO_UNUSED_(result) 1 ? result : (result = *&result)
#else
#define UM_MAY_GO_UNUSED_(result) result
#endif

#ifdef NDEBUG
#define UM_IS_RELEASE_ 1
#else
#define UM_IS_RELEASE_ 0
#endif

/* Declares `options`, a pointer to the um_options from the designators that follow the first of
 * "...". Where there are none, the OR_NULL macros make it NULL. */
#define UM_OPTIONS_(options, ...)                                                                  \
    UM_JOIN_(UM_OPTIONS_, UM_ANY_(__VA_ARGS__))                                                    \
    (options, UM_ALL_ABSENT_, UM_ANY_CONTEXT_, ~, __VA_ARGS__)
#define UM_OPTIONS_FOR_(options, root, ...)                                                        \
    UM_JOIN_(UM_OPTIONS_, UM_ANY_(__VA_ARGS__))                                                    \
    (options, UM_ALL_ABSENT_, UM_CONTEXT_TYPE_, root, __VA_ARGS__)
#define UM_OPTIONS_OR_NULL_(options, ...)                                                          \
    UM_JOIN_(UM_OPTIONS_, UM_ANY_(__VA_ARGS__))                                                    \
    (options, UM_NO_OPTIONS_, UM_ANY_CONTEXT_, ~, __VA_ARGS__)
#define UM_OPTIONS_OR_NULL_FOR_(options, root, ...)                                                \
    UM_JOIN_(UM_OPTIONS_, UM_ANY_(__VA_ARGS__))                                                    \
    (options, UM_NO_OPTIONS_, UM_CONTEXT_TYPE_, root, __VA_ARGS__)
#define UM_ANY_CONTEXT_(root) const void *

#define UM_OPTIONS_NONE_(options, none, ...) none(options)
#define UM_NO_OPTIONS_(options) const um_options *const options = NULL
#define UM_ALL_ABSENT_(options)                                                                    \
    UM_UNCHANGING_ um_options options##_all = {sizeof(um_options), UM_ABSENT_(const void *)};      \
    const um_options *const options = &options##_all
#define UM_ABSENT_(Context)                                                                        \
    UM_NO_COUNT_, (Context)UM_NO_ADDRESS_, (struct CUstream_st *)UM_NO_ADDRESS_,                   \
        (const void *)UM_NO_ADDRESS_, UM_NO_NUMBER_, UM_NO_COUNT_, UM_NO_NUMBER_, NULL, NULL, NULL

/* The designators first fill a twin whose context has the type that the root's annotations ask for,
 * so that the compiler sees a wrong one. */
#define UM_OPTIONS_SOME_(options, none, context_of, root, ...)                                     \
    UM_OPTIONS_VIA_(options, options##_given, context_of(root), __VA_ARGS__)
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
        size_t (*block_size)(void *);                                                              \
    } given = {UM_ABSENT_(__typeof__(given.context))};                                             \
    UM_ASSIGN_(given, __VA_ARGS__)                                                                 \
    const um_options options##_all = {sizeof(um_options), given.count,     given.context,          \
                                      given.stream,       given.part,      given.timeout_ms,       \
                                      given.max_spare,    given.dense,     given.allocate,         \
                                      given.release,      given.block_size};                       \
    const um_options *const options = &options##_all

/* The text of the designators if it holds a left bracket or its digraph, and otherwise NULL. */
static inline __attribute__((unused)) const char *um_impl_indexed(const char *um_text) {
    return __builtin_strchr(um_text, '[') || __builtin_strstr(um_text, "<:") ? um_text : NULL;
}

#define UM_NEW_(space, ...) UM_NEW_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, space, __VA_ARGS__)
#define UM_NEW_AS_(object, where, by, space, ...)                                                  \
    UM_GUARDED_(UM_BY_TYPE_(UM_FIRST_(__VA_ARGS__))({                                              \
        UM_OBJECT_(object, UM_FIRST_(__VA_ARGS__));                                                \
        const um_space where = UM_SPACE_FOR_(object, space);                                       \
        UM_CALLER_ON_(by, object, 0);                                                              \
        object = UM_LIKE_(object,                                                                  \
                          um_impl_new_begin_by(UM_BY_(by), where, um_impl_indexed(#__VA_ARGS__))); \
        if (object) {                                                                              \
            UM_ASSIGN_(*object, __VA_ARGS__)                                                       \
        }                                                                                          \
        object = UM_LIKE_(object, um_impl_new_finish_by(UM_BY_(by), where, object));               \
        object;                                                                                    \
    }))

#ifdef __cplusplus /* where it may stand outside a function */
extern "C++" template <class T>
UM_PER_FILE_ T *um_impl_new_array_of(T *, um_site site, um_space space, size_t count) {
    return (T *)um_impl_new_array(site, space, um_impl_root_type<false>((T *)0), count);
}
#define UM_NEW_ARRAY_(space, T, n)                                                                 \
    um_impl_new_array_of(UM_NULL_OF_(T), UM_HERE_, space, (size_t)(n))
#else
#define UM_NEW_ARRAY_(space, T, n) UM_NEW_ARRAY_AS_(UM_FRESH_, UM_FRESH_, space, T, n)
#define UM_NEW_ARRAY_AS_(array, by, space, T, n)                                                   \
    UM_GUARDED_(UM_BY_TYPE_(T)({                                                                   \
        UM_TYPED_(array, T);                                                                       \
        UM_CALLER_ON_(by, array, 0);                                                               \
        array = UM_LIKE_(array, um_impl_new_array_by(UM_BY_(by), (space), (size_t)(n)));           \
        array;                                                                                     \
    }))
#endif

#if defined(UM_SOURCES_) || defined(UM_GENERATING_) || defined(UM_MAKES_OBJECTS_)
#include <um/detail/kernel_objects.h>
#elif defined(__CUDA_ARCH__) /* host code, which the device's pass only reads; or a mistake */
#define UM_NEW_HERE_(...) UM_NEW_NOWHERE_(UM_FRESH_, __VA_ARGS__)
#define UM_NEW_NOWHERE_(object, ...)                                                               \
    __extension__({                                                                                \
        UM_OBJECT_(object, UM_FIRST_(__VA_ARGS__));                                                \
        object = um_impl_refuse_new(object, 1);                                                    \
        UM_ASSIGN_(*object, __VA_ARGS__)                                                           \
        object;                                                                                    \
    })
#define UM_NEW_ARRAY_HERE_(T, n) um_impl_refuse_new((__typeof__(T) *)0, (size_t)(n))
#define UM_DELETE_(...) UM_DELETE_NOWHERE_(UM_FRESH_, __VA_ARGS__)
#define UM_DELETE_NOWHERE_(options, ...)                                                           \
    __extension__({                                                                                \
        UM_OPTIONS_(options, __VA_ARGS__);                                                         \
        um_impl_refuse_delete(UM_FIRST_(__VA_ARGS__), options->size);                              \
    })
#else
#define UM_NEW_HERE_(...) UM_NEW_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, UM_SPACE_DEFAULT, __VA_ARGS__)
#define UM_NEW_ARRAY_HERE_(T, n) UM_NEW_ARRAY_(UM_SPACE_DEFAULT, T, n)
#define UM_DELETE_(...) UM_DELETE_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#endif

#define UM_RESIZE_(p, n) UM_RESIZE_AS_(UM_FRESH_, p, n)
#define UM_RESIZE_AS_(array, p, n)                                                                 \
    __extension__({                                                                                \
        UM_ROOT_(array, p);                                                                        \
        UM_RESULT_(array, UM_WRITABLE_(array),                                                     \
                   um_impl_resize(UM_HERE_, UM_ROOT_TYPE_(array), array, (size_t)(n)));            \
    })

#define UM_RESERVE_(m, bytes) UM_RESERVE_AS_(UM_FRESH_, m, bytes)
#define UM_RESERVE_AS_(mirror, m, bytes)                                                           \
    __extension__({                                                                                \
        UM_NULLABLE_(mirror, m);                                                                   \
        UM_GIVE_(um_status, mirror, um_impl_reserve(UM_HERE_, mirror, (size_t)(bytes)));           \
    })

#define UM_CONSTRUCT_(...) UM_CONSTRUCT_AS_(UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#define UM_CONSTRUCT_AS_(object, status, ...)                                                      \
    __extension__({                                                                                \
        UM_ROOT_(object, UM_FIRST_(__VA_ARGS__));                                                  \
        UM_CONSTRUCT_BEGIN_(status, object);                                                       \
        if (status == UM_OK) {                                                                     \
            UM_ASSIGN_(UM_AT_(object), __VA_ARGS__)                                                \
            status = UM_CONSTRUCT_FINISH_(object);                                                 \
        }                                                                                          \
        status;                                                                                    \
    })

#define UM_DELETE_AS_(object, options, by, ...)                                                    \
    __extension__({                                                                                \
        UM_NULLABLE_(object, UM_FIRST_(__VA_ARGS__));                                              \
        UM_OPTIONS_OR_NULL_(options, __VA_ARGS__);                                                 \
        UM_DELETER_OF_(by, object);                                                                \
        UM_GIVE_(um_status, by, um_impl_delete_by(UM_BY_(by), object, options));                   \
    })

#ifdef __cplusplus
#define UM_SET_CONTEXT_(p) um_impl_set_context(p, UM_CONTEXT_ID_(p))
#else
#define UM_SET_CONTEXT_(p) UM_SET_CONTEXT_AS_(UM_FRESH_, p)
#define UM_SET_CONTEXT_AS_(context, p)                                                             \
    __extension__({                                                                                \
        UM_POINTER_OR_NULL_(context, p);                                                           \
        um_impl_set_context(context, UM_CONTEXT_ID_(context));                                     \
    })
#endif

/* For calls that take an address of any type. */
#define UM_ON_MIRROR_(function, ...)                                                               \
    UM_ON_ADDRESS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, function, __VA_ARGS__)
#define UM_ON_ADDRESS_(address, options, by, function, ...)                                        \
    __extension__({                                                                                \
        const void *address = (UM_FIRST_(__VA_ARGS__));                                            \
        UM_OPTIONS_OR_NULL_(options, __VA_ARGS__);                                                 \
        UM_CALLER_(by);                                                                            \
        function(UM_BY_(by), address, options);                                                    \
    })

#define UM_ON_PART_(...) UM_ON_PART_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#define UM_ON_PART_AS_(mirror, objects, n, options, function, m, p, ...)                           \
    __extension__({                                                                                \
        const void *mirror = (m);                                                                  \
        UM_POINTER_(objects, p);                                                                   \
        const size_t n = (size_t)(UM_FIRST_(__VA_ARGS__));                                         \
        UM_OPTIONS_(options, __VA_ARGS__);                                                         \
        UM_GIVE_(um_status, n, function(UM_HERE_, mirror, objects, sizeof *objects, n, options));  \
    })

#define UM_DEVICE_ADDRESS_(m, p) UM_DEVICE_ADDRESS_AS_(UM_FRESH_, UM_FRESH_, m, p)
#define UM_DEVICE_ADDRESS_AS_(mirror, host, m, p)                                                  \
    __extension__({                                                                                \
        const void *mirror = (m);                                                                  \
        UM_POINTER_(host, p);                                                                      \
        UM_RESULT_(host, UM_SAME_(host), um_impl_device_address(UM_HERE_, mirror, host));          \
    })

#define UM_COPY_(function, ...) UM_COPY_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, function, __VA_ARGS__)
#define UM_COPY_AS_(root, options, by, function, ...)                                              \
    __extension__({                                                                                \
        UM_ROOT_(root, UM_FIRST_(__VA_ARGS__));                                                    \
        UM_OPTIONS_OR_NULL_FOR_(options, root, __VA_ARGS__);                                       \
        UM_CALLER_ON_(by, root, 0);                                                                \
        UM_RESULT_(root, UM_WRITABLE_(root), function(UM_BY_(by), root, options));                 \
    })

#define UM_BY_VALUE_(m) UM_BY_VALUE_AS_(UM_FRESH_, UM_FRESH_, m)
#define UM_BY_VALUE_AS_(root, value, m)                                                            \
    __extension__({                                                                                \
        UM_ROOT_(root, m);                                                                         \
        __typeof__(*(UM_WRITABLE_(root))0) value;                                                  \
        um_impl_by_value(UM_HERE_, root, &value, sizeof value);                                    \
        value;                                                                                     \
    })

/* umgen writes both functions for each kernel, so the compiler converts the arguments. It reads
 * SOURCES before it has written any. The arguments pass through no further macro, since Clang
 * would show each beside every complaint. */
#ifdef UM_GENERATING_
#define UM_LAUNCH_(prefix, k, ...) prefix##k(UM_HERE_, UM_IS_RELEASE_, __VA_ARGS__)
#else
#define UM_LAUNCH_(prefix, k, ...)                                                                 \
    UM_GUARDED_(UM_THIRD_(UM_GIVE_ONLY_THE_KERNELS_NAME_##k, UM_REFUSE_CALL_, UM_LAUNCHER_OF_,     \
                          ~)(prefix, k, __VA_ARGS__)(UM_HERE_, UM_IS_RELEASE_, __VA_ARGS__))
#define UM_LAUNCHER_OF_(prefix, k, ...)                                                            \
    UM_IF_ENOUGH_(UM_HAS_LAST_(UM_LAST_ARGUMENT_OF_##k, __VA_ARGS__), #__VA_ARGS__,                \
                  UM_LAUNCHES_##k##_, prefix##k)
#endif

/* A header's UM_GIVE_ONLY_THE_KERNELS_NAME_<kernel> chooses this for um_launch(step(w), n). The
 * name is undeclared. */
#define UM_REFUSE_CALL_(...)                                                                       \
    UM_BY_TYPE_(int) um_launch_takes_the_name_of_a_kernel_then_a_count_then_its_arguments UM_DROP_
#define UM_DROP_(...)

/* The bare prefix is left where k is empty, which is then a syntax error; and where k is such as
 * &step, which the preprocessor has refused to join to it, in an error that shows the prefix. */
#define UM_GIVE_ONLY_THE_KERNELS_NAME_ ~, ~, UM_LAUNCH_NOTHING_,
#define UM_LAUNCH_NOTHING_(prefix, k, ...)                                                         \
    UM_BY_TYPE_(int) um_impl_takes_anything(UM_HERE_, k) UM_DROP_

/* With an argument left out, the others are shifted, and each might draw an error of its own. So a
 * header defines `last` to give `~, "text"` of the kernel's last; one from um 0.1 does not. */
/* clang-format off */
#define UM_HAS_LAST_(last, ...) \
    (sizeof UM_SECOND_(last(__VA_ARGS__,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,), "unknown", ~) > 1)
/* clang-format on */

#define UM_SYNC_(...) UM_SYNC_AS_(UM_FRESH_, __VA_ARGS__)
#define UM_SYNC_AS_(options, ...)                                                                  \
    __extension__({                                                                                \
        UM_OPTIONS_(options, ~, __VA_ARGS__);                                                      \
        um_impl_sync(UM_HERE_, options);                                                           \
    })

#define UM_CHECK_(...)                                                                             \
    UM_ON_ROOT_(UM_FRESH_, UM_FRESH_, UM_FRESH_, um_status, um_impl_check_by, 1, __VA_ARGS__)
#define UM_PAGES_OF_(...)                                                                          \
    UM_ON_ROOT_(UM_FRESH_, UM_FRESH_, UM_FRESH_, um_pages *, um_impl_pages_of_by, 0, __VA_ARGS__)
#define UM_ON_ROOT_(root, options, by, Result, function, allows_void, ...)                         \
    __extension__({                                                                                \
        UM_ROOT_(root, UM_FIRST_(__VA_ARGS__));                                                    \
        UM_OPTIONS_OR_NULL_FOR_(options, root, __VA_ARGS__);                                       \
        UM_CALLER_ON_(by, root, allows_void);                                                      \
        UM_GIVE_(Result, by, function(UM_BY_(by), root, options));                                 \
    })

/* For calls with one more argument, of type Extra, between the root and the options. */
#define UM_PREFETCH_(...) UM_WITH_(um_status, um_destination, 0, um_impl_prefetch, __VA_ARGS__)
#define UM_ADVISE_(...) UM_WITH_(um_status, um_advice, 0, um_impl_advise, __VA_ARGS__)
#define UM_PACK_(...) UM_WITH_(void *, size_t *, 0, um_impl_pack, __VA_ARGS__)
#define UM_SHOW_(...) UM_WITH_(um_status, FILE *, 1, __VA_ARGS__)
#define UM_WITH_(...) UM_WITH_EXTRA_(UM_FRESH_, UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#define UM_WITH_EXTRA_(root, extra, options, Result, Extra, allows_void, function, p, ...)         \
    __extension__({                                                                                \
        UM_ROOT_(root, p);                                                                         \
        UM_AFTER_ROOT_(root, Extra, extra, UM_FIRST_(__VA_ARGS__));                                \
        UM_OPTIONS_FOR_(options, root, __VA_ARGS__);                                               \
        UM_GIVE_(Result, root,                                                                     \
                 function(UM_HERE_, UM_TYPE_OF_(root, allows_void), root, extra, options));        \
    })

#define UM_UNPACK_(T, bytes, ...)                                                                  \
    UM_UNPACK_AS_(UM_FRESH_, UM_FRESH_, UM_FRESH_, UM_FRESH_, T, bytes, __VA_ARGS__)
#define UM_UNPACK_AS_(root, image, size, options, T, bytes, ...)                                   \
    UM_GUARDED_(UM_BY_TYPE_(T)({                                                                   \
        UM_TYPED_(root, T);                                                                        \
        UM_BYTES_(image, size, bytes, UM_FIRST_(__VA_ARGS__));                                     \
        UM_OPTIONS_FOR_(options, root, __VA_ARGS__);                                               \
        root =                                                                                     \
            UM_LIKE_(root, um_impl_unpack(UM_HERE_, UM_ROOT_TYPE_(root), image, size, options));   \
        root;                                                                                      \
    }))

/* NOLINTEND(bugprone-macro-parentheses, performance-no-int-to-ptr) */

#endif
