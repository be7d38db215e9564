/* What the generated C file is written in. Not for use by hand. */
#ifndef UM_DETAIL_TABLES_H
#define UM_DETAIL_TABLES_H

#include <um/detail/expressions.h>

/* It includes every generated header, and can do without their slots. */
#define UM_TABLES_FILE_

/* Only in an executable: a library that has jemalloc cannot be loaded with dlopen. */
#if defined(__PIE__) || !defined(__PIC__)
__attribute__((used)) static void (*const um_impl_wants_jemalloc)(void) = um_impl_link_jemalloc;
#endif

typedef int um_impl_init_fn(void *object);
typedef void um_impl_fini_fn(void *object);

/* NOLINTBEGIN(bugprone-macro-parentheses, performance-no-int-to-ptr) */

/* The field may be const, packed or an array. */
#define UM_SET_DEFAULT_(field, ...)                                                                \
    {                                                                                              \
        __typeof__(field) um_value = __VA_ARGS__;                                                  \
        __builtin_memcpy(UM_POINT_(void, &(field)), UM_POINT_(void, &um_value), sizeof um_value);  \
    }

/* Stands for a static function of the SOURCES, unless its file was compiled with the header that
 * gives its address. Kernels can call it all the same, but the host cannot through their pointers.
 */
#define UM_STATIC_FUNCTION_(alias, name)                                                           \
    um_any_fn alias;                                                                               \
    __attribute__((weak, visibility("hidden"))) void alias(void) {                                 \
        fputs("um: a kernel stored the address of the static function " name ", whose file was "   \
              "not compiled with -include NAME.um.N.h\n",                                          \
              stderr);                                                                             \
        __builtin_trap();                                                                          \
    }

/* A test may start the kernels itself, in place of nvcc's code. */
#ifdef UM_START_KERNEL
um_start_fn UM_START_KERNEL;
#define UM_START_(by_nvcc) UM_START_KERNEL
#define UM_PREPARE_(by_nvcc) NULL
#else
#define UM_START_(by_nvcc) by_nvcc
#define UM_PREPARE_(by_nvcc) by_nvcc
#endif

/* NOLINTEND(bugprone-macro-parentheses, performance-no-int-to-ptr) */

#endif
