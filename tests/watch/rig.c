#include "rig.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void (*volatile release)(void *block) = free;
void *(*volatile resize)(void *block, size_t size) = realloc;

Table *table_make(int rows) {
    Table *table = malloc(sizeof *table);
    *table = (Table){rows, malloc((size_t)rows * sizeof(Row))};
    for (int i = 0; i < rows; i++) table->rows[i] = (Row){VALUES, calloc(VALUES, sizeof(float))};
    return table;
}

void table_free(Table *table) {
    for (int i = 0; i < table->n; i++) free(table->rows[i].values);
    free(table->rows);
    free(table);
}

static int notes, real_errors;

void notes_begin(void) {
    real_errors = dup(STDERR_FILENO);
    notes = memfd_create("notes", 0);
    cr_assert(dup2(notes, STDERR_FILENO) == STDERR_FILENO);
}

const char *notes_end(void) {
    static char text[4096];
    dup2(real_errors, STDERR_FILENO);
    const ssize_t length = pread(notes, text, sizeof text - 1, 0);
    cr_assert(length >= 0);
    text[length] = '\0';
    close(notes);
    close(real_errors);
    return text;
}
