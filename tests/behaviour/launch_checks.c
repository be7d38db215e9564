/* What a launch checks, at each level of UM_CHECK. */
#include "harness/graphs.h"
#include "kernels.um.h"
#include "objects.um.h"

static void check_by_default(void) {
    set_variable("UM_CHECK", NULL);
}

TestSuite(launch_checks, .init = check_by_default);

TidyTest(launch_checks, a_refused_launch_is_named_never_starts_and_harms_nothing) {
    char start[64];
    World *w = ASSERT_MADE(um_new(World, .n_cells = 4));
    w->cells[0] = (Cell){1, ASSERT_MADE(um_new_array(float, 1))};
    w->cells[0].mass[0] = 8;
    w->cells[3] = (Cell){8, TAKE(float, 8)};
    (void)snprintf(start, sizeof start, "launch_checks.c:%d: step not launched: w: ", __LINE__ + 1);
    ASSERT_FAILS(um_launch(step, 4, w, 1), UM_ERROR_HOST_POINTER, start, "World.cells[3].mass");
    ASSERT_OK(um_sync());
    cr_assert_eq(w->cells[0].mass[0], 8);
    w->cells[3].n = 0;
    RUN(step, 4, w, 1);
    cr_assert_eq(w->cells[0].mass[0], 4);
    ASSERT_OK(um_delete(w));
}

TidyTest(launch_checks, the_null_of_a_refused_mirror_starts_no_kernel) {
    World world = {.n_cells = -1, .cells = TAKE(Cell, 1)}, *mirror = um_mirror(&world);
    for (int k = 0; k < 2; k++)
        ASSERT_FAILS(um_launch(step, 1, mirror, 1), UM_ERROR_ARGUMENT, "w is NULL", "um_mirror");
    world.n_cells = 0;
    ASSERT_OK(um_delete(ASSERT_MADE(um_mirror(&world))));
    ASSERT_OK(um_launch(step, 0, mirror, 1));
}

TidyTest(launch_checks, a_parameter_with_no_word_is_its_whole_block) {
    heap_use_um();
    Row *rows = rows_of(3);
    rows[2].n = 99;
    ASSERT_FAILS(um_launch(add_to_rows, 1, rows, 1), UM_ERROR_LENGTH, "rows", "[2].v");
    ASSERT_OK(um_delete(rows));
}

TidyTest(launch_checks, the_elements_of_a_parameter_have_words_too) {
    heap_use_um();
    char **words = TAKE(char *, 2);
    char *letters = TAKE(char, 3);
    words[0] = text_of("one");
    words[1] = "literal";
    ASSERT_FAILS(um_launch(first_letters, 2, words, letters), UM_ERROR_HOST_POINTER, "words[1]");
    words[1] = text_of("two");
    RUN(first_letters, 2, words, letters);
    cr_assert_str_eq(letters, "ot");
    ASSERT_OK(um_delete(words));
    ASSERT_OK(um_delete(letters));
}

/* What `args` refuses, `deep` does too. */
static void assert_bad_addresses_are_refused(void) {
    int *good = ASSERT_MADE(um_new_array(int, 2));
    int *dead = ASSERT_MADE(um_new_array(int, 2));
    uintptr_t *addresses = ASSERT_MADE(um_new_array(uintptr_t, 2));
    Table *table = table_of(2);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_delete(dead));
    ASSERT_FAILS(um_launch(copy_ints, 2, good, ints(2)), UM_ERROR_HOST_POINTER, "from");
    ASSERT_FAILS(um_launch(copy_ints, 2, dead, good), UM_ERROR_DANGLING, ": to");
    ASSERT_FAILS(um_launch(add_to_table, 2, table, 1), UM_ERROR_HOST_POINTER, ": table");
    ASSERT_FAILS(um_launch(add_to_table_by_value, 2, *table, 1), UM_ERROR_HOST_POINTER, ".rows");
    ASSERT_FAILS(um_launch(count_letters, 1, "literal", good), UM_ERROR_HOST_POINTER, ": text");
    ASSERT_FAILS(um_launch(note_addresses, 1, NULL, table, addresses), UM_ERROR_HOST_POINTER,
                 ": device");
    ASSERT_FAILS(um_launch(set_if_wanted, 1, garbage(), 1), UM_ERROR_HOST_POINTER, ": target");
    RUN(set_if_wanted, 1, garbage(), 0);
    ASSERT_OK(um_delete(mirror));
    ASSERT_FAILS(um_launch(add_to_table, 2, mirror, 1), UM_ERROR_DANGLING, ": table");
    ASSERT_OK(um_delete(good));
    ASSERT_OK(um_delete(addresses));
}

static void assert_bad_lengths_are_refused(void) {
    int *cells = ASSERT_MADE(um_new_array(int, 15));
    int *hidden = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 14));
    int *mirror = ASSERT_MADE(um_mirror(ints(13), .count = 13));
    ASSERT_FAILS(um_launch(fill_matrix, 1, cells, 4, 4), UM_ERROR_LENGTH, ": cells", "16", "15");
    ASSERT_FAILS(um_launch(fill_matrix, 1, cells + 1, 3, 5), UM_ERROR_LENGTH, ": cells", "14");
    ASSERT_FAILS(um_launch(fill_matrix, 1, cells, -1, 4), UM_ERROR_LENGTH, ": cells", "-4");
    ASSERT_FAILS(um_launch(fill_matrix, 1, cells, 1L << 32, 1L << 32), UM_ERROR_LENGTH, ": cells");
    ASSERT_FAILS(um_launch(copy_ints, 15, cells, hidden), UM_ERROR_LENGTH, ": from", "15", "14");
    ASSERT_FAILS(um_launch(copy_ints, 14, cells, mirror), UM_ERROR_LENGTH, ": from", "14", "13");
    ASSERT_FAILS(
        um_launch_with(copy_ints, ((um_shape){.grid = {.x = 2}, .block = {.x = 7}}), mirror, cells),
        UM_ERROR_LENGTH, ": to", "14");
    RUN(fill_matrix, 1, garbage(), 0, 5);
    RUN(fill_matrix, 1, cells, 3, 5);
    cr_assert_eq(cells[14], 1);
    ASSERT_OK(um_delete(cells));
    ASSERT_OK(um_delete(hidden));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(launch_checks, deep_refuses_bad_arguments_by_name) {
    assert_bad_addresses_are_refused();
    assert_bad_lengths_are_refused();
}

TidyTest(launch_checks, args_refuses_bad_arguments_by_name) {
    set_variable("UM_CHECK", "args");
    assert_bad_addresses_are_refused();
    assert_bad_lengths_are_refused();
}

TidyTest(launch_checks, deep_follows_a_struct_passed_by_value) {
    heap_use_um();
    Table table = {.n = 2, .rows = rows_of(2)};
    table.rows[1].n = 99;
    ASSERT_FAILS(um_launch(add_to_table_by_value, 2, table, 1), UM_ERROR_LENGTH, ".rows[1].v");
    ASSERT_OK(um_destruct(&table));
}

TidyTest(launch_checks, args_looks_no_further_than_the_arguments) {
    set_variable("UM_CHECK", "args");
    heap_use_um();
    Table *table = table_of(2);
    table->rows[1].n = 99;
    RUN(set_row_length, 1, table, 1, 3);
    cr_assert_eq(table->rows[1].n, 3);
    ASSERT_OK(um_delete(table));
}

TidyTest(launch_checks, off_checks_nothing_but_um_check_still_does) {
    set_variable("UM_CHECK", "off");
    uintptr_t *addresses = ASSERT_MADE(um_new_array(uintptr_t, 2));
    RUN(note_addresses, 1, NULL, garbage(), addresses);
    cr_assert_eq(addresses[1], (uintptr_t)garbage());
    ASSERT_FAILS(um_check(ints(1)), UM_ERROR_HOST_POINTER);
    ASSERT_OK(um_delete(addresses));
}

TidyTest(launch_checks, a_mirror_is_not_checked_when_launched) {
    Table *table = table_of(2);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    table->n = -1;
    RUN(set_row_length, 1, mirror, 1, -1);
    RUN(set_row_length, 1, mirror, 1, 3);
    table->n = 2;
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(launch_checks, deep_sees_what_an_earlier_kernel_did) {
    heap_use_um();
    Table *table = table_of(2);
    ASSERT_OK(um_launch(set_row_length, 1, table, 1, 4));
    ASSERT_FAILS(um_launch(add_to_table, 2, table, 1), UM_ERROR_LENGTH, "Table.rows[1].v");
    ASSERT_OK(um_delete(table));
}

TidyTest(launch_checks, a_pointer_into_a_mirror_has_only_the_room_of_its_range) {
    Lookup lookup = {4, ints(4), ints(4)};
    Lookup *mirror = ASSERT_MADE(um_mirror(&lookup));
    const Lookup on_device = um_by_value(mirror);
    int *to = ASSERT_MADE(um_new_array(int, 5));
    RUN(copy_ints, 4, to, on_device.keys);
    ASSERT_FAILS(um_launch(copy_ints, 5, to, on_device.keys), UM_ERROR_LENGTH, ": from",
                 "allocate more");
    ASSERT_FAILS(um_launch(copy_ints, 5, to, on_device.hits), UM_ERROR_LENGTH, ": from");
    lookup = (Lookup){5000, ints(5000), ints(5000)};
    ASSERT_OK(um_push(mirror));
    const int *keys = um_by_value(mirror).keys;
    RUN(copy_ints, 5, to, keys + 4995);
    ASSERT_FAILS(um_launch(copy_ints, 5, to, keys + 4996), UM_ERROR_LENGTH, ": from");
    ASSERT_OK(um_delete(to));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(launch_checks, a_copy_of_too_few_objects_is_told_to_get_a_count) {
    int values[5] = {0}, *to = ASSERT_MADE(um_new_array(int, 5));
    int *mirror = ASSERT_MADE(um_mirror(values)), *clone = ASSERT_MADE(um_clone(values));
    ASSERT_FAILS(um_launch(copy_ints, 5, to, mirror), UM_ERROR_LENGTH,
                 "give um_mirror the array's .count");
    ASSERT_FAILS(um_launch(copy_ints, 5, to, clone), UM_ERROR_LENGTH,
                 "give um_clone the array's .count");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(to));
}
