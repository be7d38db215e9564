/* A map from strings to pointers, in the arena. */
#ifndef UMGEN_BASE_TABLE_H
#define UMGEN_BASE_TABLE_H

#include <stdbool.h>

typedef struct table table;

table *table_new(void);

/* NULL if the key is absent. */
void *table_get(const table *map, const char *key);

/* Adds the key unless it is there, and tells whether it did. value is not NULL. */
bool table_add(table *map, const char *key, const void *value);

#endif
