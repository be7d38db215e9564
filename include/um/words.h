/* The annotations. Words follow a field's or a parameter's declarator, and only umgen reads them:
 * to a compiler they are nothing. <um/um.h> includes this file.
 *
 *   UM_TYPE(T); UM_TYPE(T, words);   describes T, and every type that its followed pointers reach
 *   UM_FIELD(T, path, words);        words for a field of a header that cannot be edited; the path
 *                                    `*` means every data pointer that has none yet
 *
 * A data pointer has one of these. The first four are followed.
 *
 *   UM_ONE            leads to one object
 *   UM_LEN(e)         leads to e live elements; also for trailing and partly used arrays
 *   UM_STR            leads to a NUL-terminated string
 *   UM_UNTIL(c)       leads to elements up to and including the first, UM_IT, for which c holds
 *   UM_VIEW           points into, or one past, memory that the graph reaches anyway
 *   UM_VIEW_OF(e)     the same, for the range that e points into
 *   UM_HOST           is for the host only
 *   UM_DEVICE         already holds an address that the device can read
 *   UM_TODO("text")   is not settled yet, and fails the build; umgen --suggest writes it
 *
 * These modify them.
 *
 *   UM_CAP(e)         there is room for e elements
 *   UM_FIRST(e)       with UM_LEN: the first live element has index e, which may be negative
 *   UM_EACH(words)    the elements have these words
 *   UM_BORROWED       followed, but not owned
 *   UM_AS(T)          it really points at T
 *   UM_IF(c, words)   the first whose c holds applies; with none, the field is dead
 *   UM_ALLOC          um_new allocates the target
 *   UM_DEFAULT(v)     on any field: its value in a new object
 *   UM_INIT(f)        in UM_TYPE: int f(T *), where non-zero fails the construction
 *   UM_FINI(f)        in UM_TYPE: void f(T *)
 *
 * Expressions are C. They see the struct's fields by bare name, globals and functions, and UM_SELF,
 * UM_I, UM_J, UM_K, UM_UP(T) and UM_CONTEXT(T). A parameter's see the other parameters, and UM_N.
 *
 * UM_KERNEL, UM_GLOBAL, UM_FUNCTION and UM_CONSTANT stand before a declaration. Only KERNELS
 * files need the last two. */
#ifndef UM_WORDS_H
#define UM_WORDS_H

#ifdef UM_GENERATING_
#include <um/detail/attributes.h>
#endif

#ifndef UM_READING_WORDS_
#define UM_TYPE(...) struct um_impl_rule
#define UM_FIELD(...) struct um_impl_rule

#define UM_ONE
#define UM_LEN(...)
#define UM_STR
#define UM_UNTIL(...)
#define UM_VIEW
#define UM_VIEW_OF(...)
#define UM_HOST
#define UM_DEVICE
#define UM_TODO(...)

#define UM_CAP(...)
#define UM_FIRST(...)
#define UM_EACH(...)
#define UM_BORROWED
#define UM_AS(...)
#define UM_IF(...)
#define UM_ALLOC
#define UM_DEFAULT(...)
#endif

#ifndef UM_GENERATING_
#ifndef __CUDACC__
#define UM_KERNEL
#define UM_GLOBAL
#define UM_FUNCTION
#elif defined(UM_DEVICE_FILE_)
#define UM_KERNEL __device__
#define UM_GLOBAL __global__
#define UM_FUNCTION __host__ __device__
#else
#define UM_KERNEL __host__ __device__
#define UM_GLOBAL __global__
#define UM_FUNCTION __host__ __device__
#endif

/* The host's twin of a __device__ variable holds nothing, so the host pass gets an ordinary one,
 * except in the generated file, which has no host code to read it. */
#if defined(__CUDA_ARCH__) || defined(UM_DEVICE_FILE_)
#define UM_CONSTANT __device__ __attribute__((unused))
#else
#define UM_CONSTANT __attribute__((unused))
#endif
#endif

#endif
