/* The types and kernels of the platform tests. */
#ifndef UM_PLATFORMS_TYPES_H
#define UM_PLATFORMS_TYPES_H

#include "support/table.h"

/* Its length lies in another object. */
typedef struct Column {
    const Table *of UM_ONE UM_BORROWED;
    int *values UM_LEN(of->n) UM_ALLOC;
} Column;
UM_TYPE(Column);

typedef struct Outpost {
    int *far UM_DEVICE;
} Outpost;
UM_TYPE(Outpost);

typedef struct Wide {
    _Alignas(32) char bytes[96];
} Wide;

typedef struct Shelf {
    int n;
    Wide **items UM_LEN(n) UM_EACH(UM_ONE);
} Shelf;
UM_TYPE(Shelf);

/* Its hook launches a kernel in the middle of a construction. */
typedef struct Primed {
    int *cell UM_ONE UM_ALLOC;
} Primed;
int prime(Primed *self);
UM_TYPE(Primed, UM_INIT(prime));

UM_KERNEL void fill(size_t i, int *values UM_LEN(UM_N), int value);

/* Runs until the gate at that address is opened. */
UM_KERNEL void linger(size_t i, size_t gate);
UM_KERNEL void fault_if(size_t i, int is_due);

/* Its twin on the double passes the gate, if there is one, and then faults if told to. */
UM_GLOBAL void handwritten(size_t gate, int faults);

#endif
