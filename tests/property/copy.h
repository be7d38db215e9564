/* The kernel through which the model reads and edits device memory. */
#ifndef COPY_H
#define COPY_H

#include <um/um.h>

UM_KERNEL void copy_bytes(size_t i, char *to UM_DEVICE, const char *from UM_DEVICE);

#endif
