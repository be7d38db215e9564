/* What hints accept and refuse. Their calls of the driver are tested on the CUDA double. */
#include "graphs.um.h"
#include "support/assertions.h"

TidyTest(hints, change_nothing_in_a_graph_of_any_memory) {
    float on_stack[] = {1, 2};
    Row rows[] = {{2, on_stack},
                  {2, um_new_array_in(UM_SPACE_PINNED, float, 2)},
                  {2, um_new_array_in(UM_SPACE_DEVICE, float, 2)},
                  {0, um_new_array(float, 0)}};
    Table *table = um_new(Table, .n = 4, .rows = rows, .name = um_strdup("kept"));
    const Table before = *table;
    ASSERT_OK(um_prefetch(table, UM_TO_DEVICE));
    for (um_advice advice = UM_NO_ADVICE; advice <= UM_PREFER_HOST; advice++)
        ASSERT_OK(um_advise(table, advice));
    ASSERT_OK(um_prefetch(table, UM_TO_HOST, .stream = NULL));
    ASSERT_OK(um_prefetch(&on_stack[0], UM_TO_DEVICE, .count = 2));
    ASSERT_OK(um_sync());
    cr_assert(table->rows == before.rows && table->name == before.name && on_stack[1] == 2);
    cr_assert_str_eq(table->name, "kept");
    ASSERT_OK(um_delete(table));
}

TidyTest(hints, take_clones_and_mirrors) {
    Table *table = um_new(Table, .n = 3), *clone = um_clone(table), *mirror = um_mirror(table);
    ASSERT_OK(um_prefetch(clone, UM_TO_DEVICE));
    ASSERT_OK(um_prefetch(mirror, UM_TO_HOST));
    ASSERT_OK(um_delete(table));
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(hints, pages_outlive_their_graph_and_its_memory) {
    Table *table = um_new(Table, .n = 3000);
    for (int i = 0; i < table->n; i++) table->rows[i] = (Row){i, um_new_array(float, i)};
    um_pages *pages = ASSERT_MADE(um_pages_of(table));
    ASSERT_OK(um_delete(table));
    cr_assert_gt(um_trim(), 0);
    ASSERT_OK(um_prefetch(pages, UM_TO_DEVICE));
    ASSERT_OK(um_advise(pages, UM_READ_MOSTLY));
    ASSERT_OK(um_delete(pages));
    ASSERT_FAILS(um_prefetch(pages, UM_TO_HOST), UM_ERROR_DANGLING, "um_pages", "deleted at");
}

TidyTest(hints, refuse_bad_arguments) {
    Table *table = um_new(Table, .n = 1);
    ASSERT_FAILS(um_prefetch(table, (um_destination)UM_READ_MOSTLY), UM_ERROR_ARGUMENT,
                 "no destination");
    ASSERT_FAILS(um_advise(table, (um_advice)UM_TO_DEVICE), UM_ERROR_ARGUMENT, "no advice");
    ASSERT_FAILS(um_advise(table, UM_PREFER_HOST + 1), UM_ERROR_ARGUMENT, "no advice");
    ASSERT_FAILS(um_advise(table, UM_READ_MOSTLY, .stream = NULL), UM_ERROR_ARGUMENT, ".stream");
    ASSERT_REFUSED(um_pages_of(table, .timeout_ms = 1), UM_ERROR_ARGUMENT, ".timeout_ms");
    ASSERT_FAILS(um_prefetch((Table *)NULL, UM_TO_HOST), UM_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(um_prefetch((um_pages *)NULL, UM_TO_HOST), UM_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(um_prefetch((um_pages *)table, UM_TO_HOST), UM_ERROR_ARGUMENT, "not a um_pages");
    ASSERT_OK(um_delete(table));
}

TidyTest(hints, refuse_a_broken_graph_by_its_path) {
    Table *table = um_new(Table, .n = 2);
    table->rows[1] = (Row){9, um_new_array(float, 8)};
    ASSERT_FAILS(um_prefetch(table, UM_TO_DEVICE), UM_ERROR_LENGTH, "Table.rows[1].values");
    ASSERT_OK(um_delete(table->rows[1].values));
    ASSERT_REFUSED(um_pages_of(table), UM_ERROR_DANGLING, "Table.rows[1].values");
    ASSERT_OK(um_delete(table));
}
