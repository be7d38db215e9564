/* Takes one shape of graph through check, launch, clone, mirror, push, pull, pack and delete: built
 * with um, with malloc, and with um but for one block at a time. */
#ifndef HARNESS_JOURNEY_H
#define HARNESS_JOURNEY_H

#include "harness/graphs.h"

typedef struct shape {
    void *(*build)(void);
    um_status (*check)(void *root);
    void *(*clone)(void *root);
    void *(*mirror)(void *root);
    void *(*pack)(void *root, size_t *size);
    void *(*unpack)(const void *image, size_t size);
    uint64_t (*on_host)(void *root, int add);
    uint64_t (*on_device)(void *root, int add);
} shape;

void journey(const shape *calls);

/* A test whose body builds a T on the test heap, root first, and returns it. */
#define ShapeTest(suite, name, T)                                                                  \
    static __typeof__(T) *name##_typed(void);                                                      \
    static void *name##_build(void) {                                                              \
        return name##_typed();                                                                     \
    }                                                                                              \
    static um_status name##_check(void *root) {                                                    \
        return um_check((__typeof__(T) *)root);                                                    \
    }                                                                                              \
    static void *name##_clone(void *root) {                                                        \
        return um_clone((__typeof__(T) *)root);                                                    \
    }                                                                                              \
    static void *name##_mirror(void *root) {                                                       \
        return um_mirror((__typeof__(T) *)root);                                                   \
    }                                                                                              \
    static void *name##_pack(void *root, size_t *size) {                                           \
        return um_pack((__typeof__(T) *)root, size);                                               \
    }                                                                                              \
    static void *name##_unpack(const void *image, size_t size) {                                   \
        return um_unpack(T, image, size);                                                          \
    }                                                                                              \
    static uint64_t name##_on_host(void *root, int add) {                                          \
        return ON_HOST(T, root, add);                                                              \
    }                                                                                              \
    static uint64_t name##_on_device(void *root, int add) {                                        \
        return ON_DEVICE(T, root, add);                                                            \
    }                                                                                              \
    Test(suite, name) {                                                                            \
        journey(&(shape){name##_build, name##_check, name##_clone, name##_mirror, name##_pack,     \
                         name##_unpack, name##_on_host, name##_on_device});                        \
    }                                                                                              \
    static __typeof__(T) *name##_typed(void)

#endif
