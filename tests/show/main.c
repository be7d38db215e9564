/* What the manual's page on seeing shows, and graphs for Graphviz and gdb.
 *
 * usage: show manual | chain | name TEXT */
#include <stdlib.h>
#include <string.h>

#include "table.um.h"

/* Where gdb stops. */
__attribute__((noinline)) static void look_at(Table *table, Table *mirror, Row *row) {
    __asm__ volatile("" : : "r"(table), "r"(mirror), "r"(row) : "memory");
}

static void step(Table *table) {
    Table *m = um_mirror(table);
    um_launch(scale, table->n, m, 2.0f);
    um_pull(m);
    table->rows[7].n = 2;
    um_push(m);
    printf("%zu ranges\n", um_stats_of(m).ranges);
    Row on_stack = {-2, table->rows[0].values};
    look_at(table, m, &on_stack);
    um_delete(m);
}

static void manual(FILE *file) {
    Table *table = um_new(Table, .name = um_strdup("flux"), .n = 1000);
    table->rows = um_new_array(Row, 1000);
    for (int i = 0; i < 1000; i++) table->rows[i] = (Row){8, um_new_array(float, 8)};
    um_delete(table->rows[1].values);
    table->rows[1].values = calloc(8, sizeof(float)); /* the mistake */
    um_dump(table, stdout);
    um_draw(table, file);
    step(table);
    free(table->rows[1].values);
    um_delete(table);
}

static void chain(void) {
    enum { LENGTH = 1000 * 1000 };
    Table *tables = calloc(LENGTH, sizeof *tables);
    for (int i = 0; i < LENGTH; i++) tables[i].next = &tables[(i + 1) % LENGTH];
    tables[LENGTH - 1].name = (char *)sizeof *tables; /* NOLINT(performance-no-int-to-ptr) */
    um_dump(tables, stdout);
    free(tables);
}

int main(int count, char **words) {
    if (count == 2 && strcmp(words[1], "manual") == 0) {
        FILE *file = fopen("table.dot", "w");
        manual(file);
        if (file) fclose(file);
    } else if (count == 2 && strcmp(words[1], "chain") == 0) {
        chain();
    } else if (count == 3 && strcmp(words[1], "name") == 0) {
        um_draw(&(Table){.name = words[2]}, stdout);
    } else {
        return 2;
    }
    return um_last_status() != UM_OK;
}
