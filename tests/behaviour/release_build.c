/* The launch check of a caller that is compiled with NDEBUG. */
#define NDEBUG

#include "harness/graphs.h"

static Table *table_with_a_bad_row(void) {
    heap_use_um();
    Table *table = table_of(2);
    table->rows[1].n = 99;
    return table;
}

TidyTest(release_build, checks_only_the_arguments_by_default) {
    set_variable("UM_CHECK", NULL);
    Table *table = table_with_a_bad_row();
    RUN(set_row_length, 1, table, 0, 1);
    ASSERT_FAILS(um_launch(add_to_row, 1, &(Row){0}, 1), UM_ERROR_HOST_POINTER, ": row");
    ASSERT_OK(um_delete(table));
}

TidyTest(release_build, checks_deep_when_asked) {
    set_variable("UM_CHECK", "deep");
    Table *table = table_with_a_bad_row();
    ASSERT_FAILS(um_launch(set_row_length, 1, table, 0, 1), UM_ERROR_LENGTH, "Table.rows[1].v");
    ASSERT_OK(um_delete(table));
}
