/* A pull that cannot be right fails before it writes anything. */
#include "harness/pulls.h"
#include "links.um.h"

TidyTest(pull, of_a_bad_length_writes_nothing_and_can_be_tried_again) {
    Table *table = table_of(5);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, mirror, 1);
    RUN(set_row_length, 1, mirror, 4, 7);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "um_pull", "Table.rows[4].v", "7", "6");
    RUN(set_row_length, 1, mirror, 4, -1);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Table.rows[4].v", "-1");
    RUN(set_row_length, 1, mirror, 4, 6);
    ASSERT_OK(um_pull(mirror));
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, refuses_a_row_that_grew_into_its_neighbour) {
    int *v = ints(8);
    Table table = {.n = 2, .rows = (Row[]){{4, v}, {4, v + 4}}};
    Table *mirror = ASSERT_MADE(um_mirror(&table));
    RUN(set_row_length, 1, mirror, 0, 5);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Table.rows[0].v");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, refuses_a_length_or_capacity_beyond_the_hosts_room) {
    Stack *mirror = ASSERT_MADE(um_mirror(stack_of(2, 10)));
    static const long cases[][2] = {{11, 10}, {11, 11}, {2, 11}, {1L << 62, 1L << 62}};
    for (int k = 0; k < 4; k++) {
        RUN(set_stack, 1, mirror, cases[k][0], cases[k][1]);
        ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Stack.v");
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, refuses_a_pointer_out_of_the_graph) {
    Table *mirror = ASSERT_MADE(um_mirror(table_of(3)));
    int *object = ASSERT_MADE(um_new_array(int, 9));
    int *other_mirror = ASSERT_MADE(um_mirror(object));
    ON_DEVICE(Table, mirror, 1);
    RUN(set_row_data, 1, mirror, 2, object);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_DANGLING, "Table.rows[2].v");
    RUN(set_row_data, 1, mirror, 2, other_mirror);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_DANGLING, "Table.rows[2].v");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(other_mirror));
    ASSERT_OK(um_delete(object));
}

TidyTest(pull, refuses_a_reshaped_host_graph_until_it_is_pushed_or_put_back) {
    Table *table = table_of(5);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const Row row = table->rows[3];
    const Row changes[] = {row_of(row.n), {row.n - 1, row.v}, {row.n, NULL}, {0, row.v}};
    ON_DEVICE(Table, mirror, 1);
    for (int k = 0; k < 4; k++) {
        table->rows[3] = changes[k];
        ASSERT_PULL_FAILS(mirror, UM_ERROR_STALE, "Table.rows[3].v", "push");
    }
    table->rows[3] = row;
    ASSERT_OK(um_pull(mirror));
    table->n = 2;
    ASSERT_PULL_FAILS(mirror, UM_ERROR_STALE, "Table.rows");
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, refuses_a_host_graph_that_gained_a_node_or_changed_an_arm) {
    Node *list = list_of(2);
    Variant *variant = TAKE(Variant, 1);
    Node *list_mirror = ASSERT_MADE(um_mirror(list));
    Variant *variant_mirror = ASSERT_MADE(um_mirror(variant));
    list->next->next = list_of(1);
    *variant = (Variant){HOLDS_ROW, .row = row_of(2)};
    ASSERT_PULL_FAILS(list_mirror, UM_ERROR_STALE, "Node.next");
    ASSERT_PULL_FAILS(variant_mirror, UM_ERROR_STALE, "Variant");
    ASSERT_OK(um_delete(list_mirror));
    ASSERT_OK(um_delete(variant_mirror));
}

TidyTest(pull, writes_into_no_deleted_block) {
    heap_use_um();
    Table *table = table_of(3);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, mirror, 1);
    ASSERT_OK(um_delete(table->rows[2].v));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "Table.rows[2].v");
    cr_assert_eq(table->step, 0);
    ASSERT_OK(um_delete(table));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "Table");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, refuses_a_view_that_has_left_the_range_that_it_names) {
    Neighbours *neighbours = TAKE(Neighbours, 1);
    *neighbours = (Neighbours){row_of(3), row_of(3), NULL, NULL};
    Neighbours *mirror = ASSERT_MADE(um_mirror(neighbours));
    RUN(cross_neighbours, 1, mirror);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_DANGLING, "Neighbours.end");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, refuses_such_a_view_however_far_apart_the_ranges_lie) {
    int *v = ints(80);
    for (int distance = 4; distance < 70; distance++) {
        Neighbours neighbours = {{3, v}, {3, v + distance}, NULL, NULL};
        Neighbours *mirror = ASSERT_MADE(um_mirror(&neighbours));
        RUN(cross_neighbours, 1, mirror);
        ASSERT_PULL_FAILS(mirror, UM_ERROR_DANGLING, "Neighbours.end");
        ASSERT_OK(um_delete(mirror));
        neighbours.end = neighbours.second.v + 1;
        ASSERT_REFUSED(um_mirror(&neighbours), UM_ERROR_DANGLING, "Neighbours.end");
    }
}

TidyTest(pull, refuses_a_length_for_a_pointer_that_was_empty) {
    Table *table = table_of(2);
    table->rows[0] = (Row){0, garbage()};
    Table *mirror = ASSERT_MADE(um_mirror(table));
    RUN(set_row_length, 1, mirror, 0, 1);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Table.rows[0].v");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, names_the_link_that_the_host_has_lost_or_gained) {
    Tree *tree = tree_of(2);
    tree->left->parent = tree->right->parent = NULL;
    Tree *mirror = ASSERT_MADE(um_mirror(tree));
    const Tree whole = *tree;
    tree->right = NULL;
    ASSERT_PULL_FAILS(mirror, UM_ERROR_STALE, "Tree.right");
    *tree = (Tree){.right = whole.left};
    ASSERT_PULL_FAILS(mirror, UM_ERROR_STALE, "Tree.left");
    tree->right->right = tree_of(1);
    ASSERT_OK(um_push(mirror));
    tree->parent = tree;
    ASSERT_PULL_FAILS(mirror, UM_ERROR_STALE, "Tree.parent");
    *tree = (Tree){.left = whole.right, .right = whole.left};
    ASSERT_PULL_FAILS(mirror, UM_ERROR_STALE, "Tree.left");
    ASSERT_OK(um_delete(mirror));
}
