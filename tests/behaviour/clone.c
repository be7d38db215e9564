/* um_clone, beyond what the tests of shapes show. */
#include <string.h>
#include <wchar.h>

#include "harness/graphs.h"
#include "lengths.um.h"
#include "links.um.h"
#include "objects.um.h"

TidyTest(clone, copies_from_the_stack_and_from_literals) {
    const Label label = {"literal", 3};
    Label *clone = ASSERT_MADE(um_clone(&label));
    cr_assert_neq(clone->text, label.text);
    RUN(set_letter, 1, clone, 0, 'L');
    cr_assert_str_eq(clone->text, "Literal");
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, copies_a_wide_string_past_its_zero_bytes) {
    Prompt *clone = ASSERT_MADE(um_clone(&((Prompt){.wide = L"\u0100\u0200a"})));
    cr_assert_eq(wcscmp(clone->wide, L"\u0100\u0200a"), 0);
    ASSERT_OK(um_check(clone));
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, keeps_null_null_and_empty_not_null) {
    Row rows[] = {{5, NULL}, {0, garbage()}};
    Row *clone = ASSERT_MADE(um_clone(rows, .count = 2));
    cr_assert(clone[0].n == 5 && clone[0].v == NULL);
    cr_assert(clone[1].v != NULL && clone[1].v != garbage());
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, has_the_spare_room_and_zeros_in_it) {
    Stack *clone = ASSERT_MADE(um_clone(stack_of(2, 300)));
    for (int k = 2; k < 300; k++) cr_assert_eq(clone->v[k], 0);
    RUN(stack_up, 1, clone, 298);
    ASSERT_OK(um_check(clone));
    cr_assert_eq(clone->v[299], 1297);
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, keeps_host_and_device_pointers_as_they_are) {
    int *counter = ASSERT_MADE(um_new(int));
    Sides sides = {.host = &sides, .device = counter};
    Sides *clone = ASSERT_MADE(um_clone(&sides));
    cr_assert(clone->host == &sides && clone->device == counter);
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(counter));
}

TidyTest(clone, keeps_the_offsets_of_ranges_that_overlap_or_touch) {
    char *bytes = (char *)ints(64);
    int *v = (int *)(bytes + 4);
    Row rows[] = {{4, v + 10}, {6, v}, {4, v + 6}, {9, v + 2}};
    Row *clone = ASSERT_MADE(um_clone(rows, .count = 4));
    for (int k = 0; k < 4; k++) cr_assert_eq(clone[k].v - clone[1].v, rows[k].v - v);
    cr_assert_eq(memcmp(clone[1].v, v, 14 * sizeof *v), 0);
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, keeps_a_target_aligned_behind_an_odd_range_that_touches_it) {
    Line *lines = TAKE(Line, 3);
    char *tag = memcpy((char *)&lines[1] - 3, "ab", 3);
    Cache *clone = ASSERT_MADE(um_clone(&((Cache){tag, &lines[1]})));
    cr_assert(is_aligned(clone->lines, 512));
    cr_assert_eq(clone->tag + 3, (char *)clone->lines);
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, gives_a_pointer_no_more_room_than_its_own_range) {
    int *v = ints(8);
    Row rows[] = {{4, v}, {4, v + 4}};
    Row *clone = ASSERT_MADE(um_clone(rows, .count = 2));
    clone[0].n = 5;
    ASSERT_FAILS(um_check(clone), UM_ERROR_LENGTH, "[0].v", "5", "4");
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, can_be_deleted_when_its_root_lay_in_the_middle_of_a_range) {
    Node *nodes = TAKE(Node, 3);
    nodes[1] = (Node){1, &nodes[0]};
    nodes[0] = (Node){0, &nodes[2]};
    nodes[2] = (Node){2, NULL};
    Node *clone = ASSERT_MADE(um_clone(&nodes[1]));
    cr_assert(clone->next == clone - 1 && clone->next->next == clone + 1);
    cr_assert_eq(um_count(clone), 1);
    ASSERT_SAME(Node, clone, &nodes[1]);
    ASSERT_FAILS(um_delete(clone->next), UM_ERROR_ARGUMENT, "clone");
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, refuses_to_delete_or_resize_its_parts) {
    Table *clone = ASSERT_MADE(um_clone(table_of(2)));
    ASSERT_FAILS(um_delete(clone->rows), UM_ERROR_ARGUMENT, "clone");
    ASSERT_FAILS(um_delete(clone->rows[1].v), UM_ERROR_ARGUMENT, "clone");
    ASSERT_REFUSED(um_resize(clone->rows, 5), UM_ERROR_ARGUMENT, "clone");
    ASSERT_REFUSED(um_resize(clone, 2), UM_ERROR_ARGUMENT, "clone");
    ASSERT_OK(um_check(clone));
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, its_parts_are_roots_of_their_own_range) {
    Table *table = table_of(3);
    Table *clone = ASSERT_MADE(um_clone(table));
    ASSERT_OK(um_check(clone->rows, .count = 3));
    ASSERT_FAILS(um_check(clone->rows[0].v, .count = 100000), UM_ERROR_LENGTH);
    ASSERT_SAME(Row, &clone->rows[2], &table->rows[2]);
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, takes_attached_blocks_with_it) {
    Table *clone = ASSERT_MADE(um_clone(table_of(3)));
    clone->rows[1] = (Row){50, ASSERT_MADE(um_new_array(int, 50))};
    ASSERT_OK(um_check(clone));
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, is_owned_by_an_object_that_points_at_its_root) {
    Node *clone = ASSERT_MADE(um_clone(list_of(3)));
    clone->next->next->next = ASSERT_MADE(um_new(Node));
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Node, .next = clone))));
}

TidyTest(clone, is_not_owned_by_an_object_that_points_at_a_part) {
    Node *clone = ASSERT_MADE(um_clone(list_of(3)));
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Node, .next = clone->next))));
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, its_parts_die_with_it) {
    Table *clone = ASSERT_MADE(um_clone(table_of(2)));
    Row *outside = ASSERT_MADE(um_new(Row, .n = 1, .v = clone->rows[1].v));
    ASSERT_OK(um_delete(clone));
    ASSERT_FAILS(um_check(outside), UM_ERROR_DANGLING, "Row.v");
    ASSERT_FAILS(um_delete(clone), UM_ERROR_DANGLING);
    ASSERT_OK(um_delete(outside));
}

TidyTest(clone, relocates_a_view_into_spare_room) {
    Vector vector = {.begin = ints(9)};
    vector.end = vector.begin;
    vector.limit = vector.begin + 9;
    Vector *clone = ASSERT_MADE(um_clone(&vector));
    cr_assert(clone->end == clone->begin && clone->limit == clone->begin + 9);
    cr_assert_neq(clone->begin, vector.begin);
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, keeps_the_ends_of_an_empty_vector_together) {
    int *nothing = ints(1);
    Vector *clone = ASSERT_MADE(um_clone(&((Vector){nothing, nothing, nothing})));
    cr_assert(clone->begin != NULL && clone->end == clone->begin && clone->limit == clone->begin);
    ASSERT_OK(um_check(clone));
    ASSERT_OK(um_delete(clone));
    clone = ASSERT_MADE(um_clone(&((Vector){NULL, NULL, NULL})));
    cr_assert(!clone->begin && !clone->end && !clone->limit);
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, refuses_null_and_memory_that_the_host_cannot_read) {
    Row *mirror = ASSERT_MADE(um_mirror(rows_of(1)));
    int *hidden = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 2));
    ASSERT_REFUSED(um_clone((Row *)NULL), UM_ERROR_ARGUMENT, "NULL");
    ASSERT_REFUSED(um_clone(mirror), UM_ERROR_ARGUMENT, "mirror");
    ASSERT_REFUSED(um_clone(&((Row){2, hidden})), UM_ERROR_ARGUMENT, "Row.v", "UM_DEVICE");
    ASSERT_OK(um_delete(hidden));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(clone, gives_a_trailing_array_no_more_room_than_it_had) {
    Packet *packet = (Packet *)TAKE(int, 4);
    packet->n = 3;
    Packet *clone = ASSERT_MADE(um_clone(packet));
    clone->n = 4;
    ASSERT_REFUSED(um_clone(clone), UM_ERROR_LENGTH, "Packet.v");
    ASSERT_OK(um_delete(clone));
}

TidyTest(clone, takes_blocks_attached_behind_its_borrowed_pointers_but_borrows_outside_it) {
    Machine *clone = ASSERT_MADE(um_clone(&((Machine){.rented = TAKE(Part, 1)})));
    clone->rented->note = ASSERT_MADE(um_strdup("attached"));
    ASSERT_OK(um_delete(clone));
    clone = ASSERT_MADE(um_clone(&((Machine){0})));
    Part *rented = clone->rented = ASSERT_MADE(um_new(Part));
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(rented));
}
