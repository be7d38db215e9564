/* The types of the manual's page on seeing. */
#ifndef UM_SHOW_TABLE_H
#define UM_SHOW_TABLE_H

#include <um/um.h>

typedef struct Row {
    int n;
    float *values UM_LEN(n);
} Row;

typedef struct Table {
    char *name UM_STR;
    int n;
    Row *rows UM_LEN(n);
    struct Table *next UM_ONE;
} Table;
UM_TYPE(Table);

UM_KERNEL void scale(size_t i, Table *table, float by);

#endif
