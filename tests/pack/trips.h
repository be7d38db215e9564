/* Assertions about images. */
#ifndef PACK_TRIPS_H
#define PACK_TRIPS_H

#include "archive.h"
#include "images.h"
#include "shapes.um.h"
#include "support/assertions.h"

/* The image, which must be made. The options may be empty, as in PACKED(root, ). */
#define PACKED(root, ...)                                                                          \
    image_keep(ASSERT_MADE(um_pack(root, &packed_size, __VA_ARGS__)), &packed_size)
extern size_t packed_size;

#define UNPACKED(T, from) ASSERT_MADE(um_unpack(T, (from).bytes, (from).size))

#define ASSERT_SAME_IMAGE(a, b) assert_same_image(a, b, __LINE__)
void assert_same_image(image a, image b, int line);

/* The root as it arrives. It must pass um_check, and pack as the root and the root's clone do. */
#define TRIP(T, root)                                                                              \
    __extension__({                                                                                \
        const __typeof__(T) *const source = (root);                                                \
        const image sent = PACKED(source, );                                                       \
        __typeof__(T) *cloned = ASSERT_MADE(um_clone(source));                                     \
        ASSERT_SAME_IMAGE(PACKED(cloned, ), sent);                                                 \
        ASSERT_OK(um_delete(cloned));                                                              \
        __typeof__(T) *arrived = UNPACKED(T, sent);                                                \
        ASSERT_OK(um_check(arrived));                                                              \
        ASSERT_SAME_IMAGE(PACKED(arrived, ), sent);                                                \
        arrived;                                                                                   \
    })

/* ASSERT_BAD(T, image, "part", ...) */
#define ASSERT_BAD(T, bad, ...)                                                                    \
    do {                                                                                           \
        const image given = bad;                                                                   \
        ASSERT_REFUSED(um_unpack(T, given.bytes, given.size), UM_ERROR_FORMAT, __VA_ARGS__);       \
    } while (0)

#define LASTING(T, n) ((T *)lasting((n) * sizeof(T), 0))

#endif
