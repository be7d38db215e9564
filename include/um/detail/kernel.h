/* The calls that also work inside a kernel. Not for use by hand. */
#ifndef UM_DETAIL_KERNEL_H
#define UM_DETAIL_KERNEL_H

#include <um/detail/designators.h>
#include <um/detail/entry.h>
#include <um/detail/type_of.h>

/* ISO C wants an argument for "...", and a function may take none. */
#define UM_CALL_(...) UM_JOIN_(UM_CALL_WITH_, UM_ANY_(__VA_ARGS__))(__VA_ARGS__)
#define UM_CALL_WITH_NONE_(f) UM_CALLABLE_(f)()
#define UM_CALL_WITH_SOME_(f, ...) UM_CALLABLE_(f)(__VA_ARGS__)

#ifndef __CUDACC__

#define UM_CALLABLE_(f) (f)

#ifdef UM_SOURCES_ /* umgen is compiling this file for the GPU */

/* A generated header has a function <descriptor>_in_kernel for each type, which sets its defaults
 * unless it is given NULL. For a type that a kernel cannot construct, it calls um_impl_needs_host,
 * which umgen refuses. */
void um_impl_needs_host(void);
static inline void um_impl_no_defaults(void *um_object) {
    (void)um_object;
}
#define UM_SET_DEFAULT_(field, ...)                                                                \
    {                                                                                              \
        __typeof__(field) um_value = __VA_ARGS__;                                                  \
        __builtin_memcpy((void *)&(field), (const void *)&um_value, sizeof um_value);              \
    }
#define UM_PICK_IN_KERNEL_(descriptor, id, Context) descriptor##_in_kernel
#define UM_PICK_IN_KERNEL_ONLY_ID_(T, id)
#define UM_IN_KERNEL_(p) UM_LOOK_UP_(UM_KEY_OF_(p), UM_PICK_IN_KERNEL_, um_impl_no_defaults)
#define UM_CONSTRUCT_BEGIN_(status, p)                                                             \
    um_status status =                                                                             \
        (p ? (UM_IN_KERNEL_(p)(__builtin_memset(p, 0, sizeof *p)), UM_OK) : UM_ERROR_ARGUMENT)
#define UM_CONSTRUCT_FINISH_(p) UM_OK
#define UM_DESTRUCT_(p) ((void)(p), UM_IN_KERNEL_(p)(NULL), UM_OK)

#else

#define UM_CONSTRUCT_BEGIN_(status, p)                                                             \
    const um_type *const p##_type = UM_ROOT_TYPE_(p);                                              \
    um_status status = um_impl_construct_begin(UM_HERE_, p##_type, p)
#define UM_CONSTRUCT_FINISH_(p) um_impl_construct_finish(UM_HERE_, p##_type, p)
#define UM_DESTRUCT_(p) UM_DESTRUCT_AS_(UM_FRESH_, p)
#define UM_DESTRUCT_AS_(object, p)                                                                 \
    __extension__({                                                                                \
        UM_ROOT_(object, p);                                                                       \
        UM_GIVE_(um_status, object, um_impl_destruct(UM_HERE_, UM_ROOT_TYPE_(object), object));    \
    })

#endif
#else

#define UM_CALLABLE_(f) um_impl_callable(f)
#define UM_CONSTRUCT_BEGIN_(status, p) um_status status = um_impl_begin_anywhere(UM_HERE_, p)
#define UM_CONSTRUCT_FINISH_(p) um_impl_finish_anywhere(UM_HERE_, p)
#define UM_DESTRUCT_(p) UM_DESTRUCT_AS_(UM_FRESH_, p)
#define UM_DESTRUCT_AS_(object, p)                                                                 \
    __extension__({                                                                                \
        UM_ROOT_(object, p);                                                                       \
        um_impl_destruct_anywhere(UM_HERE_, object);                                               \
    })

extern "C++" {

/* Only the generated file holds the device code of the UM_FUNCTIONs, and defines these two. In any
 * other they stay undefined, so that a kernel which needs them fails to build, by their names. */
#ifdef UM_DEVICE_FILE_
#define UM_DEVICE_TWIN_ um_impl_device_twin
#define UM_HOST_TWIN_ um_impl_host_twin
static __device__ um_any_fn *UM_DEVICE_TWIN_(um_any_fn *on_host);
static __device__ um_any_fn *UM_HOST_TWIN_(um_any_fn *on_device);
#else
#define UM_DEVICE_TWIN_ um_call_works_only_in_kernels_of_the_KERNELS_files
#define UM_HOST_TWIN_ um_construct_sets_function_pointers_only_in_kernels_of_the_KERNELS_files
extern "C" __device__ um_any_fn *UM_DEVICE_TWIN_(um_any_fn *on_host);
extern "C" __device__ um_any_fn *UM_HOST_TWIN_(um_any_fn *on_device);
#endif

/* Undefined too. A static_assert would also stop host code, which the device pass compiles. */
extern "C" __device__ void um_kernels_cannot_construct_types_with_UM_ALLOC_hooks_or_host_defaults();

#ifdef __CUDA_ARCH__
extern "C" __device__ void *um_new_and_um_delete_need_a_UM_KERNEL_that_is_in_no_cu_file();

template <class T> static __host__ __device__ T *um_impl_refuse_new(T *, size_t) {
    return (T *)um_new_and_um_delete_need_a_UM_KERNEL_that_is_in_no_cu_file();
}

template <class T> static __host__ __device__ um_status um_impl_refuse_delete(T, size_t) {
    return um_impl_refuse_new((char *)0, 0) ? UM_OK : UM_ERROR_UNSUPPORTED;
}
#endif

template <class F> static __host__ __device__ F *um_impl_callable(F *function) {
#ifdef __CUDA_ARCH__
    return (F *)UM_DEVICE_TWIN_((um_any_fn *)function);
#else
    return function;
#endif
}

/* A function-pointer field holds the host's address, also when a kernel gives it its default. */
template <class T> static __device__ void um_impl_as_on_host(T &value) {
    if constexpr (std::is_array<T>::value) {
        for (auto &element : value) um_impl_as_on_host(element);
    } else if constexpr (std::is_function<std::remove_pointer_t<T>>::value) {
        if (value) value = (T)UM_HOST_TWIN_((um_any_fn *)value);
    }
}

/* For the generated set_defaults. The field may be const, packed or an array. */
#define UM_TYPE_OF_FIELD_(field) um_impl_bare<std::remove_reference_t<decltype(field)>>
#define UM_SET_DEFAULTS_IN_(field)                                                                 \
    um_impl_described<UM_TYPE_OF_FIELD_(field)>::set_defaults((UM_TYPE_OF_FIELD_(field) *)&(field))
#define UM_SET_DEFAULT_(field, ...)                                                                \
    {                                                                                              \
        UM_TYPE_OF_FIELD_(field) um_value = __VA_ARGS__;                                           \
        um_impl_as_on_host(um_value);                                                              \
        memcpy((void *)&(field), (const void *)&um_value, sizeof um_value);                        \
    }

template <class T> static __device__ um_status um_impl_admit(T *object) {
    if constexpr (!um_impl_described<T>::suits_kernels)
        um_kernels_cannot_construct_types_with_UM_ALLOC_hooks_or_host_defaults();
    return object ? UM_OK : UM_ERROR_ARGUMENT;
}

template <class P>
static __host__ __device__ um_status um_impl_begin_anywhere(um_site site, P object) {
#ifdef __CUDA_ARCH__
    if (um_impl_admit(object) != UM_OK) return UM_ERROR_ARGUMENT;
    memset((void *)object, 0, sizeof *object);
    um_impl_described<std::remove_pointer_t<P>>::set_defaults(object);
    return UM_OK;
#else
    return um_impl_construct_begin(site, UM_ROOT_TYPE_(object), object);
#endif
}

template <class P>
static __host__ __device__ um_status um_impl_finish_anywhere(um_site site, P object) {
#ifdef __CUDA_ARCH__
    return UM_OK;
#else
    return um_impl_construct_finish(site, UM_ROOT_TYPE_(object), object);
#endif
}

template <class P>
static __host__ __device__ um_status um_impl_destruct_anywhere(um_site site, P object) {
#ifdef __CUDA_ARCH__
    (void)um_impl_admit(object);
    return UM_OK;
#else
    return um_impl_destruct(site, UM_ROOT_TYPE_(object), object);
#endif
}
}

#endif
#endif
