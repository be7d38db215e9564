/* A deep copy in one block of the default space. */
#ifndef UM_CLONE_CLONE_H
#define UM_CLONE_CLONE_H

#include "graph/context.h"

/* Clones `count` objects at root, for the current call. The caller holds a host access. */
um_status clone_graph(int device, const um_type *type, const void *root, size_t count,
                      context given, char **cloned);

#endif
