/* The struct of docs/porting.md. */
#ifndef JAGGED_H
#define JAGGED_H

#include <um/um.h>

typedef struct Jagged {
    int n_rows;
    int *lengths UM_LEN(n_rows);
    float **rows UM_LEN(n_rows) UM_ALLOC UM_EACH(UM_LEN(lengths[UM_I]) UM_ALLOC);
} Jagged;
UM_TYPE(Jagged);

UM_KERNEL void scale_row(size_t i, Jagged *jagged, float factor);
UM_GLOBAL void scale_by_blocks(Jagged *jagged, float factor);

#endif
