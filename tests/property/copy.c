#include "copy.h"

UM_KERNEL void copy_bytes(size_t i, char *to, const char *from) {
    to[i] = from[i];
}
