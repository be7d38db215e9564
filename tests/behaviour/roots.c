/* How much a root is: .count, whole blocks, and roots that are pointers. */
#include <string.h>

#include "harness/graphs.h"

static void assert_rows_equal(Row *device, Row *host, int count) {
    for (int k = 0; k < count; k++) ASSERT_SAME(Row, &device[k], &host[k]);
}

TidyTest(roots, an_um_block_is_a_root_as_a_whole) {
    heap_use_um();
    Row *rows = rows_of(5);
    Row *clone = ASSERT_MADE(um_clone(rows));
    Row *mirror = ASSERT_MADE(um_mirror(rows));
    cr_assert(um_count(clone) == 5 && um_count(mirror) == 5);
    assert_rows_equal(clone, rows, 5);
    assert_rows_equal(mirror, rows, 5);
    clone[4].n = rows[4].n = -1;
    ASSERT_FAILS(um_check(rows), UM_ERROR_LENGTH, "Row[4].v");
    ASSERT_FAILS(um_check(clone), UM_ERROR_LENGTH, "Row[4].v");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(rows));
}

TidyTest(roots, other_memory_is_one_object) {
    Row *rows = rows_of(2);
    rows[1] = (Row){-1, garbage()};
    Row *clone = ASSERT_MADE(um_clone(rows));
    cr_assert_eq(um_count(clone), 1);
    ASSERT_OK(um_delete(clone));
}

TidyTest(roots, a_pointer_into_a_block_is_one_object) {
    heap_use_um();
    Row *rows = rows_of(3);
    rows[0].n = rows[2].n = -1;
    ASSERT_OK(um_check(&rows[1]));
    ASSERT_OK(um_delete(rows));
}

TidyTest(roots, the_first_field_of_an_object_is_one_object) {
    Cursor *cursor = ASSERT_MADE(um_new(Cursor, .at = garbage()));
    Cursor *cursors = ASSERT_MADE(um_new_array(Cursor, 4));
    memset(&cursors[0].at, 0xff, sizeof cursors[0].at);
    ASSERT_OK(um_check(&cursor->row));
    ASSERT_OK(um_check(&cursors[0].row));
    ASSERT_OK(um_delete(cursor));
    ASSERT_OK(um_delete(cursors));
}

TidyTest(roots, count_takes_several_objects_from_anywhere) {
    Row *rows = rows_of(6);
    Row *clone = ASSERT_MADE(um_clone(rows + 1, .count = 4));
    Row *mirror = ASSERT_MADE(um_mirror(rows + 1, .count = 4));
    cr_assert_eq(um_count(clone), 4);
    assert_rows_equal(clone, rows + 1, 4);
    const int before = rows[4].v[0];
    RUN(add_to_rows, 4, mirror, 100);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(rows[4].v[0], before + 100);
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(roots, count_takes_less_than_a_block_and_zero_is_not_absent) {
    heap_use_um();
    Row *rows = rows_of(3);
    rows[2].n = -1;
    ASSERT_OK(um_check(rows, .count = 2));
    rows[0].n = -1;
    ASSERT_OK(um_check(rows, .count = 0));
    Row *clone = ASSERT_MADE(um_clone(rows, .count = 0));
    Row *mirror = ASSERT_MADE(um_mirror(rows, .count = 0));
    cr_assert_eq(um_count(clone), 0);
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(rows));
}

TidyTest(roots, a_count_that_is_negative_or_beyond_the_block_is_refused) {
    Row *rows = ASSERT_MADE(um_new_array(Row, 3));
    ASSERT_FAILS(um_check(rows, .count = 4), UM_ERROR_LENGTH, "4", "3");
    ASSERT_FAILS(um_check(rows + 1, .count = 3), UM_ERROR_LENGTH, "3", "2");
    ASSERT_FAILS(um_check(rows + 3, .count = -1), UM_ERROR_LENGTH, "-1");
    ASSERT_REFUSED(um_clone(rows, .count = 4), UM_ERROR_LENGTH);
    ASSERT_REFUSED(um_mirror(rows, .count = 4), UM_ERROR_LENGTH);
    ASSERT_REFUSED(um_clone(rows_of(1), .count = -1), UM_ERROR_LENGTH, "-1");
    ASSERT_REFUSED(um_mirror(rows_of(1), .count = (size_t)1 << 61), UM_ERROR_LENGTH);
    ASSERT_OK(um_delete(rows));
}

TidyTest(roots, an_object_larger_than_its_block_is_refused) {
    char *bytes = ASSERT_MADE(um_new_array(char, sizeof(Tree) - 1));
    ASSERT_FAILS(um_check((Tree *)bytes), UM_ERROR_LENGTH, "Tree");
    ASSERT_OK(um_delete(bytes));
}

TidyTest(roots, pointers_lead_to_one_object_each) {
    Row *rows[] = {rows_of(1), NULL, rows_of(1)};
    Row **clone = ASSERT_MADE(um_clone(rows, .count = 3));
    cr_assert(clone[0] != rows[0] && clone[1] == NULL);
    assert_rows_equal(clone[2], rows[2], 1);
    ASSERT_OK(um_check(clone));
    clone[1] = rows[0];
    ASSERT_FAILS(um_check(clone), UM_ERROR_HOST_POINTER, "[1]");
    ASSERT_OK(um_delete(clone));
}

TidyTest(roots, pointers_to_pointers_to_numbers_nest) {
    float number = 2.5F;
    float *pointer = &number;
    float **root = &pointer;
    float ***clone = ASSERT_MADE(um_clone(&root));
    cr_assert(**clone != &number && ***clone == number);
    ASSERT_OK(um_check(clone));
    ASSERT_OK(um_delete(clone));
}

TidyTest(roots, a_plain_array_goes_there_and_back) {
    int *from = ints(1000);
    int *to = TAKE(int, 1000);
    int *device_from = ASSERT_MADE(um_mirror(from, .count = 1000));
    int *device_to = ASSERT_MADE(um_mirror(to, .count = 1000));
    RUN(copy_ints, 1000, device_to, device_from);
    ASSERT_OK(um_pull(device_to));
    cr_assert_arr_eq(to, from, 1000 * sizeof *to);
    ASSERT_OK(um_delete(device_from));
    ASSERT_OK(um_delete(device_to));
}

TidyTest(roots, a_void_pointer_is_checked_as_an_address_alone) {
    void *row = ASSERT_MADE(um_new(Row, .n = 2, .v = ints(2)));
    ASSERT_OK(um_check(row));
    ASSERT_FAILS(um_check((void *)ints(1)), UM_ERROR_HOST_POINTER);
    ASSERT_OK(um_delete(row));
    ASSERT_FAILS(um_check(row), UM_ERROR_DANGLING);
}

TidyTest(roots, an_option_that_a_call_does_not_take_is_refused) {
    Row *row = ASSERT_MADE(um_new(Row));
    Row *mirror = ASSERT_MADE(um_mirror(row));
    ASSERT_FAILS(um_check(row, .timeout_ms = 1), UM_ERROR_ARGUMENT, ".timeout_ms");
    ASSERT_REFUSED(um_clone(row, .part = row), UM_ERROR_ARGUMENT, ".part");
    ASSERT_REFUSED(um_mirror(row, .max_spare = 0), UM_ERROR_ARGUMENT, ".max_spare");
    ASSERT_FAILS(um_push(mirror, .count = 2), UM_ERROR_ARGUMENT, ".count");
    ASSERT_FAILS(um_delete(row, .stream = NULL), UM_ERROR_ARGUMENT, ".stream");
    ASSERT_FAILS(um_sync(.context = row), UM_ERROR_ARGUMENT, ".context");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(row));
}

TidyTest(roots, pointers_to_const_are_not_pulled) {
    int *numbers = TAKE(int, 2);
    const int *constant = &numbers[0];
    int *variable = &numbers[1];
    const int **first = ASSERT_MADE(um_mirror(&constant));
    int **second = ASSERT_MADE(um_mirror(&variable));
    numbers[0] = numbers[1] = 5;
    ASSERT_OK(um_pull(first));
    ASSERT_OK(um_pull(second));
    cr_assert(numbers[0] == 5 && numbers[1] == 0);
    ASSERT_OK(um_delete(first));
    ASSERT_OK(um_delete(second));
}

static int **table_of_rows;

static void clone_the_table(void) {
    ASSERT_OK(um_delete(ASSERT_MADE(um_clone(table_of_rows))));
}

TidyTest(roots, a_row_with_no_word_that_is_longer_than_one_draws_a_note) {
    table_of_rows = ASSERT_MADE(um_new_array(int *, 2));
    int *pool = ASSERT_MADE(um_new_array(int, 100));
    table_of_rows[0] = pool;
    table_of_rows[1] = pool + 1;
    cr_assert_str_empty(stderr_of(clone_the_table));
    table_of_rows[1] = NULL;
    const char *said = stderr_of(clone_the_table);
    cr_assert(strstr(said, "[0]") && strstr(said, "holds 100") && strstr(said, "UM_EACH"), "%s",
              said);
    ASSERT_OK(um_delete(table_of_rows));
}
