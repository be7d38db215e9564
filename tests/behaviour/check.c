/* um_check: which pointers a GPU can use, and how the others are named. */
#include <string.h>

#include "harness/graphs.h"
#include "harness/shown.h"
#include "lengths.um.h"
#include "links.um.h"
#include "objects.um.h"

TidyTest(check, null_is_fine) {
    ASSERT_OK(um_check((World *)NULL));
}

TidyTest(check, names_the_place_the_path_the_cause_and_the_cure) {
    char place[32];
    World *w = ASSERT_MADE(um_new(World, .n_cells = 5));
    w->cells[3] = (Cell){8, TAKE(float, 8)};
    (void)snprintf(place, sizeof place, "check.c:%d:", __LINE__ + 1);
    ASSERT_FAILS(um_check(w), UM_ERROR_HOST_POINTER, place, "um_check");
    ASSERT_HOLDS(um_last_error(), "World.cells[3].mass", "host memory", "um_new_array", "UM_HOST");
    ASSERT_OK(um_delete(w));
}

TidyTest(check, refuses_the_stack_globals_and_literals) {
    static int global;
    int local = 0;
    int *const targets[] = {&global, &local};
    Row *row = ASSERT_MADE(um_new(Row, .n = 1));
    for (int k = 0; k < 2; k++) {
        row->v = targets[k];
        ASSERT_FAILS(um_check(row), UM_ERROR_HOST_POINTER, "Row.v");
    }
    Label *label = ASSERT_MADE(um_new(Label, .text = "literal"));
    ASSERT_FAILS(um_check(label), UM_ERROR_HOST_POINTER, "Label.text", "um_strdup");
    ASSERT_OK(um_delete(label));
    ASSERT_OK(um_delete(row));
}

TidyTest(check, reads_nothing_through_a_bad_pointer) {
    Node *node = ASSERT_MADE(um_new(Node, .next = garbage()));
    Label *label = ASSERT_MADE(um_new(Label, .text = garbage()));
    Compressed *matrix = ASSERT_MADE(um_new(Compressed, .p = garbage(), .i = um_new(int)));
    ASSERT_FAILS(um_check(node), UM_ERROR_HOST_POINTER, "Node.next");
    ASSERT_FAILS(um_check(label), UM_ERROR_HOST_POINTER, "Label.text");
    ASSERT_FAILS(um_check(matrix), UM_ERROR_HOST_POINTER, "Compressed.p");
    ASSERT_FAILS(um_check((Node *)garbage()), UM_ERROR_HOST_POINTER, "Node");
    node->next = NULL;
    ASSERT_OK(um_delete(node));
    ASSERT_OK(um_delete(label));
    ASSERT_OK(um_delete(matrix));
}

TidyTest(check, after_a_shallow_copy_says_where_the_target_was_made_and_deleted) {
    char made[32];
    char deleted[32];
    World *source = um_new(World, .n_cells = 2);
    (void)snprintf(made, sizeof made, "check.c:%d", __LINE__ - 1);
    World *copy = memcpy(ASSERT_MADE(um_new(World)), source, sizeof *source);
    ASSERT_OK(um_delete(source));
    (void)snprintf(deleted, sizeof deleted, "check.c:%d", __LINE__ - 1);
    ASSERT_FAILS(um_check(copy), UM_ERROR_DANGLING, "World.cells", made, deleted);
    ASSERT_OK(um_delete(copy));
}

TidyTest(check, still_knows_a_deleted_block_after_new_ones_of_its_size) {
    Row *row = ASSERT_MADE(um_new(Row, .n = 4, .v = um_new_array(int, 4)));
    ASSERT_OK(um_delete(row->v));
    int *fresh = ASSERT_MADE(um_new_array(int, 4));
    ASSERT_FAILS(um_check(row), UM_ERROR_DANGLING, "Row.v");
    row->v = fresh;
    ASSERT_OK(um_delete(row));
}

TidyTest(check, lists_every_bad_pointer_of_every_kind) {
    heap_use_um();
    Table *table = table_of(6);
    ASSERT_OK(um_delete(table->rows[1].v));
    ASSERT_OK(um_delete(table->rows[3].v));
    table->rows[1].v = (int[3]){0};
    table->rows[0].n = -2;
    ASSERT_FAILS(um_check(table), UM_ERROR_LENGTH, "rows[0].v", "rows[1].v", "rows[3].v");
    cr_assert_eq(occurrences(um_last_error(), "Table.rows["), 3);
    ASSERT_OK(um_delete(table));
}

TidyTest(check, lists_no_more_than_the_stated_number) {
    Table *table = ASSERT_MADE(um_new(Table, .n = 57, .rows = um_new_array(Row, 57)));
    for (int k = 0; k < 57; k++) table->rows[k] = row_of(1);
    ASSERT_FAILS(um_check(table), UM_ERROR_HOST_POINTER, "more");
    cr_assert_eq(occurrences(um_last_error(), "Table.rows["), UM_MAX_REPORTS);
    ASSERT_OK(um_delete(table));
}

TidyTest(check, reports_a_bad_pointer_once_however_often_it_is_reached) {
    Tree *shared = ASSERT_MADE(um_new(Tree, .left = garbage()));
    Tree *tree = ASSERT_MADE(um_new(Tree, .left = shared, .right = shared));
    ASSERT_FAILS(um_check(tree), UM_ERROR_HOST_POINTER);
    cr_assert_eq(occurrences(um_last_error(), "Tree."), 1, "%s", um_last_error());
    shared->left = NULL;
    ASSERT_OK(um_delete(tree));
}

TidyTest(check, takes_no_longer_for_sharing_at_every_level) {
    Tree *tree = NULL;
    for (int k = 0; k < 200; k++) tree = ASSERT_MADE(um_new(Tree, .left = tree, .right = tree));
    ASSERT_OK(um_check(tree));
    ASSERT_OK(um_delete(ASSERT_MADE(um_clone(tree))));
    ASSERT_OK(um_delete(ASSERT_MADE(um_mirror(tree))));
    ASSERT_OK(um_delete(tree));
}

TidyTest(check, sees_the_longer_of_two_ranges_with_one_start) {
    heap_use_um();
    Table *tables = TAKE(Table, 2);
    Row *rows = rows_of(3);
    tables[0] = (Table){.n = 1, .rows = rows};
    tables[1] = (Table){.n = 3, .rows = rows};
    rows[2].n = -1;
    ASSERT_FAILS(um_check(tables), UM_ERROR_LENGTH, "[1].rows[2].v");
    ASSERT_OK(um_delete(tables));
}

TidyTest(check, paths_go_through_arrays_unions_and_unnamed_structs) {
    Board *board = ASSERT_MADE(um_new(Board, .squares[1][2] = ints(3), .rows[1][0] = row_of(1),
                                      .unnamed.n = 1, .unnamed.v = ints(1)));
    Variant *variant = ASSERT_MADE(um_new(Variant, .holds = HOLDS_ROW, .row = row_of(1)));
    Triangle *triangle = ASSERT_MADE(um_new(Triangle, .n = 3));
    ASSERT_OK(um_delete(triangle->rows[2]));
    ASSERT_FAILS(um_check(board), UM_ERROR_HOST_POINTER, "Board.squares[1][2]",
                 "Board.rows[1][0].v", "Board.unnamed.v");
    ASSERT_FAILS(um_check(variant), UM_ERROR_HOST_POINTER, "Variant.row.v");
    ASSERT_FAILS(um_check(triangle), UM_ERROR_DANGLING, "Triangle.rows[2]");
    ASSERT_OK(um_delete(board));
    ASSERT_OK(um_delete(variant));
    ASSERT_OK(um_delete(triangle));
}

TidyTest(check, paths_name_each_step_of_a_short_chain) {
    heap_use_um();
    Tree *tree = tree_of(3);
    tree->right->left->right = garbage();
    ASSERT_FAILS(um_check(tree), UM_ERROR_HOST_POINTER, "Tree.right.left.right");
    tree->right->left->right = NULL;
    ASSERT_OK(um_delete(tree));
}

TidyTest(check, paths_of_long_and_winding_chains_stay_short) {
    Tree *bottom = ASSERT_MADE(um_new(Tree, .left = garbage()));
    Tree *tree = bottom;
    for (unsigned k = 0; k < 3000; k++) {
        Tree *above = ASSERT_MADE(um_new(Tree));
        *(__builtin_parity(k) ? &above->left : &above->right) = tree;
        tree = above;
    }
    ASSERT_FAILS(um_check(tree), UM_ERROR_HOST_POINTER, "Tree.", ".left");
    cr_assert_lt(strlen(um_last_error()), 600, "%s", um_last_error());
    bottom->left = NULL;
    ASSERT_OK(um_delete(tree));
}

TidyTest(check, holds_a_view_only_to_being_usable) {
    int *elsewhere = ASSERT_MADE(um_new_array(int, 4));
    Cursor *cursor = ASSERT_MADE(um_new(Cursor, .at = elsewhere + 4));
    ASSERT_OK(um_check(cursor));
    cursor->at = ints(1);
    ASSERT_FAILS(um_check(cursor), UM_ERROR_HOST_POINTER, "Cursor.at");
    cursor->at = elsewhere + 1;
    ASSERT_OK(um_delete(elsewhere));
    ASSERT_FAILS(um_check(cursor), UM_ERROR_DANGLING, "Cursor.at");
    ASSERT_OK(um_delete(cursor));
}

TidyTest(check, accepts_any_device_address_in_a_device_field_and_follows_none) {
    int *hidden = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 4));
    int *mirror = ASSERT_MADE(um_mirror(ints(4), .count = 4));
    Sides *sides = ASSERT_MADE(um_new(Sides, .host = garbage()));
    int *const usable[] = {NULL, hidden, hidden + 3, mirror + 1, &sides->data};
    for (int k = 0; k < 5; k++) {
        sides->device = usable[k];
        ASSERT_OK(um_check(sides));
    }
    sides->device = ints(1);
    ASSERT_FAILS(um_check(sides), UM_ERROR_HOST_POINTER, "Sides.device");
    sides->device = mirror;
    ASSERT_OK(um_delete(mirror));
    ASSERT_FAILS(um_check(sides), UM_ERROR_DANGLING, "Sides.device");
    ASSERT_OK(um_delete(hidden));
    ASSERT_OK(um_delete(sides));
}

TidyTest(check, accepts_a_mirror_and_an_object_that_points_into_one) {
    Table *mirror = ASSERT_MADE(um_mirror(table_of(3)));
    Table *table = ASSERT_MADE(um_new(Table, .n = 3, .rows = um_by_value(mirror).rows));
    ASSERT_OK(um_check(mirror));
    ASSERT_OK(um_check(table));
    table->n = 100000;
    ASSERT_FAILS(um_check(table), UM_ERROR_LENGTH, "Table.rows");
    table->n = 3;
    ASSERT_OK(um_delete(table));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(check, refuses_a_misaligned_pointer) {
    char *bytes = ASSERT_MADE(um_new_array(char, 64));
    Row *row = ASSERT_MADE(um_new(Row, .n = 2, .v = (int *)(bytes + 1)));
    ASSERT_FAILS(um_check(row), UM_ERROR_HOST_POINTER, "Row.v", "aligned");
    ASSERT_OK(um_delete(row));
    ASSERT_OK(um_delete(bytes));
}

TidyTest(check, refuses_a_pointer_into_the_slack_behind_a_block) {
    int *v = ASSERT_MADE(um_new_array(int, 25));
    Cursor *cursor = ASSERT_MADE(um_new(Cursor, .row.n = 1, .row.v = v + 26));
    ASSERT_FAILS(um_check(cursor), UM_ERROR_LENGTH, "Cursor.row.v");
    ASSERT_OK(um_delete(cursor));
    ASSERT_OK(um_delete(v));
}
