/* Assertions about what um_pull does to the test heap. */
#ifndef HARNESS_PULLS_H
#define HARNESS_PULLS_H

#include "harness/graphs.h"

/* Runs the kernel on the mirror and pulls. The host's bytes must then be what the same kernel makes
 * of them on the host. */
#define ASSERT_PULLS(kernel, mirror, host, ...)                                                    \
    do {                                                                                           \
        heap_photograph();                                                                         \
        kernel(0, host, __VA_ARGS__);                                                              \
        heap_swap_with_photo();                                                                    \
        RUN(kernel, 1, mirror, __VA_ARGS__);                                                       \
        ASSERT_OK(um_pull(mirror));                                                                \
        ASSERT_AS_PHOTOGRAPHED();                                                                  \
    } while (0)

#define ASSERT_PULL_FAILS(mirror, ...)                                                             \
    do {                                                                                           \
        heap_photograph();                                                                         \
        ASSERT_FAILS(um_pull(mirror), __VA_ARGS__);                                                \
        ASSERT_AS_PHOTOGRAPHED();                                                                  \
    } while (0)

#endif
