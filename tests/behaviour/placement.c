/* Where a mirror puts its ranges, and um_device_address. */
#include <stdlib.h>

#include "harness/graphs.h"
#include "links.um.h"

/* ---- um_device_address ---- */

TidyTest(placement, device_address_gives_what_a_kernel_finds) {
    Table *table = table_of(4);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    Row *rows = um_by_value(mirror).rows;
    cr_assert_eq(um_device_address(mirror, table), mirror);
    cr_assert_eq(um_device_address(mirror, &table->step), &mirror->step);
    cr_assert_eq(um_device_address(mirror, &table->rows[2]), &rows[2]);
    int *last = ASSERT_MADE(um_device_address(mirror, &table->rows[3].v[4]));
    int *seen = ASSERT_MADE(um_new(int));
    RUN(copy_ints, 1, seen, last);
    cr_assert_eq(*seen, table->rows[3].v[4]);
    ASSERT_OK(um_delete(seen));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(placement, device_address_keeps_the_type_of_its_pointer) {
    static const int keys[] = {4, 5, 6};
    Lookup lookup = {3, keys, ints(3)};
    Lookup *mirror = ASSERT_MADE(um_mirror(&lookup));
    cr_assert(_Generic(um_device_address(mirror, lookup.keys), const int * : true, default : false));
    cr_assert_eq(um_device_address(mirror, lookup.keys) + 1, um_by_value(mirror).keys + 1);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(placement, device_address_refuses_what_the_mirror_does_not_hold) {
    Table *table = table_of(3);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    int *const replaced = table->rows[1].v + 1;
    table->rows[1] = row_of(3);
    ASSERT_REFUSED(um_device_address(mirror, table->rows[1].v + 1), UM_ERROR_ARGUMENT,
                   "um_device_address");
    ASSERT_OK(um_push(mirror));
    ASSERT_MADE(um_device_address(mirror, table->rows[1].v));
    int *const others[] = {NULL, garbage(), replaced, &mirror->step};
    for (int k = 0; k < 4; k++)
        ASSERT_REFUSED(um_device_address(mirror, others[k]), UM_ERROR_ARGUMENT,
                       "um_device_address");
    ASSERT_REFUSED(um_device_address(table, table->rows), UM_ERROR_ARGUMENT, "mirror");
    ASSERT_REFUSED(um_device_address((Table *)NULL, table->rows), UM_ERROR_ARGUMENT, "NULL");
    ASSERT_OK(um_delete(mirror));
    ASSERT_REFUSED(um_device_address(mirror, table->rows), UM_ERROR_DANGLING, "um_device_address");
}

/* ---- Addresses stay ---- */

TidyTest(placement, a_range_stays_while_others_come_grow_and_go) {
    enum { ROWS = 40, KEPT = 17 };
    Table *table = table_of(ROWS);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    Row *const rows = um_by_value(mirror).rows;
    int *const kept = ASSERT_MADE(um_device_address(mirror, table->rows[KEPT].v));
    for (int round = 0; round < 12; round++) {
        table->rows[round] = round % 3 ? row_of(1 << 2 * (round % 9)) : (Row){0};
        if (round == 5) table->rows[KEPT].n--;
        ASSERT_OK(round % 2 ? um_push(mirror) : um_push_part(mirror, &table->rows[round], 1));
        if (round == 5) ASSERT_OK(um_pull(mirror));
        cr_assert_eq(um_by_value(mirror).rows, rows);
        cr_assert_eq(um_device_address(mirror, table->rows[KEPT].v), kept);
        ASSERT_SAME(Table, mirror, table);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(placement, an_array_whose_address_was_asked_for_stays_when_another_comes_to_touch_it) {
    int *v = ints(12);
    Table table = {.n = 3, .rows = (Row[]){{0}, {4, v + 4}, {0}}};
    Table *mirror = ASSERT_MADE(um_mirror(&table));
    int *const kept = ASSERT_MADE(um_device_address(mirror, v + 4));
    table.rows[0] = (Row){4, v};
    table.rows[2] = (Row){4, v + 8};
    ASSERT_OK(um_push(mirror));
    cr_assert_eq(um_device_address(mirror, v + 4), kept);
    ASSERT_SAME(Table, mirror, &table);
    ASSERT_OK(um_delete(mirror));
}

static Row row_on_device(Table *mirror, int index) {
    Row *copy = ASSERT_MADE(um_new(Row));
    RUN(copy_ints, sizeof(Row) / sizeof(int), (int *)copy, (int *)&um_by_value(mirror).rows[index]);
    const Row found = *copy;
    *copy = (Row){0};
    ASSERT_OK(um_delete(copy));
    return found;
}

TidyTest(placement, an_empty_pointer_joins_a_range_that_comes_to_lie_around_it) {
    for (int round = 0; round < 2; round++) {
        int *v = ints(4);
        Table table = {.n = 2, .rows = (Row[]){{0, v + 1}, {0, NULL}}};
        Table *mirror = ASSERT_MADE(um_mirror(&table));
        table.rows[1] = (Row){4, v};
        ASSERT_OK(round ? um_push(mirror) : um_push_part(mirror, table.rows, 2));
        cr_assert_eq(row_on_device(mirror, 0).v, row_on_device(mirror, 1).v + 1);
        ASSERT_OK(um_delete(mirror));
    }
}

TidyTest(placement, an_empty_pointer_at_the_end_of_a_range_that_goes_joins_the_next) {
    for (int has_part = 0; has_part < 2; has_part++) {
        int *v = ints(4000);
        Table table = {.n = 3, .rows = (Row[]){{4, v}, {0, v + 4}, {0, NULL}}};
        Table *mirror = ASSERT_MADE(um_mirror(&table));
        ASSERT_MADE(um_device_address(mirror, v));
        table.rows[2] = (Row){3000, v + 4};
        ASSERT_OK(um_push(mirror));
        cr_assert_neq(row_on_device(mirror, 1).v, row_on_device(mirror, 2).v);
        RUN(set_row_data, 1, mirror, 0, NULL);
        ASSERT_OK(um_pull(mirror));
        if (has_part) {
            table.rows[0] = (Row){2, v + 1};
            ASSERT_OK(um_push_part(mirror, table.rows, 1));
        }
        ASSERT_OK(um_push(mirror));
        cr_assert_eq(row_on_device(mirror, 1).v, row_on_device(mirror, 2).v);
        ASSERT_OK(um_delete(mirror));
    }
}

static int by_address(const void *a, const void *b) {
    return (*(const uintptr_t *)a > *(const uintptr_t *)b) -
           (*(const uintptr_t *)a < *(const uintptr_t *)b);
}

TidyTest(placement, rows_that_are_replaced_over_and_over_use_the_same_device_memory) {
    enum { ROUNDS = 3000, STORE = 1 << 20, PAGE = 4096 };
    static uintptr_t pages[ROUNDS];
    int *store = ints(STORE);
    Table *table = table_of(4);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    for (int k = 0; k < ROUNDS; k++) {
        Row *row = &table->rows[k % 4];
        *row = (Row){500 + k * 37 % 500, &store[k % 500 * 2000]};
        ASSERT_OK(k % 3 ? um_push_part(mirror, row, 1) : um_push(mirror));
        pages[k] = (uintptr_t)ASSERT_MADE(um_device_address(mirror, row->v)) / PAGE;
    }
    qsort(pages, ROUNDS, sizeof *pages, by_address);
    int used = 1;
    for (int k = 1; k < ROUNDS; k++) used += pages[k] != pages[k - 1];
    cr_assert_leq(used, 64, "four rows of at most a page have lain in %d pages", used);
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

/* ---- Alignment ---- */

static void assert_rows_aligned(Table *mirror, const Table *table) {
    for (int k = 0; k < table->n; k++) {
        const int *on_device = ASSERT_MADE(um_device_address(mirror, table->rows[k].v));
        cr_assert(is_aligned(on_device, 16), "a row of %d ints", table->rows[k].n);
    }
}

TidyTest(placement, rows_of_any_length_keep_the_alignment_of_a_vector_load) {
    Table *table = table_of(300);
    for (int k = 0; k < 300; k++) table->rows[k] = row_of(k + 1);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    assert_rows_aligned(mirror, table);
    for (int k = 0; k < 300; k += 2) table->rows[k] = row_of(300 - k + 1);
    ASSERT_OK(um_push(mirror));
    for (int k = 1; k < 300; k += 2) table->rows[k] = row_of(k % 7 + 1);
    ASSERT_OK(um_push_part(mirror, table->rows, 300));
    assert_rows_aligned(mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(placement, a_dense_mirror_gives_up_only_alignment_that_no_type_asks_for) {
    Table *table = table_of(100);
    Table *mirror = ASSERT_MADE(um_mirror(table, .dense = true));
    int unaligned = 0;
    for (int k = 0; k < table->n; k++) {
        const int *on_device = ASSERT_MADE(um_device_address(mirror, table->rows[k].v));
        cr_assert(is_aligned(on_device, _Alignof(int)));
        unaligned += !is_aligned(on_device, 16);
    }
    cr_assert_gt(unaligned, 0);
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));

    Cache cache = {text_of("odd"), TAKE(Line, 2)};
    Cache *other = ASSERT_MADE(um_mirror(&cache, .dense = true));
    cr_assert(is_aligned(um_by_value(other).lines, _Alignof(Line)));
    ASSERT_OK(um_delete(other));
}

TidyTest(placement, dense_is_an_option_of_um_mirror_alone) {
    Table *table = table_of(2);
    Table *mirror = ASSERT_MADE(um_mirror(table, .dense = false));
    assert_rows_aligned(mirror, table);
    ASSERT_FAILS(um_push(mirror, .dense = true), UM_ERROR_ARGUMENT, ".dense");
    ASSERT_FAILS(um_pull(mirror, .dense = true), UM_ERROR_ARGUMENT, ".dense");
    ASSERT_REFUSED(um_clone(table, .dense = true), UM_ERROR_ARGUMENT, ".dense");
    ASSERT_OK(um_delete(mirror));
}

/* ---- The root and its neighbours ---- */

TidyTest(placement, arrays_on_either_side_of_the_root_may_grow) {
    struct {
        int before[4000];
        Neighbours root;
        int after[4000];
    } frame = {0};
    fill(frame.before, 4000);
    fill(frame.after, 4000);
    frame.root = (Neighbours){{4, frame.before + 3996}, {4, frame.after}, NULL, NULL};
    Neighbours *mirror = ASSERT_MADE(um_mirror(&frame.root));
    for (int n = 8; n <= 4000; n *= 20) {
        frame.root.first = (Row){n, frame.before + 4000 - n};
        frame.root.second.n = n;
        ASSERT_OK(um_push(mirror));
        ASSERT_SAME(Row, &mirror->first, &frame.root.first);
        ASSERT_SAME(Row, &mirror->second, &frame.root.second);
        ASSERT_OK(um_pull(mirror));
    }
    ASSERT_OK(um_delete(mirror));
}

/* As with jemalloc or tcmalloc, whose blocks of one size have nothing between them. */
TidyTest(placement, a_list_grows_node_by_node_on_both_sides_of_its_root) {
    enum { NODES = 200 };
    Node *root = TAKE(Node, 2 * NODES + 1) + NODES;
    Node *mirror = ASSERT_MADE(um_mirror(root));
    for (int k = 2; k <= 2 * NODES + 1; k++) {
        Node *node = k % 2 ? root + k / 2 : root - k / 2;
        *node = (Node){k, root->next};
        root->next = node;
        ASSERT_OK(um_push(mirror));
    }
    ASSERT_SAME(Node, mirror, root);
    ASSERT_OK(um_delete(mirror));
}

static void resize_in_place(int *root, size_t count) {
    const int *resized = um_resize(root, count);
    cr_assert_eq(resized, root, "the block should stay in place");
}

static int *resizable_root(long count) {
    skip_under_asan("every resize moves");
    return fill(ASSERT_MADE(um_new_array(int, count)), count);
}

TidyTest(placement, a_root_that_grew_in_place_is_pushed_whole_or_refused_by_name) {
    int *root = resizable_root(900);
    int *mirror = ASSERT_MADE(um_mirror(root));
    resize_in_place(root, 1000);
    root[999] = 21;
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE, "root");
    cr_assert_eq(root[999], 21);
    watch_errors();
    if (um_push(mirror) == UM_OK) {
        cr_assert_eq(um_count(mirror), 1000);
        root[999] = 0;
        ASSERT_OK(um_pull(mirror));
        cr_assert_eq(root[999], 21);
    } else {
        ASSERT_FAILS(um_push(mirror), UM_ERROR_STALE, "root");
        cr_assert_eq(um_count(mirror), 900);
    }
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(root));
}

TidyTest(placement, a_root_that_shrank_in_place_is_pushed_at_its_new_size) {
    int *root = resizable_root(1000);
    int *mirror = ASSERT_MADE(um_mirror(root));
    resize_in_place(root, 900);
    ASSERT_OK(um_push(mirror));
    cr_assert_eq(um_count(mirror), 900);
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(root));
}

TidyTest(placement, a_root_that_was_given_a_count_keeps_it_when_its_block_grows) {
    int *root = resizable_root(900);
    int *mirror = ASSERT_MADE(um_mirror(root, .count = 900));
    resize_in_place(root, 1000);
    ASSERT_OK(um_push(mirror));
    cr_assert_eq(um_count(mirror), 900);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(root));
}

/* ctest sets the variable where it has replaced malloc. */
TidyTest(placement, a_list_grows_from_a_malloc_whose_blocks_touch) {
    if (!getenv("UM_TEST_BLOCKS_TOUCH")) cr_skip_test("this malloc may keep its blocks apart");
    Node *list = list_of(1);
    Node *mirror = ASSERT_MADE(um_mirror(list));
    int touching = 0;
    for (Node *last = list; last->value < 500; last = last->next) {
        last->next = list_of(1);
        last->next->value = last->value + 1;
        touching += last->next == last + 1 || last->next == last - 1;
        ASSERT_OK(um_push(mirror));
    }
    cr_assert_gt(touching, 0, "malloc was not replaced");
    ASSERT_SAME(Node, mirror, list);
    ASSERT_OK(um_delete(mirror));
}
