#ifndef UM_MEMORY_PLUGIN_H
#define UM_MEMORY_PLUGIN_H

#include <um/um.h>

typedef struct Guest {
    int n;
    double *values UM_LEN(n) UM_ALLOC;
} Guest;
UM_TYPE(Guest);

#endif
