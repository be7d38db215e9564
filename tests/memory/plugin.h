#ifndef UM_MEMORY_PLUGIN_H
#define UM_MEMORY_PLUGIN_H

#include <um/um.h>

typedef struct Guest {
    int n;
    double *values UM_LEN(n) UM_ALLOC;
} Guest;
UM_TYPE(Guest);

UM_KERNEL void never_end(size_t i, const int *stop UM_ONE);
um_status plugin_launch(void);

#endif
