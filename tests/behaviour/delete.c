/* um_delete: what an object owns, and what is refused. */
#include "harness/graphs.h"
#include "objects.um.h"

TidyTest(delete, null_is_fine) {
    ASSERT_OK(um_delete(NULL));
    ASSERT_OK(um_delete((World *)NULL));
    cr_assert_eq(um_last_status(), UM_OK);
}

TidyTest(delete, knows_the_type_behind_a_void_pointer) {
    heap_use_um();
    void *table = table_of(5);
    ASSERT_OK(um_delete(table));
}

TidyTest(delete, takes_all_that_every_element_of_an_array_owns) {
    heap_use_um();
    ASSERT_OK(um_delete(rows_of(20)));
}

TidyTest(delete, follows_a_root_that_is_a_pointer) {
    heap_use_um();
    Row **rows = TAKE(Row *, 3);
    rows[0] = rows_of(1);
    rows[2] = rows_of(1);
    ASSERT_OK(um_delete(rows));
}

TidyTest(delete, a_second_time_says_where_it_was_made_and_deleted) {
    char made[32];
    char deleted[32];
    Row *row = um_new(Row);
    (void)snprintf(made, sizeof made, "delete.c:%d", __LINE__ - 1);
    ASSERT_OK(um_delete(row));
    (void)snprintf(deleted, sizeof deleted, "delete.c:%d", __LINE__ - 1);
    ASSERT_FAILS(um_delete(row), UM_ERROR_DANGLING, "um_delete", "Row", made, deleted);
}

TidyTest(delete, of_an_owned_block_after_its_owner_is_a_second_time) {
    World *w = ASSERT_MADE(um_new(World, .n_cells = 2));
    Cell *cells = w->cells;
    ASSERT_OK(um_delete(w));
    ASSERT_FAILS(um_delete(cells), UM_ERROR_DANGLING, "Cell");
}

TidyTest(delete, of_an_interior_pointer_frees_nothing) {
    heap_use_um();
    Row *rows = rows_of(3);
    heap_photograph();
    ASSERT_FAILS(um_delete(rows + 1), UM_ERROR_ARGUMENT, "Row");
    ASSERT_FAILS(um_delete((char *)rows + 1), UM_ERROR_ARGUMENT, "Row");
    ASSERT_LIVE(4);
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_delete(rows));
}

TidyTest(delete, of_foreign_memory_frees_nothing) {
    static Row global;
    Row local = {2, ASSERT_MADE(um_new_array(int, 2))};
    Row *allocated = TAKE(Row, 1);
    global = *allocated = local;
    ASSERT_FAILS(um_delete(&local), UM_ERROR_ARGUMENT, "um_delete");
    ASSERT_FAILS(um_delete(&global), UM_ERROR_ARGUMENT, "um_delete");
    ASSERT_FAILS(um_delete(allocated), UM_ERROR_ARGUMENT, "um_delete");
    ASSERT_FAILS(um_delete(garbage()), UM_ERROR_ARGUMENT, "um_delete");
    ASSERT_LIVE(1);
    ASSERT_OK(um_destruct(&local));
}

TidyTest(delete, never_frees_or_changes_memory_that_um_did_not_allocate) {
    World *w = ASSERT_MADE(um_new(World, .n_cells = 2, .name = "literal"));
    w->cells[1] = (Cell){3, TAKE(float, 3)};
    heap_photograph();
    ASSERT_OK(um_delete(w));
    ASSERT_AS_PHOTOGRAPHED();
}

TidyTest(delete, ends_on_a_cycle_through_foreign_memory) {
    Node *foreign = list_of(2);
    foreign->next->next = foreign;
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Node, .next = foreign))));
}

TidyTest(delete, leaves_what_views_and_host_and_device_pointers_point_at) {
    int *kept = ASSERT_MADE(um_new_array(int, 4));
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Cursor, .at = kept))));
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Sides, .host = kept, .device = kept))));
    ASSERT_OK(um_delete(kept));
}

TidyTest(delete, leaves_a_block_that_it_reaches_only_in_the_middle) {
    int *kept = ASSERT_MADE(um_new_array(int, 4));
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Row, .n = 3, .v = kept + 1))));
    ASSERT_OK(um_delete(kept));
}

TidyTest(delete, takes_a_block_of_which_no_element_is_live) {
    heap_use_um();
    ASSERT_OK(um_delete(stack_of(0, 8)));
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Row, .n = 0, .v = ints(3)))));
    ASSERT_OK(um_delete(table_of(0)));
}

TidyTest(delete, leaves_what_stale_pointers_in_spare_elements_point_at) {
    heap_use_um();
    Shelf *shelf = ASSERT_MADE(um_new(Shelf, .n = 1, .room = 2, .rows = rows_of(2)));
    int *taken_out = shelf->rows[1].v;
    ASSERT_OK(um_delete(shelf));
    ASSERT_OK(um_delete(taken_out));
}

TidyTest(delete, passes_over_inner_blocks_that_were_deleted_before) {
    heap_use_um();
    Table *table = table_of(3);
    Node *list = list_of(4);
    ASSERT_OK(um_delete(table->rows[1].v));
    ASSERT_OK(um_delete(list->next->next));
    ASSERT_OK(um_delete(table));
    ASSERT_OK(um_delete(list));
    cr_assert_eq(um_last_status(), UM_OK);
}

TidyTest(delete, needs_no_length_for_a_target_without_pointers) {
    heap_use_um();
    Table *table = table_of(2);
    table->rows[0].n = -1;
    table->rows[1].n = 1000000;
    ASSERT_OK(um_delete(table));
}

TidyTest(delete, with_a_bad_length_on_the_way_frees_nothing) {
    heap_use_um();
    Table *tables = TAKE(Table, 2);
    for (int k = 0; k < 2; k++) tables[k] = (Table){.n = 3, .rows = rows_of(3)};
    tables[1].n = 4;
    ASSERT_FAILS(um_delete(tables), UM_ERROR_LENGTH, "[1].rows", "4", "3");
    tables[1].n = -1;
    ASSERT_FAILS(um_delete(tables), UM_ERROR_LENGTH, "[1].rows", "-1");
    ASSERT_FAILS(um_destruct(&tables[1]), UM_ERROR_LENGTH, "Table.rows", "-1");
    ASSERT_LIVE(9);
    tables[1].n = 3;
    ASSERT_OK(um_check(tables));
    ASSERT_OK(um_delete(tables));
}

TidyTest(delete, takes_device_memory_that_an_object_owns) {
    int *v = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 5));
    Row *row = ASSERT_MADE(um_new(Row, .n = 5, .v = v));
    ASSERT_OK(um_check(row));
    ASSERT_OK(um_delete(row));
}

TidyTest(delete, destruct_leaves_the_block_that_the_object_lies_in) {
    heap_use_um();
    Row *rows = rows_of(2);
    ASSERT_OK(um_destruct(&rows[0]));
    ASSERT_LIVE(2);
    ASSERT_OK(um_construct(&rows[0]));
    ASSERT_OK(um_delete(rows));
}

TidyTest(delete, destruct_leaves_its_own_block_even_on_a_cycle) {
    heap_use_um();
    Node *ring = list_of(3);
    ring->next->next->next = ring;
    ASSERT_OK(um_destruct(ring));
    ASSERT_OK(um_construct(ring));
    ASSERT_LIVE(1);
    ASSERT_OK(um_delete(ring));
}

TidyTest(delete, takes_a_mirror_that_an_object_owns) {
    Node *list = list_of(1);
    Node *mirror = ASSERT_MADE(um_mirror(list));
    list->next = list_of(500);
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Node, .next = mirror))));
}

TidyTest(delete, passes_over_a_pointer_to_nothing) {
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Node, .next = garbage()))));
}
