#ifndef UM_TOOLS_MISUSE_H
#define UM_TOOLS_MISUSE_H

#include <stdint.h>

#include <um/um.h>

typedef struct Pair {
    int n;
    int *first UM_LEN(n) UM_ALLOC;
    int *second UM_LEN(n) UM_ALLOC;
    char *note UM_HOST;
} Pair;
UM_TYPE(Pair);

typedef struct Wide {
    int values[256];
} Wide;
UM_TYPE(Wide);

/* Writes one int. The address is a number, so that um's own checks let it through to the tool. */
UM_KERNEL void poke(size_t i, uintptr_t address);

/* Makes two arrays, and writes at that index of the first. */
UM_KERNEL void make_and_poke(size_t i, Pair *pair, int length, int index);

#endif
