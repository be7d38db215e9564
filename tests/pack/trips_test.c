/* What survives the way through an image. */
#include <stdlib.h>

#include "trips.h"

static Table *make_table(int n_rows, int width) {
    Table *table = LASTING(Table, 1);
    *table = (Table){.n = n_rows, .rows = LASTING(Row, n_rows)};
    for (int i = 0; i < n_rows; i++) {
        table->rows[i] = (Row){width, LASTING(int, width)};
        for (int k = 0; k < width; k++) table->rows[i].v[k] = i + k;
    }
    return table;
}

TidyTest(trips, give_a_clone_whose_parts_have_only_their_own_room) {
    Table *table = TRIP(Table, make_table(3, 5));
    cr_assert(table->rows[2].v[4] == 6 && um_count(table) == 1);
    ASSERT_HOLDS(leak_report(), "Table", "trips_test.c");
    ASSERT_FAILS(um_delete(table->rows), UM_ERROR_ARGUMENT, "clone of Table");
    table->rows[1].n = 6;
    ASSERT_FAILS(um_check(table), UM_ERROR_LENGTH, "Table.rows[1].v");
    table->rows[1].v = ASSERT_MADE(um_new_array(int, 6));
    ASSERT_OK(um_delete(table));
}

TidyTest(trips, keep_numbers_off_the_pages_of_links) {
    Table *table = TRIP(Table, make_table(2, 2000));
    cr_assert_gt((uintptr_t)table->rows[0].v / 4096, (uintptr_t)&table->rows[1].v / 4096);
    ASSERT_OK(um_delete(table));
}

TidyTest(trips, cross_buffers_at_every_offset) {
    const unsigned char *bytes = lasting(1 << 18, 'x');
    for (size_t count = (128 << 10) - 70; count < (128 << 10) - 40; count++) {
        const image sent = PACKED(bytes, .count = count);
        const uint64_t checksum = image_word(sent, sent.size - CHECKSUM_SIZE);
        cr_assert_eq(image_word(image_seal(sent), sent.size - CHECKSUM_SIZE), checksum);
        unsigned char *arrived = UNPACKED(unsigned char, sent);
        cr_assert(um_count(arrived) == count && memcmp(arrived, bytes, count) == 0);
        ASSERT_OK(um_delete(arrived));
    }
    Table *table = TRIP(Table, make_table(3000, 77));
    cr_assert_eq(table->rows[2999].v[76], 3075);
    ASSERT_OK(um_delete(table));
}

TidyTest(trips, take_a_long_list) {
    enum { LENGTH = 200000 };
    Node *nodes = LASTING(Node, 2 * LENGTH);
    for (int i = 1; i < LENGTH; i++) nodes[2 * i] = (Node){i, &nodes[2 * i - 2]};
    Node *list = TRIP(Node, &nodes[2 * LENGTH - 2]);
    int expected = LENGTH;
    for (const Node *node = list; node; node = node->next) expected -= node->value == expected - 1;
    cr_assert_eq(expected, 0);
    ASSERT_OK(um_delete(list));
}

TidyTest(trips, take_roots_that_are_arrays_pointers_or_empty) {
    Row *rows = ASSERT_MADE(um_new_array(Row, 3));
    rows[2] = (Row){1, ASSERT_MADE(um_new(int))};
    Row *arrived = TRIP(Row, rows);
    cr_assert(um_count(arrived) == 3 && arrived[2].n == 1);
    const image none = PACKED(rows, .count = 0);
    Row *empty = UNPACKED(Row, none);
    cr_assert_eq(um_count(empty), 0);
    ASSERT_OK(um_delete(empty));
    ASSERT_OK(um_delete(arrived));
    ASSERT_OK(um_delete(rows));

    double *pointer = &(double){4.5};
    const image sent = PACKED(&pointer, );
    double **outer = UNPACKED(double *, sent);
    cr_assert_eq(**outer, 4.5);
    ASSERT_OK(um_delete(outer));
}

TidyTest(trips, keep_rows_of_one_block_together_and_a_root_inside_its_segment) {
    Table *table = make_table(3, 0);
    int *block = LASTING(int, 6);
    table->rows[0] = (Row){2, block + 4};
    table->rows[1] = (Row){4, block};
    table->rows[2] = (Row){0, block + 6};
    table = TRIP(Table, table);
    cr_assert_eq(table->rows[0].v, table->rows[1].v + 4);
    cr_assert_eq(table->rows[2].v, table->rows[1].v + 6);
    ASSERT_OK(um_delete(table));

    Node *nodes = LASTING(Node, 2);
    nodes[1].next = &nodes[0];
    Node *root = TRIP(Node, &nodes[1]);
    cr_assert_eq(root->next, root - 1);
    ASSERT_OK(um_delete(root));
}

TidyTest(trips, tell_an_empty_block_from_the_end_of_the_one_before) {
    Table *plain = make_table(64, 0);
    Table *table = ASSERT_MADE(um_new(Table, .n = 64, .rows = um_new_array(Row, 64)));
    for (int i = 0; i < 64; i++) {
        const int n = i % 2 ? 0 : 2 + i % 4;
        plain->rows[i] = (Row){n, LASTING(int, n)};
        table->rows[i] = (Row){n, ASSERT_MADE(um_new_array(int, n))};
    }
    ASSERT_SAME_IMAGE(PACKED(table, ), PACKED(plain, ));
    ASSERT_OK(um_delete(TRIP(Table, table)));
    ASSERT_OK(um_delete(table));
}

TidyTest(trips, keep_views_aligned) {
    char *buffer = lasting(1000, 1);
    Model model = {640, buffer + 8, (float *)(buffer + 72), (double *)(buffer + 584), buffer + 9};
    Model *arrived = TRIP(Model, &model);
    cr_assert((uintptr_t)arrived->near % 64 == 0 && (uintptr_t)arrived->far % 64 == 0);
    cr_assert_eq(arrived->raw, (char *)arrived->buffer + 1);
    ASSERT_OK(um_delete(arrived));

    const Model shifted[] = {
        {100, buffer + 3, (float *)(buffer + 4), (double *)(buffer + 16), NULL},
        {97, buffer + 3, (float *)(buffer + 100), (double *)(buffer + 16), NULL},
        {6, buffer + 3, (float *)(buffer + 4), NULL, NULL}};
    for (int i = 0; i < 3; i++) {
        arrived = TRIP(Model, &shifted[i]);
        cr_assert((uintptr_t)arrived->near % 4 == 0 && (uintptr_t)arrived->far % 8 == 0);
        ASSERT_OK(um_delete(arrived));
    }
}

TidyTest(trips, take_packed_and_over_aligned_structs) {
    Packed *packed = LASTING(Packed, 2);
    packed[0] = (Packed){'a', &packed[1]};
    packed[1] = (Packed){'b', &packed[0]};
    packed = TRIP(Packed, packed);
    cr_assert(packed->next->tag == 'b' && packed->next->next == packed);
    ASSERT_OK(um_delete(packed));

    Counted counted[] = {{'a', 0}, {'b', 2}};
    ASSERT_OK(um_delete(TRIP(Counts, (&(Counts){counted, &counted[1], LASTING(float, 2)}))));

    Wide *wide = memset(aligned_alloc(_Alignof(Wide), sizeof(Wide)), 9, sizeof(Wide));
    wide->n = 3;
    ASSERT_OK(um_delete(TRIP(Wide, wide)));
    const image sent = PACKED(wide, );
    free(wide);
    wide = ASSERT_MADE(um_unpack(Wide, sent.bytes, sent.size, .max_spare = 0));
    cr_assert((uintptr_t)wide % _Alignof(Wide) == 0 && wide->bytes[2] == 9);
    ASSERT_OK(um_delete(wide));
}

TidyTest(trips, keep_pointers_into_structs) {
    Node *node = LASTING(Node, 1);
    Entry *entry = lasting(sizeof(Entry), 7);
    *node = (Node){5, node};
    Aliases *aliases = TRIP(Aliases, (&(Aliases){.node = node,
                                                 .number = &node->value,
                                                 .link = &node->next,
                                                 .entry = entry,
                                                 .bytes = (unsigned char *)entry}));
    cr_assert(aliases->number == &aliases->node->value && aliases->link == &aliases->node->next);
    cr_assert(aliases->bytes == (unsigned char *)aliases->entry && aliases->bytes[5] == 7);
    ASSERT_OK(um_delete(aliases));
}

TidyTest(trips, keep_live_objects_in_the_spare_room_of_a_pool) {
    Node *nodes = lasting(8 * sizeof(Node), 0xEE);
    nodes[5] = (Node){5, &nodes[2]};
    nodes[2] = (Node){2, NULL};
    Pool pools[] = {{.room = 8, .nodes = nodes, .head = &nodes[5]},
                    {.room = 8, .nodes = nodes},
                    {.room = 4, .nodes = nodes + 1}};
    Pools *arrived = TRIP(Pools, (&(Pools){3, pools}));
    const Pool *pool = arrived->pools;
    cr_assert(pool->head == &pool->nodes[5] && pool->head->next == &pool->nodes[2]);
    cr_assert(pool->nodes[2].value == 2 && pool->nodes[3].value == 0 &&
              pool->nodes[7].next == NULL);
    ASSERT_OK(um_delete(arrived));

    Mixed *all = LASTING(Mixed, 3);
    all[1] = (Mixed){.flag = 1, .choice = {1, {.word = "live"}}};
    MixedPool *mixed = TRIP(MixedPool, (&(MixedPool){3, all, &all[1], NULL}));
    cr_assert_str_eq(mixed->all[1].choice.as.word, "live");
    ASSERT_OK(um_delete(mixed));
}

TidyTest(trips, store_nothing_for_spare_room_and_limit_it) {
    Stack stack = {2, 1 << 20, LASTING(int, 1 << 20)};
    const image sent = PACKED(&stack, );
    cr_assert_lt(sent.size, 108);
    const size_t spare = ((1 << 20) - 2) * sizeof(int);
    ASSERT_REFUSED(um_unpack(Stack, sent.bytes, sent.size, .max_spare = spare - 1), UM_ERROR_FORMAT,
                   "4194296 bytes of spare", ".max_spare");
    Stack *arrived = ASSERT_MADE(um_unpack(Stack, sent.bytes, sent.size, .max_spare = spare));
    arrived->n = arrived->room;
    ASSERT_OK(um_check(arrived));
    cr_assert_eq(arrived->v[arrived->n - 1], 0);
    ASSERT_OK(um_delete(arrived));
}

/* Later rounds get the memory of earlier ones, whose spare room has been written. */
TidyTest(trips, zero_the_spare_room_between_rows_of_many_buffers) {
    enum { COUNT = 3000 };
    Stack *stacks = LASTING(Stack, COUNT);
    for (int i = 0; i < COUNT; i++) {
        const int n = i % 3 ? i * 7 % 500 : 0, room = n + (i % 5 ? i * 11 % 40 : 0);
        stacks[i] = (Stack){n, room, lasting(room * sizeof(int), -1)};
        for (int k = 0; k < n; k++) stacks[i].v[k] = i + k;
    }
    const image sent = PACKED(stacks, .count = COUNT);
    for (int round = 0; round < 5; round++) {
        Stack *arrived = UNPACKED(Stack, sent);
        size_t wrong = 0;
        for (int i = 0; i < COUNT; i++) {
            for (int k = 0; k < stacks[i].room; k++) {
                wrong += arrived[i].v[k] != (k < stacks[i].n ? i + k : 0);
                arrived[i].v[k] = -1;
            }
        }
        cr_assert_eq(wrong, 0);
        ASSERT_OK(um_delete(arrived));
        ASSERT_OK(um_sync());
    }
}

/* As when a library is rebuilt, and loaded again where it was. */
TidyTest(trips, tie_a_root_that_is_a_pointer_to_its_target_as_that_is_now) {
    static um_type target;
    target = *UM_ROOT_TYPE_((Node *)0);
    const uint64_t before = um_impl_pointer_to(&target, false)->fingerprint;
    target.fingerprint += 2;
    cr_assert_neq(um_impl_pointer_to(&target, false)->fingerprint, before);
}

TidyTest(trips, need_the_context_on_both_sides_and_the_clone_remembers_it) {
    const Sizes three = {3}, four = {4};
    static float values[] = {1, 2, 3};
    const Sized sized = {values};
    ASSERT_REFUSED(um_pack(&sized, &packed_size), UM_ERROR_ARGUMENT, "context");
    const image sent = PACKED(&sized, .context = &three);
    ASSERT_REFUSED(um_unpack(Sized, sent.bytes, sent.size), UM_ERROR_ARGUMENT, "context");
    ASSERT_REFUSED(um_unpack(Sized, sent.bytes, sent.size, .context = &four), UM_ERROR_FORMAT,
                   "Sized.values", "16 bytes");
    Sized *arrived = ASSERT_MADE(um_unpack(Sized, sent.bytes, sent.size, .context = &three));
    ASSERT_SAME_IMAGE(PACKED(arrived, ), sent);
    ASSERT_OK(um_delete(arrived));
}

/* Ranges that touch travel as one, so a length that is too great runs into the neighbour. */
TidyTest(trips, refuse_a_wrong_context_also_where_the_ranges_touch) {
    const Sizes three = {3}, four = {4};
    struct {
        float before[4];
        Sized sized;
        float after[3];
    } all = {.before = {0, 1, 2, 3}, .after = {1, 2, 3}};
    const struct {
        float *values;
        const char *cause;
    } layouts[] = {{all.before + 1, "overlaps"}, {all.after, "16 bytes"}};
    for (int i = 0; i < 2; i++) {
        all.sized.values = layouts[i].values;
        const image sent = PACKED(&all.sized, .context = &three);
        ASSERT_REFUSED(um_unpack(Sized, sent.bytes, sent.size, .context = &four), UM_ERROR_FORMAT,
                       "Sized.values", layouts[i].cause);
        Sized *arrived = ASSERT_MADE(um_unpack(Sized, sent.bytes, sent.size, .context = &three));
        cr_assert(arrived->values[0] == 1 && arrived->values[2] == 3);
        ASSERT_OK(um_delete(arrived));
    }
}

TidyTest(trips, take_annotations_that_call_functions) {
    Method *method = TRIP(Method, (&(Method){&(Text){"row"}, &make_table(1, 2)->rows[0]}));
    cr_assert_eq(((Row *)method->state)->v[1], 1);
    ASSERT_OK(um_delete(method));
}
