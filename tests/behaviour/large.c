/* Graphs large enough for several threads and stages. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "harness/graphs.h"
#include "lengths.um.h"

enum { MANY_ROWS = 40000, LONG_ROW = (5 << 20) + 3 };

/* Sends the table there and back, with edits on both sides. */
static void round_trip(Table *table, Table *mirror) {
    ON_HOST(Table, table, 1);
    ASSERT_OK(um_push(mirror));
    RUN(add_to_table, table->n, mirror, 7);
    for (int k = 0; k < table->n; k++) add_to_table((size_t)k, table, 7);
    heap_photograph();
    ON_HOST(Table, table, 100);
    ASSERT_OK(um_pull(mirror));
    ASSERT_AS_PHOTOGRAPHED();
}

static Table *jagged_table(void) {
    Table *table = TAKE(Table, 1);
    *table = (Table){.n = MANY_ROWS, .rows = TAKE(Row, MANY_ROWS)};
    for (int k = 0; k < MANY_ROWS; k++) table->rows[k] = row_of(1 + k * 37 % 128);
    return table;
}

TidyTest(large, many_rows_go_there_and_back_before_and_after_a_change_of_shape) {
    Table *table = jagged_table();
    Table *mirror = ASSERT_MADE(um_mirror(table));
    round_trip(table, mirror);
    table->rows[MANY_ROWS - 2] = row_of(5000);
    table->rows[MANY_ROWS / 2].n = 0;
    round_trip(table, mirror);
    ASSERT_OK(um_delete(mirror));
}

/* Ints of the block that are in no row are changed on the host, where a pull must leave them. */
static void round_trip_around(Table *table, Table *mirror, int *unnamed) {
    ASSERT_OK(um_push(mirror));
    ++*unnamed;
    heap_photograph();
    ON_HOST(Table, table, 100);
    ASSERT_OK(um_pull(mirror));
    ASSERT_AS_PHOTOGRAPHED();
    round_trip(table, mirror);
}

TidyTest(large, rows_of_one_block_go_there_and_back_as_they_shrink_leave_and_return) {
    enum { ROWS = 7000, WIDTH = 41 };
    int *block = ints(ROWS * WIDTH);
    Table *table = TAKE(Table, 1);
    *table = (Table){.n = ROWS, .rows = TAKE(Row, ROWS)};
    for (long k = 0; k < ROWS; k++) table->rows[k] = (Row){WIDTH, block + k * WIDTH};
    Table *mirror = ASSERT_MADE(um_mirror(table));
    round_trip(table, mirror);
    Row *shrunk = &table->rows[ROWS / 4], *moved = &table->rows[ROWS * 3 / 4];
    const Row before = *moved;
    shrunk->n--;
    round_trip_around(table, mirror, &shrunk->v[WIDTH - 1]);
    *moved = row_of(WIDTH);
    round_trip_around(table, mirror, before.v);
    *moved = before;
    shrunk->n++;
    round_trip(table, mirror);

    RUN(add_to_table, ROWS, mirror, 3);
    heap_photograph();
    ON_HOST(Row, &table->rows[ROWS / 2], 3);
    heap_swap_with_photo();
    ASSERT_OK(um_pull_part(mirror, &table->rows[ROWS / 2], 1));
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_delete(mirror));
}

/* The first row is long, so that when it goes, um looks for gaps to put its successor in. */
TidyTest(large, rows_a_little_apart_keep_what_lies_between_them_on_either_side) {
    enum { ROWS = 900, WIDTH = 505, PITCH = 512 };
    int *block = ints(ROWS * PITCH);
    Table *table = TAKE(Table, 1);
    *table = (Table){.n = ROWS, .rows = TAKE(Row, ROWS)};
    for (long k = 0; k < ROWS; k++) table->rows[k] = (Row){WIDTH, block + k * PITCH};
    table->rows[0] = row_of(ROWS * PITCH / 2);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    round_trip_around(table, mirror, &block[ROWS / 2 * PITCH + WIDTH]);
    for (long k = 0; k < 60; k++) table->rows[k] = row_of(1);
    round_trip(table, mirror);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(large, a_long_block_keeps_its_links_and_its_constants_apart_from_its_data) {
    enum { HALF = 150000 };
    int *block = ints(2 * HALF);
    Lookup *halves = TAKE(Lookup, 1);
    *halves = (Lookup){.n = HALF, .keys = block, .hits = block + HALF};
    Lookup *mirror = ASSERT_MADE(um_mirror(halves));
    Row *half = ASSERT_MADE(um_new(Row, .n = HALF));
    const int first = block[0];
    for (long at = 0; at <= HALF; at += HALF) {
        half->v = um_device_address(mirror, block + at);
        RUN(add_to_row, HALF, half, 5);
    }
    ASSERT_OK(um_pull(mirror));
    for (int k = 0; k < 2 * HALF; k++)
        if (block[k] != first + k + (k < HALF ? 0 : 5)) cr_assert_fail("element %d is wrong", k);
    half->v = NULL;
    ASSERT_OK(um_delete(half));
    ASSERT_OK(um_delete(mirror));

    Row *inside = (Row *)(void *)(block + HALF);
    *inside = (Row){2 * HALF, block};
    Row *clone = ASSERT_MADE(um_clone(inside));
    cr_assert(clone->v + HALF == (int *)clone && clone->v[0] == first);
    ASSERT_OK(um_delete(clone));
}

TidyTest(large, many_relinked_rows_come_back) {
    Table *table = jagged_table();
    Table *mirror = ASSERT_MADE(um_mirror(table));
    RUN(swap_row_pairs, MANY_ROWS / 2, mirror);
    heap_photograph();
    for (size_t k = 0; k < MANY_ROWS / 2; k++) swap_row_pairs(k, table);
    heap_swap_with_photo();
    ASSERT_OK(um_pull(mirror));
    ASSERT_AS_PHOTOGRAPHED();
    round_trip(table, mirror);

    /* So do those that the kernel has unlinked. */
    RUN(swap_row_pairs, MANY_ROWS / 2, mirror);
    RUN(copy_ints, 1, um_device_address(mirror, &table->n),
        um_device_address(mirror, &table->rows[0].n));
    heap_photograph();
    for (size_t k = 0; k < MANY_ROWS / 2; k++) swap_row_pairs(k, table);
    table->n = table->rows[0].n;
    heap_swap_with_photo();
    ASSERT_OK(um_pull(mirror));
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_delete(mirror));
}

TidyTest(large, a_fault_in_the_last_row_stops_a_push_or_pull_before_it_writes) {
    Table *table = jagged_table();
    Row *last = &table->rows[MANY_ROWS - 1];
    const int n = last->n;
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const uint64_t pushed = ON_HOST(Table, table, 1);
    last->n = -1;
    heap_photograph();
    ASSERT_FAILS(um_push(mirror), UM_ERROR_LENGTH, "Table.rows[39999].v");
    last->n = 0;
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE, "Table.rows[39999].v");
    last->n = n;
    RUN(set_row_length, 1, mirror, MANY_ROWS - 1, n + 1);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_LENGTH, "Table.rows[39999].v");
    last->n = -1;
    ASSERT_AS_PHOTOGRAPHED();
    last->n = n;
    RUN(set_row_length, 1, mirror, MANY_ROWS - 1, n);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(ON_HOST(Table, table, 0), pushed);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(large, a_push_reads_no_array_that_has_been_replaced_and_unmapped) {
    const size_t size = MANY_ROWS * sizeof(Row);
    Table *table = jagged_table();
    Row *rows = table->rows;
    Row *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(mapped, MAP_FAILED);
    table->rows = memcpy(mapped, rows, size);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    cr_assert_eq(munmap(mapped, size), 0);
    table->rows = rows;
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE, "Table.rows");
    round_trip(table, mirror);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(large, parts_of_a_large_graph_go_there_and_back_alone) {
    Table *table = jagged_table();
    Row *row = &table->rows[MANY_ROWS / 2 + 1];
    Table *mirror = ASSERT_MADE(um_mirror(table));
    RUN(add_to_table, MANY_ROWS, mirror, 3);
    heap_photograph();
    ON_HOST(Row, row, 3);
    heap_swap_with_photo();
    ASSERT_OK(um_pull(mirror, .part = row->v));
    ASSERT_AS_PHOTOGRAPHED();
    ON_HOST(Row, row, -3);
    ASSERT_OK(um_push(mirror, .part = row->v));
    RUN(swap_row_pairs, 1, mirror);
    for (size_t k = 0; k < MANY_ROWS; k++) add_to_table(k, table, &table->rows[k] == row ? 0 : 3);
    heap_photograph();
    swap_row_pairs(0, table);
    heap_swap_with_photo();
    ASSERT_OK(um_pull(mirror, .part = table->rows));
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_delete(mirror));
}

TidyTest(large, many_um_blocks_are_checked_cloned_and_deleted) {
    heap_use_um();
    Table *table = jagged_table();
    ASSERT_LIVE(MANY_ROWS + 2);
    ASSERT_OK(um_check(table));
    Table *clone = ASSERT_MADE(um_clone(table));
    ASSERT_OK(um_check(clone));
    cr_assert_eq(ON_HOST(Table, clone, 0), ON_HOST(Table, table, 0));
    ASSERT_OK(um_delete(table->rows[31000].v));
    table->rows[9000].n++;
    ASSERT_FAILS(um_check(table), UM_ERROR_LENGTH, "Table.rows[9000].v", "Table.rows[31000].v");
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(table));
}

TidyTest(large, one_long_array_at_an_odd_address_goes_there_and_back) {
    Row row = {LONG_ROW, ints(LONG_ROW + 2) + 1};
    const int before = row.v[-1];
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    Row *clone = ASSERT_MADE(um_clone(&row));
    cr_assert_eq(memcmp(clone->v, row.v, LONG_ROW * sizeof(int)), 0);
    RUN(add_to_row, LONG_ROW, mirror, 5);
    ASSERT_OK(um_pull(mirror));
    for (int k = -1; k <= LONG_ROW; k++)
        if (row.v[k] != before + 1 + k + (k >= 0 && k < LONG_ROW ? 5 : 0))
            cr_assert_fail("element %d is wrong", k);
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(mirror));
}

/* So many threads fill the stages of so long an array through their caches. */
TidyTest(large, an_array_that_outlasts_a_stage_for_each_thread_arrives_whole) {
    enum { LENGTH = 17 << 20 };
    setenv("UM_TEST", "threads", true);
    Row row = {LENGTH, malloc(LENGTH * sizeof(int))};
    for (int k = 0; k < LENGTH; k++) row.v[k] = k;
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    memset(row.v, 0, LENGTH * sizeof(int));
    ASSERT_OK(um_pull(mirror));
    for (int k = 0; k < LENGTH; k++)
        if (row.v[k] != k) cr_assert_fail("element %d is wrong", k);
    ASSERT_OK(um_delete(mirror));
    free(row.v);
}

TidyTest(large, a_long_spare_room_is_zero_and_never_written_back) {
    Stack *stack = stack_of(3, LONG_ROW);
    Stack *mirror = ASSERT_MADE(um_mirror(stack));
    const int spare = stack->v[LONG_ROW - 1];
    RUN(set_stack, 1, mirror, LONG_ROW - 1, LONG_ROW);
    ASSERT_OK(um_pull(mirror));
    cr_assert(stack->v[2] != 0 && stack->v[3] == 0 && stack->v[LONG_ROW - 1] == spare);
    cr_assert_eq(memcmp(stack->v + 3, stack->v + 4, (LONG_ROW - 5) * sizeof(int)), 0);
    ASSERT_OK(um_delete(mirror));
}

/* So long an array of such structs is cut between stages, and at no multiple of their size. */
TidyTest(large, links_all_over_one_long_array_are_relocated) {
    enum { COUNT = 400000 };
    Cursor *cursors = TAKE(Cursor, COUNT);
    int *v = ints(64);
    for (int k = 0; k < COUNT; k++) cursors[k] = (Cursor){{64 - k % 5, v + k % 5}, v + k % 65};
    Cursor *mirror = ASSERT_MADE(um_mirror(cursors, .count = COUNT));
    Cursor *clone = ASSERT_MADE(um_clone(cursors, .count = COUNT));
    for (int k = 0; k < COUNT; k++)
        if (clone[k].at != clone->row.v + k % 65) cr_assert_fail("cursor %d is wrong", k);
    RUN(move_cursor, 1, mirror + COUNT - 1, -1);
    cursors[COUNT - 1].at--;
    heap_photograph();
    cursors[COUNT - 1].at++;
    ASSERT_OK(um_pull(mirror));
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(large, a_wide_tree_with_back_pointers_goes_there_and_back) {
    Tree *tree = tree_of(17);
    Tree *clone = ASSERT_MADE(um_clone(tree));
    Tree *mirror = ASSERT_MADE(um_mirror(tree));
    ON_HOST(Tree, tree, 1);
    ASSERT_OK(um_push(mirror));
    RUN(flip_tree, 1, mirror);
    ON_DEVICE(Tree, mirror, 2);
    ASSERT_OK(um_pull(mirror));
    flip_tree(0, clone);
    ON_HOST(Tree, clone, 3);
    cr_assert_eq(ON_HOST(Tree, tree, 0), ON_HOST(Tree, clone, 0));
    ASSERT_OK(um_check(clone));
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(large, a_length_at_the_end_of_a_long_array_is_read_on_the_right_side) {
    enum { COLUMNS = 600000 };
    Compressed *matrix = TAKE(Compressed, 1);
    *matrix = (Compressed){.i = ints(9), .p = ints(COLUMNS + 1), .last = rows_of(1), .n = COLUMNS};
    matrix->p[COLUMNS] = 9;
    Compressed *mirror = ASSERT_MADE(um_mirror(matrix));
    RUN(set_filled, 1, mirror, 10);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_LENGTH, "Compressed.i");
    ASSERT_OK(um_pull(mirror, .part = matrix->i));
    RUN(set_filled, 1, mirror, 4);
    ASSERT_OK(um_pull(mirror, .part = matrix->p));
    cr_assert_eq(matrix->p[COLUMNS], 4);
    ASSERT_OK(um_delete(mirror));
}

/* A check reads the links on the host, which would otherwise drag the data's pages along. */
TidyTest(large, a_clone_keeps_much_plain_data_out_of_the_large_pages_of_its_links) {
    enum { ROWS = 9, LARGE_PAGE = 2 << 20 };
    Table *table = table_of(ROWS);
    for (int k = 0; k < ROWS; k++) table->rows[k] = row_of(1 << 18);
    size_t size = 0;
    void *image = ASSERT_MADE(um_pack(table, &size));
    Table *const copies[] = {ASSERT_MADE(um_clone(table)),
                             ASSERT_MADE(um_unpack(Table, image, size))};
    free(image);
    for (int c = 0; c < 2; c++) {
        const Table *copy = copies[c];
        const uintptr_t links = (uintptr_t)&copy->rows[ROWS - 1].v / LARGE_PAGE;
        cr_assert_leq((uintptr_t)copy / LARGE_PAGE, links);
        for (int k = 0; k < ROWS; k++) cr_assert_gt((uintptr_t)copy->rows[k].v / LARGE_PAGE, links);
        ASSERT_SAME(Table, copies[c], table);
        ASSERT_OK(um_delete(copies[c]));
    }
}
