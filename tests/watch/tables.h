/* The structs that are held against the heap. */
#ifndef UM_WATCH_TABLES_H
#define UM_WATCH_TABLES_H

#include "support/everyday.h"

typedef struct TailInPadding {
    double stamp;
    char n;
    char bytes[] UM_LEN(n);
} TailInPadding;

typedef struct Vector {
    int first, n;
    int *values UM_FIRST(first) UM_LEN(n);
} Vector;
UM_TYPE(Vector);

typedef struct Text {
    size_t n;
    char *chars UM_LEN(n);
} Text;
UM_TYPE(Text);

typedef struct Grid {
    int cells;
} Grid;

typedef struct Mixed {
    char *name UM_STR;
    Row *one UM_ONE;
    TailInPadding *packet UM_ONE;
    Stack stack;
    short *field UM_LEN(UM_CONTEXT(Grid)->cells);
} Mixed;
UM_TYPE(Mixed);
UM_TYPE(Grid);

UM_KERNEL void set_first(size_t i, Table *table, int value);
UM_KERNEL void set_length(size_t i, Table *table, int n);

#endif
