#include "rig.h"

#include <stdlib.h>

void (*volatile release)(void *block) = free;
void *(*volatile resize)(void *block, size_t size) = realloc;

Table *table_make(int rows) {
    Table *table = malloc(sizeof *table);
    *table = (Table){.n = rows, .rows = malloc((size_t)rows * sizeof(Row))};
    for (int i = 0; i < rows; i++) table->rows[i] = (Row){VALUES, calloc(VALUES, sizeof(int))};
    return table;
}

void table_free(Table *table) {
    for (int i = 0; i < table->n; i++) free(table->rows[i].v);
    free(table->rows);
    free(table);
}
