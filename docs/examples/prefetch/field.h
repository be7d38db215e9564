/* Heat that spreads along rods of different lengths. */
#ifndef FIELD_H
#define FIELD_H

#include <um/um.h>

typedef struct Rod {
    int n;
    float *heat UM_LEN(n);
} Rod;

typedef struct Field {
    int n_rods;
    Rod *rods UM_LEN(n_rods) UM_ALLOC;
} Field;
UM_TYPE(Field);

/* Set up once, and only read after that. */
typedef struct Material {
    int n;
    float *conductance UM_LEN(n) UM_ALLOC;
} Material;
UM_TYPE(Material);

UM_KERNEL void conduct(size_t i, Field *field, const Material *material);

#endif
