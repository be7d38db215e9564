/* um_new and its kin: zeros, defaults, designators, types and spaces. */
#include <string.h>

#include "harness/graphs.h"
#include "objects.um.h"

int next_serial;

static void assert_default_limits(const Limits *limits) {
    cr_assert_eq(limits->low, -1.5);
    cr_assert_eq(limits->high, 1L << 40);
}

static void assert_default_settings(const Settings *settings) {
    cr_assert_eq(settings->phase, GAS);
    cr_assert_eq(settings->bits, 5);
    cr_assert_eq(settings->other_bits, 0);
    assert_default_limits(&settings->inner);
    for (int k = 0; k < 4; k++) assert_default_limits(&settings->many[k / 2][k % 2]);
    cr_assert_eq(settings->numbers[15], 0);
}

TidyTest(new, a_whole_program_works) {
    World *w = ASSERT_MADE(um_new(World, .n_cells = 1000));
    w->cells[3].n = 8;
    w->cells[3].mass = ASSERT_MADE(um_new_array(float, 8));
    w->cells[3].mass[7] = 8;
    RUN(step, w->n_cells, w, 0.5F);
    cr_assert_eq(w->cells[3].mass[7], 6);
    ASSERT_OK(um_delete(w));
}

TidyTest(new, defaults_hold_throughout_objects_and_arrays) {
    Settings *one = ASSERT_MADE(um_new(Settings));
    Settings *many = ASSERT_MADE(um_new_array(Settings, 300));
    assert_default_settings(one);
    for (int k = 0; k < 300; k++) assert_default_settings(&many[k]);
    ASSERT_OK(um_delete(one));
    ASSERT_OK(um_delete(many));
}

TidyTest(new, defaults_are_evaluated_for_each_call) {
    for (next_serial = 1; next_serial < 3; next_serial++) {
        Ticket *ticket = ASSERT_MADE(um_new(Ticket));
        cr_assert_eq(ticket->serial, next_serial);
        cr_assert_str_eq(ticket->title, "untitled");
        ASSERT_OK(um_delete(ticket));
    }
}

TidyTest(new, reused_memory_is_zero) {
    for (int round = 0; round < 600; round++) {
        const size_t size = round % 50 ? 100 : 100000;
        unsigned char *bytes = ASSERT_MADE(um_new_array(unsigned char, size));
        cr_assert(bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
        memset(bytes, 0xff, size);
        ASSERT_OK(um_delete(bytes));
        if (round % 100 == 0) um_trim();
    }
}

TidyTest(new, a_designator_replaces_only_its_own_default_even_with_zero) {
    Settings *settings = ASSERT_MADE(um_new(Settings, .bits = 0, .many[1][0].low = 0));
    cr_assert_eq(settings->bits, 0);
    cr_assert_eq(settings->phase, GAS);
    cr_assert_eq(settings->many[1][0].low, 0);
    cr_assert_eq(settings->many[1][0].high, 1L << 40);
    ASSERT_OK(um_delete(settings));
}

TidyTest(new, designators_are_evaluated_once_from_left_to_right) {
    int n = 0;
    Settings *settings = ASSERT_MADE(um_new(
        Settings, .numbers[14] = n++, .numbers[13] = n++, .numbers[12] = n++, .numbers[11] = n++,
        .numbers[10] = n++, .numbers[9] = n++, .numbers[8] = n++, .numbers[7] = n++,
        .numbers[6] = n++, .numbers[5] = n++, .numbers[4] = n++, .numbers[3] = n++,
        .numbers[2] = n++, .numbers[1] = n++, .numbers[0] = n++, .inner.hits = 1, .inner.hits = 2));
    cr_assert_eq(n, 15);
    for (int k = 0; k < 15; k++) cr_assert_eq(settings->numbers[k], 14 - k);
    cr_assert_eq(settings->inner.hits, 2);
    ASSERT_OK(um_delete(settings));
}

TidyTest(new, every_argument_of_a_call_is_evaluated_once) {
    int n = 0;
    int m = 0;
    Row *rows = ASSERT_MADE(um_new_array_in((n++, UM_SPACE_PINNED), Row, (m++, 2)));
    rows = ASSERT_MADE(um_resize((n++, rows), (n++, 3)));
    cr_assert_eq(um_count((n++, rows)), 3);
    ASSERT_OK(um_check((n++, rows), .count = (n++, 1)));
    Row *mirror = ASSERT_MADE(um_mirror((n++, rows)));
    ASSERT_OK(um_push((n++, mirror), .part = (n++, rows)));
    cr_assert_eq(um_by_value((n++, mirror)).n, 0);
    ASSERT_OK(um_delete((n++, mirror)));
    ASSERT_OK(um_delete(um_clone((n++, rows))));
    ASSERT_OK(um_delete(rows));
    cr_assert(n == 12 && m == 1);
}

TidyTest(new, calls_nest_inside_designators) {
    Node *list = ASSERT_MADE(um_new(Node, .value = 1, .next = um_new(Node, .value = 2)));
    cr_assert_eq(list->value, 1);
    cr_assert_eq(list->next->value, 2);
    cr_assert_null(list->next->next);
    ASSERT_OK(um_delete(list));
}

TidyTest(new, any_spelling_of_a_type_will_do) {
    typedef Limits Alias;
    struct Limits *tagged = ASSERT_MADE(um_new(struct Limits));
    Alias *aliased = ASSERT_MADE(um_new(Alias));
    const Limits *constant = ASSERT_MADE(um_new(const Limits, .hits = 3));
    unsigned long *number = ASSERT_MADE(um_new(unsigned long));
    float **pointers = ASSERT_MADE(um_new_array(float *, 4));
    Phase *phase = ASSERT_MADE(um_new(enum Phase));
    assert_default_limits(tagged);
    assert_default_limits(aliased);
    assert_default_limits(constant);
    cr_assert(*number == 0 && pointers[3] == NULL && *phase == SOLID);
    const void *blocks[] = {tagged, aliased, constant, number, pointers, phase};
    for (int k = 0; k < 6; k++) ASSERT_OK(um_delete(blocks[k]));
}

TidyTest(new, objects_are_aligned_as_their_type_asks) {
    for (size_t count = 0; count < 5; count++) {
        struct vast *blocks = ASSERT_MADE(um_new_array(struct vast, count));
        cr_assert(is_aligned(blocks, 8192));
        blocks = ASSERT_MADE(um_resize(blocks, count + 9));
        struct vast *clone = ASSERT_MADE(um_clone(blocks));
        struct vast *mirror = ASSERT_MADE(um_mirror(blocks));
        cr_assert(is_aligned(blocks, 8192) && is_aligned(clone, 8192) && is_aligned(mirror, 8192));
        ASSERT_OK(um_delete(blocks));
        ASSERT_OK(um_delete(clone));
        ASSERT_OK(um_delete(mirror));
    }
}

TidyTest(new, empty_arrays_are_distinct_and_not_null) {
    Row *first = ASSERT_MADE(um_new_array(Row, 0));
    Row *second = ASSERT_MADE(um_new_array(Row, 0));
    cr_assert_neq(first, second);
    cr_assert_eq(um_count(first), 0);
    ASSERT_OK(um_check(first));
    cr_assert_eq(um_last_status(), UM_OK);
    ASSERT_OK(um_delete(first));
    ASSERT_OK(um_delete(second));
}

TidyTest(new, count_is_what_was_asked_for) {
    static const size_t counts[] = {1, 3, 17, 1000, 4097, 300001};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
        short *numbers = ASSERT_MADE(um_new_array(short, counts[k]));
        cr_assert_eq(um_count(numbers), counts[k]);
        cr_assert_eq(um_count((void *)numbers), counts[k]);
        ASSERT_OK(um_delete(numbers));
    }
    cr_assert_eq(um_count(NULL), 0);
    cr_assert_eq(um_last_status(), UM_OK);
}

TidyTest(new, count_refuses_what_is_not_the_start_of_a_live_block) {
    int *numbers = ASSERT_MADE(um_new_array(int, 4));
    ASSERT_REFUSED(um_count(ints(4)), UM_ERROR_ARGUMENT, "um_count");
    ASSERT_REFUSED(um_count(numbers + 1), UM_ERROR_ARGUMENT, "um_count");
    ASSERT_OK(um_delete(numbers));
    ASSERT_REFUSED(um_count(numbers), UM_ERROR_DANGLING, "deleted");
}

TidyTest(new, strdup_copies_a_string_where_the_gpu_can_read_it) {
    char *text = ASSERT_MADE(um_strdup("seven"));
    char *empty = ASSERT_MADE(um_strdup(""));
    cr_assert_str_eq(text, "seven");
    cr_assert_str_eq(empty, "");
    cr_assert_eq(um_count(text), 6);
    ASSERT_OK(um_check(text));
    ASSERT_OK(um_delete(text));
    ASSERT_OK(um_delete(empty));
    ASSERT_REFUSED(um_strdup(NULL), UM_ERROR_ARGUMENT, "NULL");
}

TidyTest(new, negative_and_overflowing_counts_are_refused) {
    ASSERT_REFUSED(um_new_array(int, -1), UM_ERROR_LENGTH, "-1");
    ASSERT_REFUSED(um_new_array(char, INT64_MIN), UM_ERROR_LENGTH);
    ASSERT_REFUSED(um_new_array(Settings, (size_t)1 << 61), UM_ERROR_LENGTH, "Settings");
}

TidyTest(new, more_than_any_machine_has_is_out_of_memory) {
    Row *held = ASSERT_MADE(um_new_array(Row, 1000));
    ASSERT_REFUSED(um_new_array(char, (size_t)1 << 60), UM_ERROR_MEMORY, "Row");
    ASSERT_OK(um_delete(held));
}

TidyTest(new, a_trailing_array_gets_room_for_its_length) {
    Train *by_default = ASSERT_MADE(um_new(Train));
    Train *given = ASSERT_MADE(um_new(Train, .n = 500));
    assert_default_limits(&by_default->cars[1].limits[2]);
    assert_default_limits(&given->cars[499].limits[2]);
    cr_assert_eq(um_count(given), 1);
    ASSERT_OK(um_check(given));
    ASSERT_OK(um_delete(by_default));
    ASSERT_OK(um_delete(given));
    ASSERT_REFUSED(um_new(Train, .n = -2), UM_ERROR_LENGTH, "Train.cars", "-2");
}

TidyTest(new, structs_with_trailing_arrays_make_no_array) {
    ASSERT_REFUSED(um_new_array(Train, 2), UM_ERROR_LENGTH, "Train", "um_new");
}

TidyTest(new, objects_in_pinned_memory_work_in_kernels) {
    World *w = ASSERT_MADE(um_new_in(UM_SPACE_PINNED, World, .n_cells = 1, .decay = 1));
    w->cells[0] = (Cell){1, ASSERT_MADE(um_new_array_in(UM_SPACE_PINNED, float, 1))};
    w->cells[0].mass[0] = 4;
    RUN(step, 1, w, 0.25F);
    cr_assert_eq(w->cells[0].mass[0], 3);
    ASSERT_OK(um_delete(w));
}

TidyTest(new, objects_in_device_memory_get_their_defaults_and_fields) {
    Settings *one = ASSERT_MADE(um_new_in(UM_SPACE_DEVICE, Settings, .inner.hits = 9));
    Settings *many = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, Settings, 3000));
    Settings *seen = ASSERT_MADE(um_new_array(Settings, 3000));
    memset(seen, 0xff, 3000 * sizeof *seen);
    cr_assert_eq(um_count(many), 3000);
    ASSERT_OK(um_check(many));
    RUN(copy_settings, 3000, seen, many);
    RUN(copy_settings, 1, seen, one);
    for (int k = 0; k < 3000; k++) assert_default_settings(&seen[k]);
    cr_assert(seen[0].inner.hits == 9 && seen[1].inner.hits == 0);
    ASSERT_OK(um_delete(one));
    ASSERT_OK(um_delete(many));
    ASSERT_OK(um_delete(seen));
}

TidyTest(new, device_memory_refuses_followed_pointers_and_hooks) {
    ASSERT_REFUSED(um_new_in(UM_SPACE_DEVICE, Row), UM_ERROR_ARGUMENT, "Row", "UM_SPACE_DEVICE");
    ASSERT_REFUSED(um_new_array_in(UM_SPACE_DEVICE, Kit, 2), UM_ERROR_ARGUMENT, "Kit");
}

TidyTest(new, managed_memory_is_there_if_the_build_has_it) {
#if UM_MANAGED
    Limits *limits = ASSERT_MADE(um_new_in(UM_SPACE_MANAGED, Limits));
    assert_default_limits(limits);
    ASSERT_OK(um_delete(limits));
#else
    ASSERT_REFUSED(um_new_in(UM_SPACE_MANAGED, Limits), UM_ERROR_UNSUPPORTED, "UM_MANAGED");
#endif
}

TidyTest(new, an_unknown_space_is_refused) {
    ASSERT_REFUSED(um_new_in((um_space)99, Limits), UM_ERROR_ARGUMENT, "99");
    ASSERT_REFUSED(um_new_array_in((um_space)99, int, 1), UM_ERROR_ARGUMENT, "99");
}

TidyTest(new, construct_overwrites_what_the_stack_held) {
    Settings settings;
    memset(&settings, 0xff, sizeof settings);
    ASSERT_OK(um_construct(&settings, .inner.hits = 4));
    assert_default_settings(&settings);
    cr_assert_eq(settings.inner.hits, 4);
    ASSERT_OK(um_destruct(&settings));
}

TidyTest(new, construct_refuses_null_and_deleted_memory) {
    Settings *settings = ASSERT_MADE(um_new(Settings));
    ASSERT_OK(um_delete(settings));
    ASSERT_FAILS(um_construct((Settings *)NULL), UM_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(um_construct(settings), UM_ERROR_DANGLING, "deleted");
    ASSERT_FAILS(um_destruct(settings), UM_ERROR_DANGLING, "deleted");
}

TidyTest(new, construct_works_in_a_kernel) {
    Settings *settings = ASSERT_MADE(um_new_array(Settings, 70));
    memset(settings, 0xff, 70 * sizeof *settings);
    RUN(construct_settings, 70, settings);
    for (int k = 0; k < 70; k++) {
        assert_default_settings(&settings[k]);
        cr_assert(settings[k].numbers[0] == k && settings[k].numbers[1] == GAS);
    }
    ASSERT_OK(um_delete(settings));
}

TidyTest(new, a_trailing_array_works_in_device_memory) {
    Packet *packet = ASSERT_MADE(um_new_in(UM_SPACE_DEVICE, Packet, .n = 3000, .v[1] = 7));
    Packet *twin = ASSERT_MADE(um_new(Packet, .n = 3000, .v[1] = 7));
    ASSERT_SAME(Packet, packet, twin);
    ASSERT_OK(um_delete(packet));
    ASSERT_OK(um_delete(twin));
}

TidyTest(new, construct_refuses_too_little_room_and_memory_that_is_closed_to_the_host) {
    Limits *small = ASSERT_MADE(um_new(Limits));
    Limits *hidden = ASSERT_MADE(um_new_in(UM_SPACE_DEVICE, Limits));
    Train train;
    ASSERT_FAILS(um_construct((Settings *)small), UM_ERROR_LENGTH, "Settings");
    ASSERT_FAILS(um_construct(hidden), UM_ERROR_ARGUMENT, "closed to the host");
    ASSERT_FAILS(um_construct(&train), UM_ERROR_LENGTH, "Train");
    ASSERT_OK(um_destruct((Train *)NULL));
    ASSERT_OK(um_delete(small));
    ASSERT_OK(um_delete(hidden));
}

TidyTest(new, strdup_refuses_a_string_that_is_unended_or_deleted) {
    char *text = ASSERT_MADE(um_strdup("ab"));
    text[2] = 'c';
    ASSERT_REFUSED(um_strdup(text), UM_ERROR_LENGTH, "3");
    ASSERT_OK(um_delete(text));
    ASSERT_REFUSED(um_strdup(text), UM_ERROR_DANGLING, "deleted");
}
