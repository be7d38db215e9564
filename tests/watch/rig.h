/* Tables on the heap, and every call that copies one. */
#ifndef UM_WATCH_RIG_H
#define UM_WATCH_RIG_H

#include "support/assertions.h"
#include "tables.um.h"

enum { ROWS = 5, VALUES = 100 };

/* So many rows of VALUES ints, each from calloc in rig.c. */
Table *table_make(int rows);
void table_free(Table *table);

/* free and realloc, where neither the compiler nor the analyzer can object to what follows. */
extern void (*volatile release)(void *block);
extern void *(*volatile resize)(void *block, size_t size);

/* um_clone, um_mirror and um_pack each fail so, in a message that holds the parts. */
#define ASSERT_NO_COPY(root, ...)                                                                  \
    do {                                                                                           \
        ASSERT_REFUSED(um_clone(root), __VA_ARGS__);                                               \
        ASSERT_REFUSED(um_mirror(root), __VA_ARGS__);                                              \
        ASSERT_REFUSED(um_pack(root, &(size_t){0}), __VA_ARGS__);                                  \
    } while (0)

/* So do a push and a pull of all, and of one object as a part. */
#define ASSERT_NO_MOVE(mirror, object, ...)                                                        \
    do {                                                                                           \
        ASSERT_FAILS(um_pull(mirror), __VA_ARGS__);                                                \
        ASSERT_FAILS(um_push(mirror), __VA_ARGS__);                                                \
        ASSERT_FAILS(um_pull_part(mirror, object, 1), __VA_ARGS__);                                \
        ASSERT_FAILS(um_push_part(mirror, object, 1), __VA_ARGS__);                                \
    } while (0)

#endif
