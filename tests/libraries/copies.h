/* Runs a test on each kind of copy, and finds its data. */
#ifndef LIBRARIES_COPIES_H
#define LIBRARIES_COPIES_H

#include <stdbool.h>
#include <stdlib.h>

#include "support/assertions.h"

typedef enum copy_kind { MIRROR, CLONE, UNPACKED } copy_kind;

/* A TidyTest whose body runs once for each `kind`. */
#define CopyTest(suite, name)                                                                      \
    static void suite##_##name##_on(copy_kind kind);                                               \
    TidyTest(suite, name) {                                                                        \
        run_on_each(suite##_##name##_on);                                                          \
    }                                                                                              \
    static void suite##_##name##_on(copy_kind kind)

/* Free spoils what it frees meanwhile. Tests free the original before they use its copy, so a copy
 * that is not deep fails on the host back end too. */
void run_on_each(void (*body)(copy_kind kind));

/* A copy of one object, or of so many. */
#define COPY(kind, root) COPY_MANY(kind, root, 1)
#define COPY_MANY(kind, root, n)                                                                   \
    ((kind) == MIRROR  ? ASSERT_MADE(um_mirror(root, .count = (n)))                                \
     : (kind) == CLONE ? ASSERT_MADE(um_clone(root, .count = (n)))                                 \
                       : THROUGH_BYTES(root, n))

#define THROUGH_BYTES(root, n)                                                                     \
    __extension__({                                                                                \
        size_t image_size = 0;                                                                     \
        char *image_bytes = ASSERT_MADE(um_pack(root, &image_size, .count = (n)));                 \
        __auto_type unpacked =                                                                     \
            ASSERT_MADE(um_unpack(__typeof__(*um_clone(root)), image_bytes, image_size));          \
        free(image_bytes);                                                                         \
        unpacked;                                                                                  \
    })

/* The graph as kernels have left it: the original after a pull, or else the clone itself. */
#define EDITED(kind, copy, original)                                                               \
    ((kind) == MIRROR ? (ASSERT_OK(um_pull(copy)), original) : (ASSERT_OK(um_sync()), copy))

/* Takes the arguments of um_launch, and waits for the kernel. */
#define RUN(...) (ASSERT_OK(um_launch(__VA_ARGS__)), ASSERT_OK(um_sync()))

#define NEW_ARRAY(T, n) ASSERT_MADE(um_new_array(T, n))

/* Deletes each argument, in order. */
#define DELETE(...)                                                                                \
    delete_all((const void *[]){__VA_ARGS__},                                                      \
               sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *))
void delete_all(const void *const *blocks, size_t count);

/* Equal but for rounding, which a GPU does in another order. */
#define ASSERT_CLOSE(got, expected)                                                                \
    cr_assert(is_close(got, expected), "%s is %.17g, not %.17g", #got, got, expected)
bool is_close(double got, double expected);

/* Of a file in the folder UM_TEST_DATA, or of one to write, in a folder that goes when the test
 * ends. Each path lasts until the next call of its function. */
const char *data_path(const char *name);
const char *scratch_path(const char *name);

#endif
