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

TidyTest(hints, succeed_on_memory_that_has_no_use_for_them) {
    Row *roots[] = {um_new_in(UM_SPACE_PINNED, Row), um_mirror(rows_of(1))};
    for (int k = 0; k < 2; k++) {
        ASSERT_OK(um_prefetch(ASSERT_MADE(roots[k]), UM_TO_DEVICE));
        ASSERT_OK(um_advise(roots[k], UM_READ_MOSTLY));
        ASSERT_OK(um_delete(roots[k]));
    }
}

TidyTest(hints, on_stale_pages_are_harmless) {
    heap_use_um();
    Table *table = table_of(300);
    um_pages *pages = ASSERT_MADE(um_pages_of(table));
    ASSERT_OK(um_delete(table));
    um_trim();
    ASSERT_OK(um_prefetch(pages, UM_TO_DEVICE));
    ASSERT_OK(um_advise(pages, UM_PREFER_HOST));
    ASSERT_OK(um_delete(pages));
}

TidyTest(hints, refuse_a_bad_length_and_an_unknown_destination_or_advice) {
    heap_use_um();
    Table *table = table_of(2);
    ASSERT_FAILS(um_prefetch(table, (um_destination)UM_READ_MOSTLY), UM_ERROR_ARGUMENT);
    ASSERT_FAILS(um_advise(table, (um_advice)UM_TO_HOST), UM_ERROR_ARGUMENT);
    table->n = -1;
    ASSERT_REFUSED(um_pages_of(table), UM_ERROR_LENGTH, "Table.rows");
    table->n = 2;
    ASSERT_OK(um_delete(table));
}

TidyTest(hints, a_snapshot_is_no_mirror_and_dies_once) {
    int *number = ASSERT_MADE(um_new(int));
    um_pages *pages = ASSERT_MADE(um_pages_of(number));
    ASSERT_FAILS(um_push(pages), UM_ERROR_ARGUMENT, "um_pages");
    ASSERT_OK(um_delete(pages));
    ASSERT_FAILS(um_prefetch(pages, UM_TO_HOST), UM_ERROR_DANGLING);
    ASSERT_OK(um_delete(number));
}
