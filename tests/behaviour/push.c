/* um_mirror, um_push and um_by_value. */
#include <string.h>

#include "harness/graphs.h"
#include "lengths.um.h"
#include "links.um.h"

TidyTest(push, a_mirror_is_one_live_block_at_another_address) {
    Table *table = table_of(30);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    cr_assert_neq(mirror, table);
    ASSERT_LIVE(1);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, two_mirrors_of_one_graph_are_independent) {
    Table *table = table_of(3);
    Table *first = ASSERT_MADE(um_mirror(table));
    Table *second = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, first, 1);
    ASSERT_SAME(Table, second, table);
    ASSERT_OK(um_pull(first));
    ASSERT_OK(um_delete(first));
    ASSERT_OK(um_push(second));
    ASSERT_SAME(Table, second, table);
    ASSERT_OK(um_delete(second));
}

TidyTest(push, deleting_a_mirror_leaves_the_host_graph_and_needs_none) {
    heap_use_um();
    Table *table = table_of(3);
    Table *first = ASSERT_MADE(um_mirror(table));
    Table *second = ASSERT_MADE(um_mirror(table));
    const uint64_t hash = ON_HOST(Table, table, 0);
    ASSERT_OK(um_delete(first));
    ASSERT_LIVE(6);
    ASSERT_OK(um_delete(table));
    cr_assert_eq(ON_DEVICE(Table, second, 0), hash);
    ASSERT_OK(um_delete(second));
}

TidyTest(push, overwrites_a_kernels_data_and_links) {
    Node *list = list_of(6);
    Node *mirror = ASSERT_MADE(um_mirror(list));
    ON_DEVICE(Node, mirror, 9);
    RUN(reverse_after_head, 1, mirror);
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Node, mirror, list);
    ASSERT_OK(um_delete(mirror));
}

static void push_and_compare(Table *mirror, Table *table) {
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Table, mirror, table);
    const uint64_t hash = ON_DEVICE(Table, mirror, 1);
    ASSERT_OK(um_pull(mirror));
    cr_assert_neq(ON_HOST(Table, table, 0), hash);
    ASSERT_SAME(Table, mirror, table);
}

TidyTest(push, notices_each_kind_of_changed_pointer_and_length) {
    Table *table = table_of(8);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    Row *rows = table->rows;
    const Row changes[] = {{rows[5].n - 1, rows[5].v},
                           rows[5],
                           row_of(rows[5].n),
                           row_of(500),
                           {3, NULL},
                           {0, garbage()},
                           rows[6],
                           {2, rows[4].v + 1},
                           row_of(1)};
    for (size_t k = 0; k < sizeof changes / sizeof *changes; k++) {
        rows[5] = changes[k];
        push_and_compare(mirror, table);
    }
    table->n = 3;
    push_and_compare(mirror, table);
    table->rows = rows_of(3);
    push_and_compare(mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, keeps_the_mirrors_address_valid_as_the_graph_grows_and_shrinks) {
    Table *table = table_of(0);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    static const int sizes[] = {1, 40, 3000, 2, 9000, 0, 100};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        *table = (Table){.n = sizes[k], .rows = rows_of(sizes[k])};
        push_and_compare(mirror, table);
        ASSERT_LIVE(1);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, keeps_links_back_to_the_root_as_the_graph_grows) {
    Tree *tree = tree_of(1);
    Tree *mirror = ASSERT_MADE(um_mirror(tree));
    tree->left = tree_of(12);
    tree->left->parent = tree;
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Tree, mirror, tree);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, reads_no_block_that_has_left_the_graph) {
    heap_use_um();
    Node *list = list_of(5);
    Node *mirror = ASSERT_MADE(um_mirror(list));
    ASSERT_OK(um_delete(list->next->next));
    list->next->next = NULL;
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Node, mirror, list);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(list));
}

TidyTest(push, notices_strings_that_change_in_place) {
    Label label = {text_of("a longer text"), 0};
    label.text[1] = '\0';
    Label *mirror = ASSERT_MADE(um_mirror(&label));
    static const char *const texts[] = {"a longer text", "short", ""};
    for (int k = 0; k < 3; k++) {
        memcpy(label.text, texts[k], strlen(texts[k]) + 1);
        ASSERT_OK(um_push(mirror));
        ASSERT_SAME(Label, mirror, &label);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, notices_a_moved_sentinel) {
    static Feature row[] = {{0, 1}, {-1, 2}, {5, 3}, {-1, 4}};
    Samples samples = {1, TAKE(Feature *, 1)};
    samples.rows[0] = row;
    Samples *mirror = ASSERT_MADE(um_mirror(&samples));
    row[1].index = 1;
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Samples, mirror, &samples);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, notices_a_length_that_lies_in_plain_data) {
    Compressed matrix = {.i = ints(9), .x = ints(1), .p = ints(2), .last = rows_of(1), .n = 1};
    matrix.p[1] = matrix.last->v[0] = 1;
    Compressed *mirror = ASSERT_MADE(um_mirror(&matrix));
    matrix.p[1] = 9;
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Compressed, mirror, &matrix);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, notices_another_arm_of_a_union) {
    Variant variant = {HOLDS_NUMBER, .number = 5};
    Variant *mirror = ASSERT_MADE(um_mirror(&variant));
    const Variant arms[] = {{HOLDS_ROW, .row = row_of(4)},
                            {HOLDS_TEXT, .text = "text"},
                            {HOLDS_NUMBER, .number = (long)(uintptr_t)&variant}};
    for (int k = 0; k < 3; k++) {
        variant = arms[k];
        ASSERT_OK(um_push(mirror));
        ASSERT_SAME(Variant, mirror, &variant);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, notices_a_moved_view) {
    Cursor cursor = {row_of(6), NULL};
    Cursor *mirror = ASSERT_MADE(um_mirror(&cursor));
    for (int k = 0; k <= 6; k += 3) {
        cursor.at = cursor.row.v + k;
        ASSERT_OK(um_push(mirror));
        ASSERT_SAME(Cursor, mirror, &cursor);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, notices_lengths_within_a_capacity_and_zeroes_the_spare_room) {
    Stack *stack = stack_of(2, 10);
    Stack *mirror = ASSERT_MADE(um_mirror(stack));
    stack->n = 9;
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Stack, mirror, stack);
    stack->n = 1;
    ASSERT_OK(um_push(mirror));
    RUN(set_stack, 1, mirror, 10, 10);
    ASSERT_OK(um_pull(mirror));
    for (int k = 1; k < 10; k++) cr_assert_eq(stack->v[k], 0);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, that_would_move_the_root_fails_and_keeps_the_mirror) {
    Packet *packet = (Packet *)ints(200001);
    packet->n = 3;
    Packet *mirror = ASSERT_MADE(um_mirror(packet));
    const uint64_t hash = ON_HOST(Packet, packet, 0);
    packet->n = 200000;
    ASSERT_FAILS(um_push(mirror), UM_ERROR_STALE, "root");
    cr_assert_eq(ON_DEVICE(Packet, mirror, 0), hash);
    packet->n = 2;
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Packet, mirror, packet);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, grows_a_graph_whose_nodes_touch_the_root) {
    Node *pool = TAKE(Node, 4000);
    pool[0].next = &pool[1];
    Node *mirror = ASSERT_MADE(um_mirror(pool));
    pool[1].next = list_of(3000);
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Node, mirror, pool);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, grows_a_list_of_um_objects_that_happen_to_lie_next_to_the_root) {
    heap_use_um();
    Node *list = list_of(2);
    Node *mirror = ASSERT_MADE(um_mirror(list));
    list->next->next = list_of(3000);
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Node, mirror, list);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(list));
}

TidyTest(push, that_fails_leaves_the_device_side_as_it_was) {
    Table *table = table_of(40);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const uint64_t hash = ON_HOST(Table, table, 1);
    const int n = table->rows[39].n;
    table->rows[39].n = -1;
    ASSERT_FAILS(um_push(mirror), UM_ERROR_LENGTH, "Table.rows[39].v");
    cr_assert_eq(ON_DEVICE(Table, mirror, 0), hash);
    table->rows[39].n = n;
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(ON_HOST(Table, table, 0), hash);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, carries_device_pointers_and_checks_them) {
    int *counter = ASSERT_MADE(um_new_in(UM_SPACE_DEVICE, int));
    Sides sides = {.device = counter};
    Sides *mirror = ASSERT_MADE(um_mirror(&sides));
    RUN(use_sides, 1, mirror);
    ASSERT_OK(um_push(mirror));
    RUN(use_sides, 1, mirror);
    cr_assert_eq(um_by_value(mirror).data, 2);
    ASSERT_OK(um_delete(counter));
    ASSERT_FAILS(um_push(mirror), UM_ERROR_DANGLING, "Sides.device");
    sides.device = ints(1);
    ASSERT_FAILS(um_push(mirror), UM_ERROR_HOST_POINTER, "Sides.device");
    ASSERT_REFUSED(um_mirror(&sides), UM_ERROR_HOST_POINTER, "Sides.device");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, by_value_gives_the_root_as_the_device_has_it) {
    Table *table = table_of(3);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, mirror, 6);
    ON_HOST(Table, table, 6);
    const Table value = um_by_value(mirror);
    cr_assert(value.n == 3 && value.step == 6 && value.rows != table->rows);
    ASSERT_SAME(Row, &value.rows[2], &table->rows[2]);
    ASSERT_OK(um_delete(mirror));
}

static void assert_no_mirror(Table *address, um_status status) {
    ASSERT_FAILS(um_push(address), status, "um_push");
    ASSERT_FAILS(um_pull(address), status, "um_pull");
    ASSERT_REFUSED(um_by_value(address).n, status, "um_by_value");
}

TidyTest(push, only_a_live_mirrors_root_will_do) {
    Table *table = table_of(2);
    Table *clone = ASSERT_MADE(um_clone(table));
    Table *mirror = ASSERT_MADE(um_mirror(table));
    Row *part = um_by_value(mirror).rows;
    assert_no_mirror(NULL, UM_ERROR_ARGUMENT);
    assert_no_mirror(table, UM_ERROR_ARGUMENT);
    assert_no_mirror(clone, UM_ERROR_ARGUMENT);
    ASSERT_FAILS(um_push(part), UM_ERROR_ARGUMENT, "mirror");
    ASSERT_FAILS(um_delete(part), UM_ERROR_ARGUMENT, "mirror");
    ASSERT_OK(um_delete(mirror));
    assert_no_mirror(mirror, UM_ERROR_DANGLING);
    ASSERT_FAILS(um_delete(mirror), UM_ERROR_DANGLING);
    ASSERT_FAILS(um_check(part), UM_ERROR_DANGLING);
    ASSERT_OK(um_delete(clone));
}

TidyTest(push, null_and_a_mirror_cannot_be_mirrored) {
    Table *mirror = ASSERT_MADE(um_mirror(table_of(1)));
    ASSERT_REFUSED(um_mirror((Table *)NULL), UM_ERROR_ARGUMENT, "NULL");
    ASSERT_REFUSED(um_mirror(mirror), UM_ERROR_ARGUMENT, "mirror");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, by_value_needs_a_root_of_that_type) {
    Row *rows = rows_of(1);
    Row *mirror = ASSERT_MADE(um_mirror(rows));
    Row *empty = ASSERT_MADE(um_mirror(rows, .count = 0));
    ASSERT_REFUSED(um_by_value((Tree *)mirror).key, UM_ERROR_ARGUMENT, "Row");
    ASSERT_REFUSED(um_by_value(empty).n, UM_ERROR_LENGTH, "um_by_value");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(empty));
}

/* The copy of `count` ints that lie `skew` bytes past a multiple of 512 on the host. */
static void assert_copies_aligned(int count, size_t skew, size_t in_clone, size_t in_mirror) {
    Row row = {count, (int *)((char *)TAKE(Line, 20) + skew)};
    Row *clone = ASSERT_MADE(um_clone(&row));
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    cr_assert(is_aligned(clone->v, in_clone), "a clone of %d ints", count);
    cr_assert(is_aligned(um_by_value(mirror).v, in_mirror), "a mirror of %d ints", count);
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(push, copies_of_arrays_keep_as_much_alignment_as_their_size_earns) {
    assert_copies_aligned(1024, 0, 256, 256);
    assert_copies_aligned(1025, 0, 256, 256);
    assert_copies_aligned(1024, 32, 32, 32);
    assert_copies_aligned(32, 0, 64, 64);
    assert_copies_aligned(8, 0, 16, 16);
    assert_copies_aligned(17, 0, 64, 16);
    assert_copies_aligned(3, 0, 16, 16);
}
