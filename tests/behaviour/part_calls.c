/* um_push_part and um_pull_part, and what no kind of part may do to the rest. */
#include <stdlib.h>

#include "harness/graphs.h"
#include "lengths.um.h"
#include "mirrors.um.h"

/* Too many for a part to check the whole graph. */
enum { MANY = 1000 };

TidyTest(part_calls, move_one_field_and_no_byte_besides) {
    Table *table = table_of(3);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, mirror, 5);
    heap_photograph();
    table->step += 5;
    heap_swap_with_photo();
    ASSERT_OK(um_pull_part(mirror, &table->step, 1));
    ASSERT_AS_PHOTOGRAPHED();

    table->step = 100;
    ASSERT_OK(um_push_part(mirror, &table->step, 1));
    ON_HOST(Table, table, 5);
    table->step = 100;
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, move_a_slice_of_numbers_and_no_byte_besides) {
    Row row = {6, TAKE(int, 6)};
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    ON_DEVICE(Row, mirror, 5);
    ASSERT_OK(um_pull_part(mirror, row.v + 1, 2));
    cr_assert_arr_eq(row.v, ((int[]){0, 5, 5, 0, 0, 0}), 6 * sizeof(int));
    ASSERT_OK(um_push_part(mirror, row.v + 2, 3));
    ASSERT_OK(um_pull(mirror));
    cr_assert_arr_eq(row.v, ((int[]){5, 5, 5, 0, 0, 5}), 6 * sizeof(int));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, move_single_bytes) {
    Label label = {text_of("abcdefghij"), 0};
    Label *mirror = ASSERT_MADE(um_mirror(&label));
    for (int k = 0; k < 10; k++) RUN(set_letter, 1, mirror, k, 'X');
    ASSERT_OK(um_pull_part(mirror, label.text + 3, 3));
    cr_assert_str_eq(label.text, "abcXXXghij");
    ASSERT_OK(um_push_part(mirror, label.text + 7, 1));
    ASSERT_OK(um_pull(mirror));
    cr_assert_str_eq(label.text, "XXXXXXXhXX");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, move_a_slice_of_structs_with_what_they_lead_to) {
    Table *table = table_of(MANY);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, mirror, 5);
    heap_photograph();
    for (int k = 500; k < 503; k++) ON_HOST(Row, &table->rows[k], 5);
    heap_swap_with_photo();
    ASSERT_OK(um_pull_part(mirror, &table->rows[500], 3));
    ASSERT_AS_PHOTOGRAPHED();

    ON_HOST(Table, table, 5);
    table->rows[501] = row_of(5000);
    ASSERT_OK(um_push_part(mirror, &table->rows[500], 3));
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, follow_a_field_that_is_a_pointer_by_its_own_words) {
    Table *table = table_of(3);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ON_DEVICE(Table, mirror, 5);
    heap_photograph();
    ON_HOST(Row, &table->rows[2], 5);
    heap_swap_with_photo();
    ASSERT_OK(um_pull_part(mirror, &table->rows[2].v, 1));
    ASSERT_AS_PHOTOGRAPHED();

    table->rows[1].v = ints(table->rows[1].n);
    ASSERT_OK(um_push_part(mirror, &table->rows[1].v, 1));
    ASSERT_SAME(Row, um_device_address(mirror, &table->rows[1]), &table->rows[1]);
    ASSERT_OK(um_delete(mirror));
}

/* Otherwise one side would be left with a length that its pointer has no room for. */
TidyTest(part_calls, refuse_to_move_a_changed_length_without_its_pointer) {
    for (int rows = 3; rows <= MANY; rows += MANY - 3) {
        Table *table = table_of(rows);
        Table *mirror = ASSERT_MADE(um_mirror(table));
        const uint64_t hash = ON_HOST(Table, table, 0);
        const Row row = table->rows[1];
        table->rows[1] = row_of(90);
        ASSERT_FAILS(um_push_part(mirror, &table->rows[1].n, 1), UM_ERROR_STALE, "rows[1]");
        cr_assert_eq(ON_DEVICE(Table, mirror, 0), hash);
        table->rows[1] = row;
        RUN(set_row_length, 1, mirror, 1, 90);
        watch_errors();
        cr_assert_neq(um_pull_part(mirror, &table->rows[1].n, 1), UM_OK);
        cr_assert_eq(table->rows[1].n, row.n);
        ASSERT_OK(um_delete(mirror));
    }
}

TidyTest(part_calls, refuse_to_move_alone_what_a_function_reads_for_a_length) {
    Padded padded = {2, ints(400), ints(400)};
    Padded *mirror = ASSERT_MADE(um_mirror(&padded));
    padded.side++;
    ASSERT_FAILS(um_push_part(mirror, &padded.side, 1), UM_ERROR_STALE, "Padded.");
    cr_assert_eq(um_by_value(mirror).side, 2);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, measure_by_the_objects_above_the_part) {
    Attribute attribute = {ints(4)};
    Mesh fine = {4, &attribute};
    Scene scene = {.fine = &fine};
    Scene *mirror = ASSERT_MADE(um_mirror(&scene));
    attribute.v = ints(4);
    const int last = attribute.v[3];
    ASSERT_OK(um_push_part(mirror, &attribute, 1));
    attribute.v[3] = 0;
    ASSERT_OK(um_pull_part(mirror, &attribute, 1));
    cr_assert_eq(attribute.v[3], last);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, take_a_context_and_a_stream_and_no_other_option) {
    Model model = {MODEL_JOINTS, MODEL_BODIES};
    Model twin = model;
    State state = {ints(MODEL_JOINTS), rows_of(MODEL_BODIES)};
    State *mirror = ASSERT_MADE(um_mirror(&state, .context = &model));
    ON_HOST(State, &state, 1);
    ASSERT_OK(um_push_part(mirror, &state, 1, .context = &twin, .stream = NULL));
    ASSERT_SAME(State, mirror, &state);
    ON_DEVICE(State, mirror, 1);
    ASSERT_OK(um_pull_part(mirror, &state, 1, .context = &twin, .stream = NULL));
    ASSERT_SAME(State, mirror, &state);
    ASSERT_FAILS(um_push_part(mirror, &state, 1, .count = 1), UM_ERROR_ARGUMENT, ".count");
    ASSERT_FAILS(um_pull_part(mirror, &state, 1, .part = &state), UM_ERROR_ARGUMENT, ".part");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, of_no_objects_move_nothing) {
    Row row = {4, TAKE(int, 4)};
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    ON_DEVICE(Row, mirror, 5);
    ASSERT_OK(um_pull_part(mirror, row.v + 1, 0));
    ASSERT_OK(um_push_part(mirror, row.v + 1, 0));
    cr_assert_eq(row.v[1], 0);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(row.v[1], 5);
    ASSERT_OK(um_delete(mirror));
}

#define ASSERT_BOTH_FAIL(mirror, p, n, ...)                                                        \
    (ASSERT_FAILS(um_push_part(mirror, p, n), __VA_ARGS__, "um_push_part"),                        \
     ASSERT_FAILS(um_pull_part(mirror, p, n), __VA_ARGS__, "um_pull_part"))

TidyTest(part_calls, refuse_what_is_no_part_of_a_live_mirror) {
    Table *table = table_of(2);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    int *const others[] = {NULL, garbage(), ints(1), &mirror->step};
    for (int k = 0; k < 4; k++) ASSERT_BOTH_FAIL(mirror, others[k], 1, UM_ERROR_ARGUMENT);
    ASSERT_BOTH_FAIL(table, table->rows, 1, UM_ERROR_ARGUMENT, "mirror");
    ASSERT_BOTH_FAIL((Table *)NULL, table->rows, 1, UM_ERROR_ARGUMENT, "NULL");
    ASSERT_OK(um_delete(mirror));
    ASSERT_BOTH_FAIL(mirror, table->rows, 1, UM_ERROR_DANGLING);
}

TidyTest(part_calls, refuse_a_count_that_is_negative_or_runs_out_of_the_range) {
    Table *table = table_of(2);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const uint64_t hash = ON_HOST(Table, table, 1);
    heap_photograph();
    static const long counts[] = {-1, 3, 1L << 62};
    for (int k = 0; k < 3; k++)
        ASSERT_BOTH_FAIL(mirror, table->rows[1].v + 1, counts[k], UM_ERROR_LENGTH);
    ASSERT_BOTH_FAIL(mirror, &table->rows[1], 2, UM_ERROR_LENGTH);
    ASSERT_AS_PHOTOGRAPHED();
    cr_assert_eq(ON_DEVICE(Table, mirror, 0), hash);
    ASSERT_OK(um_delete(mirror));
}

/* Half a host pointer on the device, or half a device pointer on the host, would be neither. */
TidyTest(part_calls, refuse_a_part_that_cuts_a_pointer) {
    Table *table = table_of(2);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_BOTH_FAIL(mirror, (char *)&table->rows[1].v, 4, UM_ERROR_ARGUMENT);
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, name_a_bad_length_inside_the_part) {
    Table *table = table_of(MANY);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    RUN(set_row_length, 1, mirror, 700, 90);
    heap_photograph();
    ASSERT_FAILS(um_pull_part(mirror, &table->rows[699], 2), UM_ERROR_LENGTH, "Table.rows[700].v");
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_pull_part(mirror, &table->rows[699], 1));
    table->rows[700].n = -1;
    ASSERT_FAILS(um_push_part(mirror, &table->rows[699], 2), UM_ERROR_LENGTH, "Table.rows[700].v");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, are_stale_if_the_way_from_the_root_has_changed) {
    Table *table = table_of(MANY);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    int *const replaced = table->rows[9].v;
    table->rows[9] = row_of(3);
    ON_DEVICE(Table, mirror, 1);
    heap_photograph();
    ASSERT_BOTH_FAIL(mirror, replaced, 1, UM_ERROR_STALE, "Table.rows[9].v");
    Row *const rows = table->rows;
    table->rows = NULL;
    ASSERT_BOTH_FAIL(mirror, rows[8].v, 1, UM_ERROR_STALE, "Table.rows");
    table->rows = rows;
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_delete(mirror));
}

/* A wild link shows that nothing looks there. */
TidyTest(part_calls, read_nothing_of_a_large_graph_off_their_way) {
    Lists lists = {list_of(MANY), list_of(3)};
    Lists *mirror = ASSERT_MADE(um_mirror(&lists));
    lists.first->next = garbage();
    lists.second->next->value = 77;
    ASSERT_OK(um_push_part(mirror, lists.second->next, 1));
    lists.second->next->value = 0;
    ASSERT_OK(um_pull(mirror, .part = lists.second));
    cr_assert_eq(lists.second->next->value, 77);
    ASSERT_OK(um_delete(mirror));
}

/* ---- The rest ---- */

TidyTest(part_calls, pull_of_either_list_is_refused_after_a_kernel_moved_a_node_between_them) {
    for (int length = 3; length <= MANY; length += MANY - 3) {
        Lists lists = {list_of(length), list_of(length)};
        Node *const moved = lists.second->next;
        Lists *mirror = ASSERT_MADE(um_mirror(&lists));
        RUN(move_between_lists, 1, mirror);
        heap_photograph();
        Node *const heads[] = {lists.first, lists.second};
        for (int k = 0; k < 2; k++) {
            ASSERT_FAILS(um_pull(mirror, .part = heads[k]), UM_ERROR_STALE, "um_pull");
            ASSERT_FAILS(um_pull_part(mirror, heads[k], 1), UM_ERROR_STALE, "um_pull_part");
        }
        ASSERT_AS_PHOTOGRAPHED();
        ASSERT_OK(um_pull(mirror));
        cr_assert(lists.first->next == moved && lists.second->next->value == 2);
        ASSERT_OK(um_delete(mirror));
    }
}

TidyTest(part_calls, pull_of_a_row_is_refused_after_a_kernel_swapped_it_with_one_outside) {
    Table *table = table_of(MANY);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    RUN(swap_row_pairs, 1, mirror);
    heap_photograph();
    ASSERT_FAILS(um_pull_part(mirror, table->rows, 1), UM_ERROR_STALE, "Table.rows[0].v");
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_pull_part(mirror, table->rows, 2));
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, pushes_of_rows_from_one_buffer_leave_each_other_in_place) {
    int *buffer = ints(8);
    TwoRows two = {TAKE(Row, 1), TAKE(Row, 1)};
    TwoRows *mirror = ASSERT_MADE(um_mirror(&two));
    *two.a = (Row){4, buffer};
    ASSERT_OK(um_push(mirror, .part = two.a));
    *two.b = (Row){4, buffer + 4};
    ASSERT_OK(um_push(mirror, .part = two.b));
    buffer[0] = 100;
    ASSERT_OK(um_push(mirror, .part = two.a->v));
    ASSERT_SAME(Row, um_by_value(mirror).a, two.a);
    ASSERT_SAME(Row, um_by_value(mirror).b, two.b);
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
}

/* A kernel may have linked the dropped row elsewhere. It lies between two that a push sends. */
TidyTest(part_calls, push_leaves_the_row_that_an_earlier_one_has_dropped) {
    cr_assert_eq(setenv("UM_CHECK", "off", 1), 0);
    Table *table = um_new(Table, .n = 3, .rows = um_new_array(Row, 3));
    for (int i = 0; i < 3; i++) table->rows[i] = (Row){1, ASSERT_MADE(um_new(int))};
    int *dropped = table->rows[1].v;
    *dropped = 7;
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const int *on_device = ASSERT_MADE(um_device_address(mirror, dropped));
    table->rows[1] = (Row){0};
    ASSERT_OK(um_push_part(mirror, &table->rows[1], 1));
    ASSERT_OK(um_push_part(mirror, table->rows, 3));
    *dropped = 0;
    RUN(copy_ints, 1, dropped, on_device);
    ASSERT_OK(um_sync());
    cr_assert_eq(*dropped, 7);
    void *const all[] = {mirror, table, dropped};
    for (size_t i = 0; i < 3; i++) ASSERT_OK(um_delete(all[i]));
}

TidyTest(part_calls, push_keeps_a_row_that_the_rest_still_leads_to) {
    Table *table = table_of(MANY);
    table->rows[1] = table->rows[900];
    Table *mirror = ASSERT_MADE(um_mirror(table));
    watch_errors();
    for (int round = 0; round < 3; round++) {
        table->rows[1] = row_of(table->rows[900].n);
        const um_status status = um_push_part(mirror, &table->rows[1], 1);
        cr_assert(status == UM_OK || status == UM_ERROR_STALE, "%s", um_last_error());
        ASSERT_SAME(Row, um_device_address(mirror, &table->rows[900]), &table->rows[900]);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, push_is_refused_if_it_would_move_a_row_that_the_rest_leads_to) {
    int *v = ints(50000);
    Table *table = table_of(MANY);
    table->rows[1] = table->rows[900] = (Row){4, v};
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const uint64_t hash = ON_HOST(Table, table, 0);
    table->rows[1].n = 50000;
    ASSERT_FAILS(um_push_part(mirror, &table->rows[1], 1), UM_ERROR_STALE, "um_push_part");
    cr_assert_eq(ON_DEVICE(Table, mirror, 0), hash);
    ASSERT_OK(um_push(mirror));
    ASSERT_SAME(Table, mirror, table);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, pull_loses_no_empty_pointer_that_a_kernel_swapped_with_one_outside) {
    Table *table = table_of(MANY);
    int *const empties[] = {ints(1), ints(1)};
    for (int k = 0; k < 2; k++) table->rows[k] = (Row){0, empties[k]};
    Table *mirror = ASSERT_MADE(um_mirror(table));
    RUN(swap_row_pairs, 1, mirror);
    watch_errors();
    const um_status status = um_pull_part(mirror, table->rows, 1);
    cr_assert(status == UM_OK || status == UM_ERROR_STALE, "%s", um_last_error());
    ASSERT_OK(um_pull(mirror));
    cr_assert(table->rows[0].v == empties[1] && table->rows[1].v == empties[0]);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, refuse_objects_in_spare_room_until_their_length_has_moved) {
    Stack *stack = stack_of(2, 10);
    Stack *mirror = ASSERT_MADE(um_mirror(stack));
    RUN(stack_up, 1, mirror, 3);
    ASSERT_FAILS(um_pull_part(mirror, stack->v, 5), UM_ERROR_LENGTH, "Stack.v", "spare room");
    ASSERT_FAILS(um_push_part(mirror, stack->v + 7, 1), UM_ERROR_LENGTH, "Stack.v", "spare room");
    ASSERT_OK(um_pull_part(mirror, &stack->n, 1));
    ASSERT_OK(um_pull_part(mirror, stack->v, 5));
    ASSERT_SAME(Stack, mirror, stack);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, pull_no_length_that_would_bring_the_hosts_stale_links_to_life) {
    Shelf shelf = {1, 3, TAKE(Row, 3)};
    shelf.rows[0] = row_of(2);
    shelf.rows[2] = (Row){1, garbage()};
    Shelf *mirror = ASSERT_MADE(um_mirror(&shelf));
    RUN(shelve_first_again, 1, mirror);
    ASSERT_OK(um_pull_part(mirror, &shelf.n, 1));
    RUN(shelve_first_again, 1, mirror);
    ASSERT_FAILS(um_pull_part(mirror, &shelf.n, 1), UM_ERROR_STALE, "Shelf.rows");
    cr_assert_eq(shelf.n, 2);
    ASSERT_OK(um_pull(mirror));
    ASSERT_SAME(Shelf, mirror, &shelf);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(part_calls, push_may_drop_any_of_the_pointers_to_a_shared_list) {
    Node *shared = list_of(3);
    Lists all[3] = {{shared, shared->next}, {NULL, shared}, {shared, NULL}};
    Lists *mirror = ASSERT_MADE(um_mirror(all, .count = 3));
    Node *on_device = ASSERT_MADE(um_device_address(mirror, shared));
    ON_DEVICE(Node, on_device, 5);
    for (int k = 0; k < 2; k++) {
        all[k] = (Lists){NULL, list_of(1)};
        ASSERT_OK(um_push_part(mirror, &all[k], 1));
    }
    ASSERT_OK(um_pull(mirror));
    cr_assert(all[2].first == shared && shared->value == 5 && shared->next->next->value == 7);
    ASSERT_OK(um_delete(mirror));
}
