/* Leaks one table, and deletes two others as late as a program can. */
#include <stdlib.h>

#include "table.um.h"

static Table *until_handler, *until_destructor;

static void delete_in_handler(void) {
    um_delete(until_handler);
}

__attribute__((destructor)) static void delete_in_destructor(void) {
    um_delete(until_destructor);
}

int main(void) {
    atexit(delete_in_handler);
    until_handler = um_new(Table);
    until_destructor = um_new(Table);
    return !um_new(Table, .n = 2);
}
