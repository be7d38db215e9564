/* um_new, um_new_array and um_delete as they are compiled for a GPU. Not for use by hand.
 *
 *   UM_STEP_(by, step, p, count)  takes a step in the making of objects of p's type
 *   UM_DISCARD_(by, p)            deletes
 *
 * A kernel on the host has the host's calls, which the runtime leads to the same code. */
#ifndef UM_DETAIL_KERNEL_OBJECTS_H
#define UM_DETAIL_KERNEL_OBJECTS_H

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression) */

#if defined(UM_GENERATING_) /* umgen only asks which kernels come here */

void um_impl_refuse_options(void);
#define UM_STEP_(by, step, p, count) um_impl_nursery_make(&by, (um_made_as){0}, step, p, count)
#define UM_DISCARD_(by, p) um_impl_nursery_delete(&by, (um_made_as){0}, p)

#elif defined(UM_SOURCES_)

/* A generated header has <descriptor>_make and <descriptor>_flags for each type. */
#define UM_PICK_MAKE_(descriptor, id, Context) descriptor##_make
#define UM_PICK_MAKE_ONLY_ID_(T, id)
#define UM_PICK_FLAGS_(descriptor, id, Context) descriptor##_flags
#define UM_PICK_FLAGS_ONLY_ID_(T, id)

#define UM_DESCRIBED_AS_(key, known_id, size, align, depth)                                        \
    ((um_made_as){(known_id) ? (known_id) : UM_LOOK_UP_(key, UM_PICK_ID_, 0), size, align, depth,  \
                  (depth) ? UM_MADE_OWNER_ : UM_LOOK_UP_(key, UM_PICK_FLAGS_, 0)})

/* clang-format off */
#define UM_MADE_AS_(p) __extension__({ \
    UM_TAKE_APART_(p) \
    UM_DESCRIBED_AS_(UM_KEY_OF_(um_leaf), um_id, sizeof *um_leaf, \
                     _Alignof(__typeof__(*um_leaf)), um_depth); \
})
/* clang-format on */

void um_impl_refuse_options(void);
#define UM_STEP_(by, step, p, count)                                                               \
    UM_LOOK_UP_(UM_KEY_OF_(p), UM_PICK_MAKE_, um_impl_nursery_make)                                \
    (&by, UM_MADE_AS_(p), step, p, count)
#define UM_DISCARD_(by, p)                                                                         \
    __extension__({                                                                                \
        UM_POINTEE_KEY_(p)                                                                         \
        um_impl_nursery_delete(&by, UM_DESCRIBED_AS_(um_key, 0, 0, 0, um_depth), p);               \
    })

#else

/* Undefined, so that a kernel which needs one fails to build, by its name. */
extern "C" __device__ void um_delete_takes_no_options_in_a_kernel();
extern "C" __device__ void *um_kernels_make_only_the_types_of_their_own_HEADERS();

extern "C++" {

/* The generated file specialises it for its types. */
template <class T> struct um_impl_making {
    static constexpr uint16_t flags = std::is_pointer<T>::value ? UM_MADE_OWNER_ : 0;
    static __device__ void *make(um_maker *by, um_made_as type, int step, void *at, size_t count) {
        if constexpr (std::is_class<T>::value || std::is_union<T>::value)
            if constexpr (um_impl_identity<T>::id > UM_LAST_BUILTIN_ID_)
                return um_kernels_make_only_the_types_of_their_own_HEADERS();
        return um_impl_nursery_make(by, type, step, at, count);
    }
};

template <class T, bool has_size> static __host__ __device__ um_made_as um_impl_type_as_value() {
    if constexpr (!std::is_pointer<T>::value) {
        using Layout = std::conditional_t<has_size && !std::is_void<T>::value, T, char>;
        return {um_impl_identity<T>::id, has_size * sizeof(Layout), alignof(Layout), 0,
                um_impl_making<T>::flags};
    } else if constexpr (std::is_function<std::remove_pointer_t<T>>::value) {
        return {UM_FUNCTION_ID_, has_size * sizeof(T), alignof(T), 0, 0};
    } else {
        const um_made_as inner = um_impl_type_as_value<um_impl_target<T>, has_size>();
        return {inner.id, inner.size, inner.align, (uint16_t)(inner.depth + 1), UM_MADE_OWNER_};
    }
}

/* The device's pass also compiles the file's host code, which cannot call device functions. */
template <bool is_in_cu, class T>
static __host__ __device__ void *um_impl_step(um_maker *by, int step, T *at, size_t count) {
    if constexpr (is_in_cu) um_impl_refuse_new(at, count);
    return um_impl_making<T>::make(by, um_impl_type_as_value<T, true>(), step, at, count);
}

template <bool is_in_cu, class T>
static __host__ __device__ um_status um_impl_discard(um_maker *by, T *object) {
    if constexpr (is_in_cu) um_impl_refuse_delete(object, 0);
    return um_impl_nursery_delete(by, um_impl_type_as_value<um_impl_bare<T>, false>(),
                                  (const void *)object);
}

template <class = void> static __host__ __device__ void um_impl_refuse_options() {
    um_delete_takes_no_options_in_a_kernel();
}
}

/* umgen reads no .cu file, so it would give such a kernel no room. */
#define UM_IS_IN_CU_ (__FILE__[sizeof __FILE__ - 2] == 'u')
#define UM_STEP_(by, step, p, count) um_impl_step<UM_IS_IN_CU_>(&by, step, p, count)
#define UM_DISCARD_(by, p) um_impl_discard<UM_IS_IN_CU_>(&by, p)

#endif

#define UM_MAKER_HERE_(designators)                                                                \
    { {NULL, NULL, {0, 0, 0}, 0, UM_FAULT_NONE}, __FILE__, __LINE__, designators, NULL, 0, 0, 0 }

#define UM_NEW_HERE_(...) UM_MAKE_ONE_(UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#define UM_MAKE_ONE_(object, by, ...)                                                              \
    UM_GUARDED_(UM_BY_TYPE_(UM_FIRST_(__VA_ARGS__))({                                              \
        UM_OBJECT_(object, UM_FIRST_(__VA_ARGS__));                                                \
        um_maker by = UM_MAKER_HERE_(#__VA_ARGS__);                                                \
        object = (__typeof__(object))UM_STEP_(by, UM_BEGIN_, object, 1);                           \
        if (object) {                                                                              \
            UM_ASSIGN_(*object, __VA_ARGS__)                                                       \
            object = (__typeof__(object))UM_STEP_(by, UM_FINISH_, object, 1);                      \
        }                                                                                          \
        object;                                                                                    \
    }))

#define UM_NEW_ARRAY_HERE_(T, n) UM_MAKE_MANY_(UM_FRESH_, UM_FRESH_, UM_FRESH_, T, n)
#define UM_MAKE_MANY_(array, count, by, T, n)                                                      \
    UM_GUARDED_(UM_BY_TYPE_(T)({                                                                   \
        const size_t count = (size_t)(n);                                                          \
        UM_OBJECT_(array, T);                                                                      \
        um_maker by = UM_MAKER_HERE_(NULL);                                                        \
        array = (__typeof__(array))UM_STEP_(by, UM_BEGIN_, array, count);                          \
        if (array) array = (__typeof__(array))UM_STEP_(by, UM_FINISH_, array, count);              \
        (UM_SPELT_(array) *)array;                                                                 \
    }))

#define UM_DELETE_(...) UM_UNMAKE_(UM_FRESH_, UM_FRESH_, __VA_ARGS__)
#define UM_UNMAKE_(object, by, ...)                                                                \
    __extension__({                                                                                \
        UM_NULLABLE_(object, UM_FIRST_(__VA_ARGS__));                                              \
        um_maker by = UM_MAKER_HERE_(NULL);                                                        \
        if (UM_ARITY_(__VA_ARGS__) > 0) um_impl_refuse_options();                                  \
        UM_DISCARD_(by, object);                                                                   \
    })

/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

#endif
