/* A plug-in's types and kernels. */
#ifndef PLUGIN_SCALE_H
#define PLUGIN_SCALE_H

#include <um/um.h>

typedef struct Factors {
    int n;
    float *values UM_LEN(n) UM_ALLOC;
} Factors;
UM_TYPE(Factors);

typedef struct Hooked {
    int is_open;
} Hooked;
void hooked_close(Hooked *self);
UM_TYPE(Hooked, UM_FINI(hooked_close));

typedef struct Holder {
    Hooked *held UM_ONE;
} Holder;
UM_TYPE(Holder);

UM_KERNEL void scale_each(size_t i, float *values UM_LEN(UM_N), const Factors *by);

#endif
