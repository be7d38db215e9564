/* um_resize. */
#include "harness/graphs.h"
#include "odd_objects.um.h"

TidyTest(resize, keeps_the_elements_through_every_size) {
    int *numbers = ASSERT_MADE(um_new_array(int, 0));
    size_t count = 0;
    for (size_t wanted = 1; wanted < 300000; wanted += 1 + wanted / 2) {
        numbers = ASSERT_MADE(um_resize(numbers, wanted));
        for (size_t k = 0; k < wanted; k++) cr_assert_eq(numbers[k], k < count ? (int)k + 1 : 0);
        for (; count < wanted; count++) numbers[count] = (int)count + 1;
        cr_assert_eq(um_count(numbers), wanted);
        ASSERT_LIVE(1);
    }
    ASSERT_OK(um_delete(numbers));
}

TidyTest(resize, gives_new_elements_after_a_shrink) {
    Limits *limits = ASSERT_MADE(um_new_array(Limits, 8));
    limits[6] = limits[7] = (Limits){.hits = 1};
    limits = ASSERT_MADE(um_resize(limits, 7));
    limits = ASSERT_MADE(um_resize(limits, 8));
    cr_assert(limits[6].hits == 1 && limits[7].hits == 0 && limits[7].low == -1.5);
    ASSERT_OK(um_delete(limits));
}

TidyTest(resize, constructs_and_destroys_what_elements_own) {
    Strip *strips = ASSERT_MADE(um_new_array(Strip, 2));
    const Limits *kept = strips[0].limits;
    strips = ASSERT_MADE(um_resize(strips, 100));
    ASSERT_LIVE(101);
    strips = ASSERT_MADE(um_resize(strips, 1));
    ASSERT_LIVE(2);
    cr_assert_eq(strips[0].limits, kept);
    strips = ASSERT_MADE(um_resize(strips, 0));
    ASSERT_LIVE(1);
    ASSERT_OK(um_delete(strips));
}

TidyTest(resize, spares_a_block_that_a_kept_element_shares_with_a_dropped_one) {
    heap_use_um();
    Row *rows = TAKE(Row, 2);
    rows[0] = rows[1] = row_of(3);
    rows = ASSERT_MADE(um_resize(rows, 1));
    ASSERT_OK(um_check(rows));
    ASSERT_OK(um_delete(rows));
}

static size_t tally;

int is_tallied(int wanted) {
    tally++;
    return wanted;
}

static Tallied *tallied_array(size_t count) {
    Tallied *all = ASSERT_MADE(um_new_array(Tallied, count));
    for (size_t i = 0; i < count; i++)
        all[i] = (Tallied){1, ASSERT_MADE(um_new(int)), ASSERT_MADE(um_new_array(int, 99)), NULL};
    return all;
}

TidyTest(resize, evaluates_no_annotation_of_kept_elements_that_share_nothing) {
    enum { COUNT = 500 };
    Tallied *all = tallied_array(COUNT);
    for (size_t count = COUNT; count-- > 1;) {
        all[0].lent = all[count].first;
        all = ASSERT_MADE(um_resize(all, count));
    }
    cr_assert_eq(tally, COUNT - 1);
    ASSERT_LIVE(3);
    ASSERT_OK(um_delete(all));
}

TidyTest(resize, spares_for_good_what_was_shared_at_the_time) {
    enum { COUNT = 200 };
    Tallied *all = tallied_array(COUNT), *moved = ASSERT_MADE(um_new_array(Tallied, COUNT));
    for (size_t count = COUNT; count > 0; count--) {
        const size_t leaving = count / 3;
        moved[count - 1] = all[leaving];
        all[leaving] = leaving == count - 1 ? (Tallied){0} : all[count - 1];
        all = ASSERT_MADE(um_resize(all, count - 1));
    }
    cr_assert_leq(tally, 3 * COUNT);
    ASSERT_OK(um_delete(all));
    ASSERT_LIVE(1 + 2 * COUNT);
    ASSERT_OK(um_delete(moved));
}

TidyTest(resize, spares_what_is_shared_through_any_live_pointer) {
    Tallied *all = tallied_array(4);
    ASSERT_OK(um_delete(all[1].second));
    ASSERT_OK(um_delete(all[2].first));
    all[1].second = all[3].first;
    all[2] = (Tallied){.wanted = 0, .first = all[3].second, .second = all[2].second};
    all = ASSERT_MADE(um_resize(all, 3));
    ASSERT_LIVE(6);
    ASSERT_OK(um_check(all));
    ASSERT_OK(um_delete(all));

    heap_use_um();
    Table *tables = TAKE(Table, 3);
    Sheaf *sheaves = TAKE(Sheaf, 2);
    for (int i = 1; i < 3; i++) tables[i] = (Table){.n = 1, .rows = TAKE(Row, 1)};
    tables[1].rows[0] = tables[2].rows[0] = row_of(3);
    sheaves[0] = sheaves[1] = (Sheaf){1, {row_of(3)}};
    tables = ASSERT_MADE(um_resize(tables, 2));
    sheaves = ASSERT_MADE(um_resize(sheaves, 1));
    ASSERT_OK(um_check(tables));
    ASSERT_OK(um_check(sheaves));
    ASSERT_OK(um_delete(tables));
    ASSERT_OK(um_delete(sheaves));
}

TidyTest(resize, spares_the_array_when_a_dropped_element_points_at_its_start) {
    Node *nodes = ASSERT_MADE(um_new_array(Node, 3));
    nodes[0].value = 7;
    nodes[2].next = nodes;
    nodes = ASSERT_MADE(um_resize(nodes, 2));
    cr_assert_eq(nodes[0].value, 7);
    ASSERT_OK(um_delete(nodes));
}

TidyTest(resize, to_the_same_count_changes_nothing) {
    Strip *strips = ASSERT_MADE(um_new_array(Strip, 2));
    strips[1].limits[2].hits = 4;
    strips = ASSERT_MADE(um_resize(strips, 2));
    cr_assert_eq(strips[1].limits[2].hits, 4);
    ASSERT_OK(um_delete(strips));
}

TidyTest(resize, of_null_makes_an_array) {
    Strip *strips = ASSERT_MADE(um_resize((Strip *)NULL, 3));
    cr_assert_eq(um_count(strips[2].limits), 3);
    ASSERT_OK(um_delete(strips));
}

TidyTest(resize, changes_the_room_that_lengths_are_held_against) {
    Row *row = ASSERT_MADE(um_new(Row, .n = 8, .v = um_new_array(int, 8)));
    row->v = ASSERT_MADE(um_resize(row->v, 7));
    ASSERT_FAILS(um_check(row), UM_ERROR_LENGTH, "Row.v", "8", "7");
    row->v = ASSERT_MADE(um_resize(row->v, 8));
    ASSERT_OK(um_check(row));
    ASSERT_OK(um_delete(row));
}

TidyTest(resize, that_moves_leaves_the_old_address_dead) {
    Row *row = ASSERT_MADE(um_new(Row, .n = 2, .v = um_new_array(int, 2)));
    int *moved = ASSERT_MADE(um_resize(row->v, 1000000));
    cr_assert_neq(moved, row->v);
    ASSERT_FAILS(um_check(row), UM_ERROR_DANGLING, "Row.v");
    row->v = moved;
    ASSERT_OK(um_delete(row));
}

TidyTest(resize, works_in_device_memory) {
    Settings *seen = ASSERT_MADE(um_new_array(Settings, 500));
    Settings *hidden = ASSERT_MADE(um_new_in(UM_SPACE_DEVICE, Settings, .inner.hits = 6));
    hidden = ASSERT_MADE(um_resize(hidden, 600));
    hidden = ASSERT_MADE(um_resize(hidden, 500));
    seen[499].phase = SOLID;
    RUN(copy_settings, 500, seen, hidden);
    cr_assert(seen[0].inner.hits == 6 && seen[1].inner.hits == 0 && seen[499].phase == GAS);
    ASSERT_OK(um_delete(hidden));
    ASSERT_OK(um_delete(seen));
}

TidyTest(resize, that_fails_leaves_the_array_valid) {
    heap_use_um();
    Table *tables = TAKE(Table, 2);
    tables[1] = (Table){.n = -3, .rows = rows_of(1)};
    heap_photograph();
    ASSERT_REFUSED(um_resize(tables, -1), UM_ERROR_LENGTH, "um_resize", "-1");
    ASSERT_REFUSED(um_resize(tables, (size_t)1 << 61), UM_ERROR_LENGTH);
    ASSERT_REFUSED(um_resize(tables, (size_t)1 << 56), UM_ERROR_MEMORY);
    ASSERT_REFUSED(um_resize(tables, 1), UM_ERROR_LENGTH, "[1].rows", "-3");
    ASSERT_AS_PHOTOGRAPHED();
    cr_assert_eq(um_count(tables), 2);
    ASSERT_LIVE(3);
    tables[1].n = 1;
    ASSERT_OK(um_delete(tables));
}

TidyTest(resize, refuses_what_is_not_a_live_array_of_that_type) {
    Row *rows = ASSERT_MADE(um_new_array(Row, 2));
    Row *mirror = ASSERT_MADE(um_mirror(rows));
    Train *train = ASSERT_MADE(um_new(Train));
    ASSERT_REFUSED(um_resize(ints(2), 3), UM_ERROR_ARGUMENT, "um_resize");
    ASSERT_REFUSED(um_resize(rows + 1, 3), UM_ERROR_ARGUMENT, "Row");
    ASSERT_REFUSED(um_resize((Limits *)rows, 3), UM_ERROR_ARGUMENT, "Row", "Limits");
    ASSERT_REFUSED(um_resize(mirror, 3), UM_ERROR_ARGUMENT, "mirror");
    ASSERT_REFUSED(um_resize(train, 2), UM_ERROR_ARGUMENT, "Train");
    ASSERT_OK(um_delete(train));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(rows));
    ASSERT_REFUSED(um_resize(rows, 3), UM_ERROR_DANGLING, "deleted");
}
