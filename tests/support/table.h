/* The everyday jagged array, which um_new builds from its lengths. */
#ifndef UM_SUPPORT_TABLE_H
#define UM_SUPPORT_TABLE_H

#include <um/um.h>

typedef struct Row {
    int n;
    int *values UM_LEN(n) UM_ALLOC;
} Row;

typedef struct Table {
    int n;
    int step UM_DEFAULT(1);
    Row *rows UM_LEN(n) UM_ALLOC;
} Table;
UM_TYPE(Table);

/* Adds the step to each value of row i. */
UM_KERNEL void advance(size_t i, Table *table);

UM_KERNEL void increment(size_t i, int *values UM_LEN(UM_N));

#endif
