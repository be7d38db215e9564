/* Each scene makes its mistake, or with `is_cured` does it right. */
#ifndef SCENES_H
#define SCENES_H

#include <stdbool.h>

#define SCENES(X)                                                                                  \
    X(hang)                                                                                        \
    X(hanging_copy)                                                                                \
    X(short_buffer)                                                                                \
    X(fault)                                                                                       \
    X(rows)                                                                                        \
    X(twin)                                                                                        \
    X(by_value)                                                                                    \
    X(long_length)                                                                                 \
    X(moved_block)                                                                                 \
    X(methods)                                                                                     \
    X(shallow_copy)                                                                                \
    X(leaks)

#define DECLARE_SCENE(name) void name(bool is_cured);
SCENES(DECLARE_SCENE)

#endif
