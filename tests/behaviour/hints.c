/* Hints succeed on every platform, and change no result. */
#include "harness/graphs.h"

TidyTest(hints, change_no_result) {
    heap_use_um();
    Table *table = table_of(300);
    um_pages *pages = ASSERT_MADE(um_pages_of(table));
    static const um_advice advice[] = {UM_READ_MOSTLY, UM_PREFER_DEVICE, UM_PREFER_HOST,
                                       UM_NO_ADVICE};
    const int before = table->rows[299].v[0];
    for (int k = 0; k < 4; k++) {
        ASSERT_OK(k % 2 ? um_advise(table, advice[k]) : um_advise(pages, advice[k]));
        ASSERT_OK(um_prefetch(table, UM_TO_DEVICE));
        ASSERT_OK(um_launch(add_to_table, 300, table, 1));
        ASSERT_OK(um_prefetch(pages, UM_TO_HOST, .stream = NULL));
        ASSERT_OK(um_sync());
        cr_assert_eq(table->rows[299].v[0], before + k + 1);
    }
    ASSERT_OK(um_delete(pages));
    ASSERT_OK(um_delete(table));
}

TidyTest(hints, change_nothing_in_a_graph_of_any_memory) {
    int on_stack[] = {1, 2};
    Row rows[] = {{2, on_stack},
                  {2, um_new_array_in(UM_SPACE_PINNED, int, 2)},
                  {2, um_new_array_in(UM_SPACE_DEVICE, int, 2)},
                  {0, um_new_array(int, 0)}};
    Table *table = ASSERT_MADE(um_new(Table, .n = 4, .step = 7, .rows = rows));
    ASSERT_OK(um_prefetch(table, UM_TO_DEVICE));
    for (um_advice advice = UM_NO_ADVICE; advice <= UM_PREFER_HOST; advice++)
        ASSERT_OK(um_advise(table, advice));
    ASSERT_OK(um_prefetch(table, UM_TO_HOST, .stream = NULL));
    ASSERT_OK(um_prefetch(&on_stack[0], UM_TO_DEVICE, .count = 2));
    ASSERT_OK(um_sync());
    cr_assert(table->rows == rows && table->step == 7 && on_stack[1] == 2);
    ASSERT_OK(um_delete(table));
}

TidyTest(hints, take_pinned_objects_clones_and_mirrors) {
    Row *roots[] = {um_new_in(UM_SPACE_PINNED, Row), um_clone(rows_of(1)), um_mirror(rows_of(1))};
    for (int k = 0; k < 3; k++) {
        ASSERT_OK(um_prefetch(ASSERT_MADE(roots[k]), UM_TO_DEVICE));
        ASSERT_OK(um_prefetch(roots[k], UM_TO_HOST));
        ASSERT_OK(um_advise(roots[k], UM_READ_MOSTLY));
        ASSERT_OK(um_delete(roots[k]));
    }
}

TidyTest(hints, pages_outlive_their_graph_are_no_mirror_and_die_once) {
    heap_use_um();
    Table *table = TAKE(Table, 1);
    *table = (Table){.n = 3000, .rows = TAKE(Row, 3000)};
    for (int k = 0; k < table->n; k++) table->rows[k] = (Row){k, TAKE(int, k)};
    um_pages *pages = ASSERT_MADE(um_pages_of(table));
    ASSERT_OK(um_delete(table));
    cr_assert_gt(um_trim(), 0);
    ASSERT_OK(um_prefetch(pages, UM_TO_DEVICE));
    ASSERT_OK(um_advise(pages, UM_READ_MOSTLY));
    ASSERT_OK(um_advise(pages, UM_PREFER_HOST));
    ASSERT_FAILS(um_push(pages), UM_ERROR_ARGUMENT, "um_pages");
    ASSERT_OK(um_delete(pages));
    ASSERT_FAILS(um_prefetch(pages, UM_TO_HOST), UM_ERROR_DANGLING, "um_pages", "deleted at");
}

TidyTest(hints, refuse_bad_arguments) {
    heap_use_um();
    Table *table = table_of(1);
    ASSERT_FAILS(um_prefetch(table, (um_destination)UM_READ_MOSTLY), UM_ERROR_ARGUMENT,
                 "no destination");
    const int no_advice[] = {UM_TO_DEVICE, UM_TO_HOST, UM_PREFER_HOST + 1};
    for (int k = 0; k < 3; k++)
        ASSERT_FAILS(um_advise(table, (um_advice)no_advice[k]), UM_ERROR_ARGUMENT, "no advice");
    ASSERT_FAILS(um_advise(table, UM_READ_MOSTLY, .stream = NULL), UM_ERROR_ARGUMENT, ".stream");
    ASSERT_REFUSED(um_pages_of(table, .timeout_ms = 1), UM_ERROR_ARGUMENT, ".timeout_ms");
    ASSERT_FAILS(um_prefetch((Table *)NULL, UM_TO_HOST), UM_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(um_prefetch((um_pages *)NULL, UM_TO_HOST), UM_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(um_prefetch((um_pages *)table, UM_TO_HOST), UM_ERROR_ARGUMENT, "not a um_pages");
    ASSERT_OK(um_delete(table));
}

TidyTest(hints, refuse_a_broken_graph_by_its_path) {
    heap_use_um();
    Table *table = table_of(2);
    table->n = -1;
    ASSERT_REFUSED(um_pages_of(table), UM_ERROR_LENGTH, "Table.rows");
    table->n = 2;
    table->rows[1].n++;
    ASSERT_FAILS(um_prefetch(table, UM_TO_DEVICE), UM_ERROR_LENGTH, "Table.rows[1].v");
    ASSERT_OK(um_delete(table->rows[1].v));
    ASSERT_REFUSED(um_pages_of(table), UM_ERROR_DANGLING, "Table.rows[1].v");
    ASSERT_OK(um_delete(table));
}
