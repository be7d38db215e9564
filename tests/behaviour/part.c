/* .part: pushing and pulling one range of a graph, and what it leads to. */
#include "harness/graphs.h"

TidyTest(part, push_sends_one_range_and_keeps_the_devices_other_data) {
    Table *table = table_of(4);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, mirror, 1);
    ON_HOST(Table, table, 100);
    ASSERT_OK(um_push(mirror, .part = table->rows[2].v));
    ON_HOST(Table, table, -99);
    ON_HOST(Row, &table->rows[2], 99);
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, pull_fetches_one_range_and_keeps_the_hosts_other_data) {
    Table *table = table_of(4);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, mirror, 5);
    heap_photograph();
    ON_HOST(Row, &table->rows[1], 5);
    heap_swap_with_photo();
    ASSERT_OK(um_pull(mirror, .part = table->rows[1].v));
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, leaves_out_ranges_that_only_touch_it) {
    int *v = TAKE(int, 6);
    Table table = {.n = 3, .rows = (Row[]){{2, v}, {2, v + 2}, {2, v + 4}}};
    Table *mirror = ASSERT_MADE(um_mirror(&table));
    ON_DEVICE(Table, mirror, 5);
    ASSERT_OK(um_pull(mirror, .part = v + 2));
    cr_assert_arr_eq(v, ((int[]){0, 0, 5, 5, 0, 0}), 6 * sizeof *v);
    ASSERT_OK(um_push(mirror, .part = v + 4));
    ASSERT_OK(um_pull(mirror));
    cr_assert_arr_eq(v, ((int[]){5, 5, 5, 5, 0, 0}), 6 * sizeof *v);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, takes_in_all_that_the_range_leads_to) {
    Table *table = table_of(4);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, mirror, 5);
    ASSERT_OK(um_pull(mirror, .part = table->rows));
    cr_assert_eq(table->step, 0);
    ON_HOST(Table, table, 2);
    ASSERT_OK(um_push(mirror, .part = table->rows));
    table->step = 5;
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, follows_no_view_back_up) {
    Tree *tree = tree_of(3);
    Tree *mirror = ASSERT_MADE(um_mirror(tree));
    const int keys[] = {tree->key, tree->left->key, tree->right->left->key};
    ON_DEVICE(Tree, mirror, 50);
    ASSERT_OK(um_pull(mirror, .part = tree->right));
    cr_assert(tree->key == keys[0] && tree->left->key == keys[1]);
    cr_assert(tree->right->left->key == keys[2] + 50 && tree->right->parent == tree);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, may_be_the_root_or_lie_on_a_cycle) {
    Node *ring = list_of(3);
    ring->next->next->next = ring;
    Node *mirror = ASSERT_MADE(um_mirror(ring));
    ring->value = 70;
    ASSERT_OK(um_push(mirror, .part = ring->next));
    cr_assert_eq(um_by_value(mirror).value, 70);
    ring->next->value = 0;
    ASSERT_OK(um_pull(mirror, .part = ring));
    cr_assert_eq(ring->next->value, 1);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, may_point_into_the_middle_of_its_range) {
    Row row = {4, TAKE(int, 4)};
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    ON_DEVICE(Row, mirror, 5);
    ASSERT_OK(um_pull(mirror, .part = row.v + 3));
    cr_assert(row.v[0] == 5 && row.v[3] == 5);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, pull_translates_links_that_changed_inside_it) {
    Table *table = table_of(4);
    const Row first = table->rows[0];
    Table *mirror = ASSERT_MADE(um_mirror(table));
    RUN(swap_row_pairs, 2, mirror);
    ASSERT_OK(um_pull(mirror, .part = table->rows));
    cr_assert_eq(table->rows[1].v, first.v);
    ASSERT_OK(um_pull(mirror));
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, is_stale_if_the_host_graph_was_reshaped_elsewhere) {
    Table *table = table_of(4);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const uint64_t hash = ON_HOST(Table, table, 1);
    table->rows[1] = row_of(90);
    ASSERT_FAILS(um_push(mirror, .part = table->rows[0].v), UM_ERROR_STALE, "Table.rows[1].v");
    ASSERT_FAILS(um_pull(mirror, .part = table->rows), UM_ERROR_STALE, "Table.rows[1].v");
    cr_assert_eq(ON_DEVICE(Table, mirror, 0), hash);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, push_follows_a_new_shape_inside_it_and_keeps_the_devices_other_data) {
    Table *table = table_of(4);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, mirror, 1);
    for (int n = 9; n < 100000; n *= 20) {
        table->rows[1] = row_of(n);
        table->rows[2].n--;
        ASSERT_OK(um_push(mirror, .part = table->rows));
    }
    table->step = 1;
    ASSERT_SAME(Table, mirror, table);
    ON_DEVICE(Table, mirror, 1);
    ASSERT_OK(um_pull(mirror));
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, push_of_a_new_shape_keeps_the_links_that_a_kernel_changed_elsewhere) {
    Tree *tree = tree_of(4);
    Tree *mirror = ASSERT_MADE(um_mirror(tree));
    RUN(flip_tree, 1, um_by_value(mirror).left);
    Tree *leaf = tree->right->right->right;
    leaf->left = tree_of(9);
    leaf->left->parent = leaf;
    ASSERT_OK(um_push(mirror, .part = tree->right));
    Tree *expected = ASSERT_MADE(um_clone(tree));
    flip_tree(0, expected->left);
    ASSERT_SAME(Tree, mirror, expected);
    ASSERT_OK(um_pull(mirror));
    ASSERT_SAME(Tree, expected, tree);
    ASSERT_OK(um_delete(expected));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, that_has_left_the_host_graph_is_not_written) {
    Table *table = table_of(2);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    int *replaced = table->rows[1].v;
    table->rows[1] = row_of(3);
    ON_DEVICE(Table, mirror, 1);
    heap_photograph();
    ASSERT_FAILS(um_pull(mirror, .part = replaced), UM_ERROR_STALE, "Table.rows[1].v");
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, must_be_a_host_pointer_of_the_graph) {
    Table *table = table_of(2);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const void *const others[] = {NULL, garbage(), mirror, um_by_value(mirror).rows};
    for (int k = 0; k < 4; k++) {
        ASSERT_FAILS(um_push(mirror, .part = others[k]), UM_ERROR_ARGUMENT, ".part");
        ASSERT_FAILS(um_pull(mirror, .part = others[k]), UM_ERROR_ARGUMENT, ".part");
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, in_several_ranges_is_the_smallest_of_them) {
    int *v = TAKE(int, 6);
    Table table = {.n = 3, .rows = (Row[]){{5, v + 1}, {2, v + 2}, {6, v}}};
    Table *mirror = ASSERT_MADE(um_mirror(&table));
    RUN(add_to_table, 1, mirror, 5);
    ASSERT_OK(um_pull(mirror, .part = v + 3));
    cr_assert_arr_eq(v, ((int[]){0, 0, 5, 5, 0, 0}), 6 * sizeof *v);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, push_of_new_shapes_goes_on_through_any_order_of_growth_and_loss) {
    enum { BRANCHES = 4 };
    Table *tables = TAKE(Table, BRANCHES);
    for (int k = 0; k < BRANCHES; k++) tables[k] = (Table){.n = 2, .rows = rows_of(2)};
    Table *mirror = ASSERT_MADE(um_mirror(tables, .count = BRANCHES));
    for (int round = 0; round < 24; round++) {
        Row *rows = tables[round * 7 / 3 % BRANCHES].rows;
        rows[round % 2] = round % 5 == 4 ? (Row){0} : row_of(round % 3 ? 50 : 90000);
        ASSERT_OK(um_push(mirror, .part = rows));
    }
    heap_photograph();
    for (int k = 0; k < BRANCHES; k++) ON_HOST(Table, &tables[k], 1);
    ASSERT_OK(um_pull(mirror));
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part, push_is_stale_if_a_link_elsewhere_has_come_gone_or_changed) {
    Table *table = table_of(3);
    table->rows[2].v = NULL;
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const Row row = table->rows[1];
    const Row changes[] = {{row.n, NULL}, {row.n - 1, row.v}, table->rows[0]};
    for (int k = 0; k < 3; k++) {
        table->rows[1] = changes[k];
        ASSERT_FAILS(um_push(mirror, .part = table->rows[0].v), UM_ERROR_STALE, "Table.rows[1].v");
    }
    table->rows[1] = row;
    table->rows[2] = row;
    ASSERT_FAILS(um_push(mirror, .part = row.v), UM_ERROR_STALE, "Table.rows[2].v");
    ASSERT_OK(um_delete(mirror));
}
