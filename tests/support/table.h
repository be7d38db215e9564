/* The everyday shapes, with words by which um_new builds a Table from its lengths. */
#ifndef UM_SUPPORT_TABLE_H
#define UM_SUPPORT_TABLE_H

#include "support/everyday.h"

UM_FIELD(Row, v, UM_ALLOC);
UM_FIELD(Table, rows, UM_ALLOC);
UM_FIELD(Table, step, UM_DEFAULT(1));

/* Adds the step to each value of row i. */
UM_KERNEL void advance(size_t i, Table *table);

UM_KERNEL void increment(size_t i, int *values UM_LEN(UM_N));

#endif
