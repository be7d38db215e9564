#include "base/table.h"

#include "base/arena.h"

#include <search.h>
#include <string.h>

struct table {
    void *root;
};

typedef struct pair {
    const char *key;
    const void *value;
} pair;

static int compare(const void *a, const void *b) {
    return strcmp(((const pair *)a)->key, ((const pair *)b)->key);
}

static void leave_to_arena(void *item) {
    (void)item;
}

static void destroy(void *map) {
    tdestroy(((table *)map)->root, leave_to_arena);
}

table *table_new(void) {
    table *map = NEW(table);
    arena_defer(destroy, map);
    return map;
}

void *table_get(const table *map, const char *key) {
    pair **found = tfind(&(pair){.key = key}, &map->root, compare);
    return found ? (void *)(*found)->value : NULL;
}

bool table_add(table *map, const char *key, const void *value) {
    pair *fresh = NEW(pair);
    *fresh = (pair){key, value};
    return *(pair **)arena_require(tsearch(fresh, &map->root, compare)) == fresh;
}
