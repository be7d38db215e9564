#ifndef UM_SOURCES_STRAY_H
#define UM_SOURCES_STRAY_H

#include <um/um.h>

/* Stores to values[at], and notes the line of that store in values[i]. */
UM_KERNEL void mark(size_t i, int *values, size_t at);

#endif
