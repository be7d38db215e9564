/* um_pull: a kernel's data and links come back. */
#include <sys/mman.h>

#include "harness/pulls.h"
#include "lengths.um.h"
#include "links.um.h"
#include "objects.um.h"

TidyTest(pull, overwrites_the_hosts_edits_to_data) {
    Table *table = table_of(4);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    heap_photograph();
    ON_HOST(Table, table, 1);
    ASSERT_OK(um_pull(mirror));
    ASSERT_AS_PHOTOGRAPHED();
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, translates_a_reversed_list_again_and_again) {
    Node *list = list_of(4);
    Node *const second = list->next;
    Node *const last = second->next->next;
    Node *mirror = ASSERT_MADE(um_mirror(list));
    for (int round = 0; round < 4; round++) {
        RUN(reverse_after_head, 1, mirror);
        ASSERT_OK(um_pull(mirror));
        cr_assert_eq(list->next, round % 2 ? second : last);
        if (round == 2) ASSERT_OK(um_push(mirror));
        ASSERT_SAME(Node, mirror, list);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, translates_new_cycles_and_links_to_the_root) {
    Node *list = list_of(5);
    Node *mirror = ASSERT_MADE(um_mirror(list));
    ASSERT_PULLS(link_nodes, mirror, list, 4, 2);
    ASSERT_PULLS(link_nodes, mirror, list, 4, 0);
    ASSERT_PULLS(link_nodes, mirror, list, 0, 3);
    ASSERT_PULLS(link_nodes, mirror, list, 0, 0);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, translates_swapped_subtrees_and_rows) {
    Tree *tree = tree_of(4);
    Tree *const left = tree->left;
    Table *table = table_of(4);
    const Row third = table->rows[2];
    Tree *tree_mirror = ASSERT_MADE(um_mirror(tree));
    Table *table_mirror = ASSERT_MADE(um_mirror(table));
    RUN(flip_tree, 1, tree_mirror);
    RUN(swap_row_pairs, 2, table_mirror);
    ASSERT_OK(um_pull(tree_mirror));
    ASSERT_OK(um_pull(table_mirror));
    cr_assert(tree->right == left && left->parent == tree);
    cr_assert(table->rows[3].v == third.v && table->rows[3].n == third.n);
    ASSERT_SAME(Table, table_mirror, table);
    ASSERT_OK(um_delete(tree_mirror));
    ASSERT_OK(um_delete(table_mirror));
}

TidyTest(pull, takes_shorter_rows_null_and_pointers_into_the_middle_or_to_the_end) {
    Table *table = table_of(6);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_PULLS(set_row_length, mirror, table, 5, 1);
    ASSERT_PULLS(set_row_length, mirror, table, 4, 0);
    ASSERT_PULLS(set_row_data, mirror, table, 3, NULL);
    ASSERT_PULLS(skip_in_row, mirror, table, 2, 1);
    ASSERT_PULLS(skip_in_row, mirror, table, 1, 3);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, takes_growth_within_the_capacity_and_leaves_the_spare_room) {
    Stack *stack = stack_of(2, 10);
    Stack *mirror = ASSERT_MADE(um_mirror(stack));
    ASSERT_PULLS(stack_up, mirror, stack, 3);
    ASSERT_PULLS(stack_up, mirror, stack, 5);
    ASSERT_PULLS(set_stack, mirror, stack, 0, 10);
    ASSERT_PULLS(stack_up, mirror, stack, 1);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, takes_growth_from_nothing_and_a_moved_end_pointer) {
    Vector *vector = TAKE(Vector, 1);
    int *v = ints(2);
    *vector = (Vector){.begin = v, .limit = v + 2, .end = v};
    Vector *mirror = ASSERT_MADE(um_mirror(vector));
    ASSERT_PULLS(append_to_vector, mirror, vector, -1);
    ASSERT_PULLS(append_to_vector, mirror, vector, -2);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, translates_the_links_of_elements_that_came_alive) {
    Shelf *shelf = TAKE(Shelf, 1);
    *shelf = (Shelf){.n = 1, .room = 3, .rows = rows_of(3)};
    Shelf *mirror = ASSERT_MADE(um_mirror(shelf));
    const Row spare = shelf->rows[2];
    RUN(shelve_first_again, 1, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert(shelf->n == 2 && shelf->rows[1].v == shelf->rows[0].v && shelf->rows[2].v == spare.v);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, translates_a_moved_view_up_to_one_past_the_end) {
    Cursor *cursor = TAKE(Cursor, 1);
    cursor->row = row_of(4);
    cursor->at = cursor->row.v;
    Cursor *mirror = ASSERT_MADE(um_mirror(cursor));
    ASSERT_PULLS(move_cursor, mirror, cursor, 3);
    ASSERT_PULLS(move_cursor, mirror, cursor, 1);
    RUN(move_cursor, 1, mirror, 1L << 30);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_DANGLING, "Cursor.at");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, follows_a_union_that_changed_its_arm) {
    Variant *variants = TAKE(Variant, 3);
    int *v = ints(3);
    variants[0] = (Variant){HOLDS_ROW, .row = {3, v}};
    variants[1] = (Variant){HOLDS_TEXT, .text = text_of("text")};
    Variant *mirror = ASSERT_MADE(um_mirror(variants, .count = 3));
    RUN(copy_variant, 1, mirror, 2, 0);
    RUN(copy_variant, 1, mirror, 0, 1);
    RUN(make_number, 1, mirror + 1, (long)(uintptr_t)mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert(variants[2].holds == HOLDS_ROW && variants[2].row.n == 3 && variants[2].row.v == v);
    cr_assert_str_eq(variants[0].text, "text");
    cr_assert_eq(variants[1].number, (long)(uintptr_t)mirror);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, reads_a_length_that_was_written_over_part_of_a_pointer) {
    for (int length = 1; length < 200; length += 9) {
        Brief *brief = TAKE(Brief, 1);
        *brief = (Brief){.text = memset(TAKE(char, length + 1), 'x', length), .v = ints(4)};
        brief->text[length] = '\0';
        Brief *mirror = ASSERT_MADE(um_mirror(brief));
        RUN(make_list, 1, mirror, 2);
        ASSERT_OK(um_pull(mirror));
        cr_assert(brief->is_list && brief->n == 2);
        ASSERT_OK(um_delete(mirror));
    }
}

TidyTest(pull, takes_edited_and_shortened_strings_but_no_longer_ones) {
    Label *label = TAKE(Label, 1);
    label->text = text_of("string");
    Label *mirror = ASSERT_MADE(um_mirror(label));
    ASSERT_PULLS(set_letter, mirror, label, 0, 'S');
    RUN(set_letter, 1, mirror, 6, 's');
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Label.text");
    RUN(set_letter, 1, mirror, 3, '\0');
    ASSERT_OK(um_pull(mirror));
    cr_assert_str_eq(label->text, "Str");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, lets_a_string_grow_within_its_capacity) {
    Prompt *prompt = TAKE(Prompt, 1);
    *prompt = (Prompt){.room = 3, .line = TAKE(char, 3), .wide = L"wide"};
    Prompt *mirror = ASSERT_MADE(um_mirror(prompt));
    ASSERT_PULLS(type_letter, mirror, prompt, 'a');
    ASSERT_OK(um_push(mirror));
    ASSERT_PULLS(type_letter, mirror, prompt, 'b');
    RUN(type_letter, 1, mirror, 'c');
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Prompt.line");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, takes_an_earlier_sentinel_but_not_a_lost_one) {
    Samples *samples = TAKE(Samples, 1);
    *samples = (Samples){1, TAKE(Feature *, 1)};
    samples->rows[0] = TAKE(Feature, 4);
    samples->rows[0][3].index = -1;
    Samples *mirror = ASSERT_MADE(um_mirror(samples));
    RUN(set_feature_index, 1, mirror, 0, 3, 0);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Samples.rows[0]");
    RUN(set_feature_index, 1, mirror, 0, 3, -1);
    ASSERT_PULLS(set_feature_index, mirror, samples, 0, 1, -1);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, reads_a_length_behind_a_pointer_from_the_device_side) {
    Compressed *matrix = TAKE(Compressed, 1);
    *matrix = (Compressed){.i = ints(4), .x = ints(1), .p = ints(2), .last = rows_of(1), .n = 1};
    matrix->p[1] = 4;
    matrix->last->v[0] = 1;
    Compressed *mirror = ASSERT_MADE(um_mirror(matrix));
    RUN(set_filled, 1, mirror, 5);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Compressed.i");
    ASSERT_PULLS(set_filled, mirror, matrix, 2);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, takes_a_shorter_trailing_array_but_no_longer_one) {
    Packet *packet = (Packet *)ints(5);
    packet->n = 4;
    Packet *mirror = ASSERT_MADE(um_mirror(packet));
    RUN(set_packet_length, 1, mirror, 5);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Packet.v");
    ASSERT_PULLS(set_packet_length, mirror, packet, 2);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, puts_no_device_address_in_a_pointer_that_has_gone_out_of_use) {
    Page *page = TAKE(Page, 1);
    *page = (Page){.used = 1, .values[0] = row_of(2), .children[1] = TAKE(Page, 1)};
    Page *mirror = ASSERT_MADE(um_mirror(page));
    ASSERT_PULLS(set_used, mirror, page, 0);
    ASSERT_PULLS(set_used, mirror, page, 0);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, never_changes_a_host_field) {
    Sides sides = {.host = stdin};
    Sides *mirror = ASSERT_MADE(um_mirror(&sides));
    RUN(use_sides, 1, mirror);
    sides.host = stdout;
    ASSERT_OK(um_pull(mirror));
    cr_assert(sides.data == -1 && sides.host == stdout);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, skips_the_targets_of_pointers_to_const) {
    static const int keys[] = {4, 5, 6};
    Lookup lookup = {3, keys, ints(3)};
    Lookup *mirror = ASSERT_MADE(um_mirror(&lookup));
    RUN(spoil_keys, 1, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert_arr_eq(lookup.hits, keys, sizeof keys);
    cr_assert_eq(lookup.keys, keys);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, takes_a_target_that_is_also_reached_without_const) {
    int *v = ints(3);
    Lookup lookup = {3, v, v};
    Lookup *mirror = ASSERT_MADE(um_mirror(&lookup));
    RUN(spoil_keys, 1, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(v[2], -1);
    ASSERT_OK(um_delete(mirror));
}

/* The pointer to const comes first, and stays, so the tail is found through it. */
TidyTest(pull, takes_a_tail_for_as_long_as_it_is_also_reached_without_const) {
    for (int n = 3; n < 1 << 20; n += 1 << 19) {
        Packet *packet = um_new(Packet, .n = n);
        Relay relay = {.seen = packet}, *mirror = ASSERT_MADE(um_mirror(&relay));
        for (int step = 0; step < 8; step++) {
            relay.held = step % 2 ? packet : NULL;
            relay.values = step & 2 ? &packet->v[n - 1] : NULL;
            relay.n = relay.values != NULL;
            packet->v[0] = packet->v[n - 1] = 1;
            ASSERT_OK(um_push(mirror));
            packet->v[0] = packet->v[n - 1] = 2;
            ASSERT_OK(um_pull(mirror));
            cr_assert_eq(packet->v[0], relay.held ? 1 : 2, "step %d", step);
            cr_assert_eq(packet->v[n - 1], relay.held || relay.values ? 1 : 2, "step %d", step);
        }
        ASSERT_OK(um_delete(mirror));
        ASSERT_OK(um_delete(packet));
    }
}

TidyTest(pull, leaves_a_string_literal_alone) {
    Label label = {"literal", 0};
    Label *mirror = ASSERT_MADE(um_mirror(&label));
    RUN(use_label, 1, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(label.uses, 1);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, writes_no_page_of_an_array_in_which_nothing_differs) {
    enum { PAGE = 65536, PER_PAGE = PAGE / sizeof(int), SIZE = 3 * PAGE };
    int *v = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(v, MAP_FAILED);
    cr_assert_eq(mprotect(v + PER_PAGE, PAGE, PROT_READ), 0);
    Row row = {3 * PER_PAGE, v};
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    RUN(add_to_row, PER_PAGE, mirror, 8);
    v[2L * PER_PAGE] = 1;
    ASSERT_OK(um_pull(mirror));
    cr_assert(v[PER_PAGE - 1] == 8 && v[2L * PER_PAGE] == 0);
    ASSERT_OK(um_delete(mirror));
    cr_assert_eq(munmap(v, SIZE), 0);
}

TidyTest(pull, gives_host_pointers_to_what_a_kernel_has_unlinked_and_keeps_its_host_fields) {
    Task *first = TAKE(Task, 1);
    Task *dropped = first->next = TAKE(Task, 1);
    Packet *settings = (Packet *)ints(2);
    const int setting = settings->v[0];
    settings->n = 1;
    first->settings = settings;
    *dropped = (Task){stdin, {NULL, stdout}, {{HOLDS_TEXT, .text = "text"}}, settings, NULL};
    Task *mirror = ASSERT_MADE(um_mirror(first));
    RUN(drop_second_task, 1, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert(first->next == NULL && dropped->next == first && dropped->settings == settings);
    cr_assert(dropped->log == stdin && dropped->handles[1] == stdout && settings->v[0] == setting);
    cr_assert_str_eq(dropped->payload[0].text, "text");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, translates_unaligned_links_unlinked_ones_too) {
    Packed *first = TAKE(Packed, 1);
    Packed *dropped = TAKE(Packed, 1);
    Packed *third = TAKE(Packed, 1);
    int *v = ints(2);
    *first = (Packed){.next = dropped};
    *dropped = (Packed){2, v, 'b', third};
    Packed *mirror = ASSERT_MADE(um_mirror(first));
    RUN(drop_second_packed, 1, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert(first->next == third && dropped->next == first && dropped->v == v);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, carries_empty_pointers_through_a_change_of_shape) {
    Table *table = table_of(3);
    table->rows[0] = (Row){0, garbage()};
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_PULLS(set_row_length, mirror, table, 1, 0);
    ASSERT_PULLS(set_row_length, mirror, table, 2, 1);
    ASSERT_OK(um_delete(mirror));
}
