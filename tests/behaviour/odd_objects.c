/* Objects at the edges: ends of arrays, dead slots, blocks of bytes, hooks that
 * delete, and far designators. */
#include <string.h>

#include "harness/graphs.h"
#include "odd_objects.um.h"

TidyTest(ends, no_array_starts_where_another_ends) {
    for (size_t size = 16; size <= 1 << 20; size *= 2) {
        char *arrays[4];
        for (int i = 0; i < 2; i++) arrays[i] = ASSERT_MADE(um_new_array(char, size));
        for (int i = 2; i < 4; i++)
            arrays[i] = ASSERT_MADE(um_resize(um_new_array(char, size - 1), size));
        for (int i = 0; i < 4; i++)
            ASSERT_FAILS(um_delete(arrays[i] + size), UM_ERROR_ARGUMENT, "interior");
        for (int i = 0; i < 4; i++) ASSERT_OK(um_delete(arrays[i]));
    }
}

TidyTest(ends, an_empty_last_row_does_not_own_the_next_array) {
    int *all = ASSERT_MADE(um_new_array(int, 8)), *next = ASSERT_MADE(um_new_array(int, 8));
    Row *rows = ASSERT_MADE(um_new_array(Row, 2));
    rows[0] = (Row){8, all};
    rows[1] = (Row){0, all + 8};
    ASSERT_OK(um_delete(rows));
    ASSERT_OK(um_delete(next));
}

/* More than a run of slots holds, and enough for um_new to take its short path. */
enum { NEIGHBOURS = 2500 };

TidyTest(ends, an_empty_row_at_the_end_of_a_struct_owns_no_other_block) {
    static Octet *octets[NEIGHBOURS];
    static int *arrays[NEIGHBOURS];
    Row *rows = ASSERT_MADE(um_new_array(Row, NEIGHBOURS));
    for (int i = 0; i < NEIGHBOURS; i++) {
        octets[i] = um_new(Octet);
        arrays[i] = i % 2 ? um_new_array(int, 7) : NULL;
        rows[i] = (Row){0, octets[i]->values + 8};
    }
    ASSERT_OK(um_delete(rows));
    ASSERT_LIVE(NEIGHBOURS + NEIGHBOURS / 2);
    for (int i = 0; i < NEIGHBOURS; i++) um_delete(octets[i]), um_delete(arrays[i]);
}

TidyTest(ends, a_pointer_that_is_not_empty_owns_a_struct_that_follows_another) {
    Parcel *parcels = ASSERT_MADE(um_new_array(Parcel, 20));
    Octet **octets = ASSERT_MADE(um_new_array(Octet *, 20));
    for (int i = 0; i < 20; i++) {
        parcels[i] = (Parcel){sizeof(Octet), um_new(Octet), um_new(Octet), um_new(Octet)->values};
        octets[i] = um_new(Octet);
    }
    ASSERT_OK(um_delete(parcels, .context = &(int){8}));
    ASSERT_OK(um_delete(octets));
}

TidyTest(ends, an_empty_pointer_owns_the_array_that_was_made_after_a_struct) {
    Octet *before = ASSERT_MADE(um_new(Octet));
    ASSERT_OK(um_delete(um_new(Row, .v = um_new_array(int, 7))));
    ASSERT_LIVE(1);
    ASSERT_OK(um_delete(before));
}

TidyTest(ends, a_struct_that_counts_as_an_array_is_told_from_the_next) {
    Quartet *first = ASSERT_MADE(um_new(Quartet)), *second = ASSERT_MADE(um_new(Quartet));
    ASSERT_OK(um_delete(um_new(Quartets, .at = first + 1)));
    ASSERT_LIVE(2);
    ASSERT_OK(um_delete(um_new(Quartets, .at = second)));
    ASSERT_LIVE(1);
    ASSERT_OK(um_delete(first));
}

TidyTest(dead_slots, a_wrong_length_there_neither_fails_a_delete_nor_leaks) {
    const int wrong[] = {-1, 1000};
    for (int i = 0; i < 2; i++) {
        Harbour *harbour = ASSERT_MADE(um_new(Harbour, .used = 1, .berths[1].n_strips = 3));
        Berth *dead = &harbour->berths[1];
        dead->n = dead->n_strips = wrong[i];
        dead->moored[0] = garbage();
        ASSERT_OK(um_check(harbour));
        ASSERT_OK(um_delete(harbour));
        ASSERT_LIVE(0);
    }
}

static Row *owning_rows(size_t count) {
    Row *rows = ASSERT_MADE(um_new_array(Row, count));
    for (size_t i = 0; i < count; i++) rows[i] = (Row){1, um_new_array(int, 1)};
    return rows;
}

TidyTest(pointers_without_a_word, own_all_of_the_block_that_they_lead_to) {
    Row ***cube = ASSERT_MADE(um_new_array(Row **, 1));
    *cube = ASSERT_MADE(um_new_array(Row *, 4));
    for (size_t i = 0; i < 3; i++) (*cube)[i] = owning_rows(i);
    Row *clone = (*cube)[3] = ASSERT_MADE(um_clone((Row *)(Row[2]){0}, .count = 2));
    clone[1] = (Row){1, um_new_array(int, 1)};
    ASSERT_OK(um_delete(cube));
}

TidyTest(pointers_without_a_word, go_by_the_type_of_the_block) {
    void **list = NULL;
    for (int i = 0; i < 1000; i++) {
        void **pair = ASSERT_MADE(um_new_array(void *, 2));
        pair[0] = owning_rows(2);
        pair[1] = list;
        list = pair;
    }
    ASSERT_OK(um_delete(list));

    void **one = ASSERT_MADE(um_new(void *));
    Table *table = *one = ASSERT_MADE(um_new(Table, .n = 3, .rows = owning_rows(2)));
    ASSERT_FAILS(um_delete(one), UM_ERROR_LENGTH, "rows", "3");
    table->n = 2;
    ASSERT_OK(um_delete(one));
}

TidyTest(pointers_without_a_word, spare_what_the_kept_ones_share) {
    void **all = ASSERT_MADE(um_new_array(void *, 2));
    Row *kept = all[0] = owning_rows(2), *dropped = all[1] = owning_rows(2);
    ASSERT_OK(um_delete(dropped->v));
    dropped->v = kept[1].v;
    all = ASSERT_MADE(um_resize(all, 1));
    ASSERT_LIVE(4);
    cr_assert_eq(um_count(kept[1].v), 1);
    ASSERT_OK(um_delete(all));
}

static void *bytes(size_t size) {
    return ASSERT_MADE(um_new_array(char, size));
}

TidyTest(blocks_of_bytes, are_deleted_as_what_the_pointer_says) {
    Node *list = NULL;
    for (int i = 0; i < 5; i++) {
        Node *node = bytes(sizeof *node);
        node->next = list;
        list = node;
    }
    ASSERT_OK(um_delete((const Node *)list));
    ASSERT_LIVE(0);

    Row *rows = bytes(2 * sizeof *rows);
    for (int i = 0; i < 2; i++) rows[i] = (Row){1, bytes(sizeof(int))};
    ASSERT_FAILS(um_delete(rows, .count = 3), UM_ERROR_LENGTH, "Row");
    ASSERT_OK(um_delete(rows, .count = 2));
    ASSERT_OK(um_delete((Row *)bytes(0)));
}

TidyTest(blocks_of_bytes, go_alone_through_a_pointer_that_says_nothing) {
    Node *node = bytes(sizeof *node), *next = node->next = bytes(sizeof *node);
    ASSERT_OK(um_delete((void *)node));
    ASSERT_OK(um_delete((struct never_described *)next));
    ASSERT_OK(um_delete((struct never_described **)bytes(8)));
    ASSERT_OK(um_delete((void (**)(void))bytes(8)));
    ASSERT_OK(um_delete((double(*)[1 + um_count(NULL)]) bytes(8)));
    ASSERT_OK(um_delete(0));
    ASSERT_OK(um_delete(0L));
    ASSERT_OK(um_delete(0LL));
}

static Row *rows_in_bytes(size_t count) {
    Row *rows = bytes(count * sizeof *rows);
    for (size_t i = 0; i < count; i++) rows[i] = (Row){1, bytes(sizeof(int))};
    return rows;
}

TidyTest(blocks_of_bytes, need_a_count_where_later_elements_own_more) {
    Row *rows = rows_in_bytes(3);
    ASSERT_FAILS(um_delete(rows), UM_ERROR_LENGTH, "48 bytes", "Row", "element 1", ".count");
    ASSERT_LIVE(4);
    ASSERT_OK(um_delete(rows[1].v));
    ASSERT_FAILS(um_delete(rows), UM_ERROR_LENGTH, "element 2");
    ASSERT_OK(um_delete(rows[2].v));
    rows[2] = rows[0];
    ASSERT_OK(um_delete(rows));
}

TidyTest(blocks_of_bytes, need_a_count_where_later_elements_lead_further) {
    Row *all = rows_in_bytes(2), foreign = {1, bytes(sizeof(int))};
    Table *tables = bytes(2 * sizeof *tables);
    tables[0] = (Table){.n = 1, .rows = all};
    Row *const seconds[] = {all, all + 1, &foreign};
    for (int i = 0; i < 3; i++) {
        tables[1] = (Table){.n = i == 0 ? 2 : 1, .rows = seconds[i]};
        ASSERT_FAILS(um_delete(tables), UM_ERROR_LENGTH, "Table", ".count");
        ASSERT_LIVE(5);
    }
    tables[0].n = 2;
    ASSERT_OK(um_delete(tables, .count = 2));

    Sheaf *sheaves = bytes(2 * sizeof *sheaves);
    sheaves[1] = (Sheaf){1, {{1, bytes(sizeof(int))}}};
    ASSERT_FAILS(um_delete(sheaves), UM_ERROR_LENGTH, "Sheaf", ".count");
    ASSERT_OK(um_delete(sheaves, .count = 2));
}

TidyTest(blocks_of_bytes, may_hold_anything_after_one_struct) {
    Table *table = bytes(4096);
    for (size_t i = 0; i < 4096; i++) ((char *)table)[i] = (char)(i * 37);
    *table = (Table){.n = 2, .rows = (Row *)(table + 1)};
    for (int i = 0; i < 2; i++) table->rows[i] = (Row){1, bytes(sizeof(int))};
    ASSERT_OK(um_delete(table));

    Sheaf *sheaf = bytes(sizeof *sheaf + 4 * sizeof(Row));
    sheaf->n = 5;
    /* With its padding, a length may look like an address that can be read. */
    const uintptr_t address = (uintptr_t)&table;
    for (Row *row = sheaf->rows; row < sheaf->rows + sheaf->n; row++) {
        *row = (Row){1, row == &sheaf->rows[4] ? bytes(sizeof(int)) : NULL};
        if (!row->v) memcpy(row, &address, sizeof address);
    }
    ASSERT_OK(um_delete(sheaf));
    ASSERT_LIVE(0);

    Row *rows = rows_in_bytes(2);
    int *stranger = rows[1].v;
    ASSERT_OK(um_delete(rows, .count = 1));
    ASSERT_OK(um_delete(stranger));
}

TidyTest(blocks_of_bytes, too_short_for_their_struct_are_refused_if_it_owns_more) {
    int *number = bytes(sizeof *number);
    char *stump = bytes(offsetof(Tallied, second));
    memcpy(stump + offsetof(Tallied, first), &number, sizeof number);
    ASSERT_FAILS(um_delete((Tallied *)stump), UM_ERROR_LENGTH, "Tallied", "void *");
    ASSERT_OK(um_delete(number));
    ASSERT_OK(um_delete((Tallied *)stump));
}

TidyTest(blocks_of_bytes, that_hold_pointers_are_followed) {
    Row **one = bytes(sizeof(Row *));
    *one = rows_in_bytes(1);
    ASSERT_OK(um_delete(one));
    ASSERT_LIVE(0);

    Row ***outer = bytes(sizeof(Row **));
    *outer = bytes(sizeof(Row *));
    **outer = rows_in_bytes(1);
    ASSERT_OK(um_delete((const Row *const *const *)outer));
    ASSERT_LIVE(0);

    const char **names = bytes(3 * sizeof *names);
    for (int i = 0; i < 2; i++) names[i] = ASSERT_MADE(um_strdup("name"));
    ASSERT_FAILS(um_delete(names), UM_ERROR_LENGTH, "element 1", ".count");
    ASSERT_OK(um_delete(names, .count = 2));

    void ***anything = bytes(sizeof *anything);
    *anything = bytes(sizeof **anything);
    **anything = bytes(1);
    ASSERT_OK(um_delete(anything));
}

TidyTest(blocks_of_bytes, behind_pointers_without_a_word_are_refused_if_they_own_more) {
    Row **grid = ASSERT_MADE(um_new_array(Row *, 2));
    grid[1] = rows_in_bytes(2);
    ASSERT_FAILS(um_delete(grid), UM_ERROR_LENGTH, "[1]", "32 bytes", "delete them first");
    ASSERT_REFUSED(um_resize(grid, 1), UM_ERROR_LENGTH, "[1]", "32 bytes");
    ASSERT_LIVE(4);
    ASSERT_OK(um_delete(grid[1], .count = 2));
    grid[1] = NULL;
    ASSERT_OK(um_delete(grid));
}

TidyTest(blocks_of_bytes, behind_a_word_hold_what_it_says) {
    Row *rows = rows_in_bytes(3);
    int *beyond = rows[2].v;
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Shelf, .n = 2, .room = 3, .rows = rows))));
    ASSERT_OK(um_delete(beyond));

    Strip *strips = bytes(3 * sizeof *strips);
    for (int i = 0; i < 3; i++) strips[i] = (Strip){1, bytes(sizeof(Limits))};
    Limits *in_slack = strips[2].limits;
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Field, .n = 1, .room = 2, .strips = strips))));
    ASSERT_OK(um_delete(in_slack));
}

TidyTest(blocks_of_bytes, take_a_count_of_structs_without_pointers) {
    Octet *octets = bytes(2 * sizeof *octets);
    ASSERT_FAILS(um_delete(octets, .count = 3), UM_ERROR_LENGTH, "Octet");
    ASSERT_OK(um_delete(octets, .count = 2));
}

TidyTest(blocks_of_bytes, need_no_count_where_later_pointers_lead_to_no_more) {
    Row *pool = ASSERT_MADE(um_new_array(Row, 3));
    Row **index = bytes(2 * sizeof(Row *));
    for (int i = 0; i < 2; i++) index[i] = pool + 1 + i;
    pool[2] = (Row){1, bytes(sizeof(int))};
    ASSERT_FAILS(um_delete(index), UM_ERROR_LENGTH, "element 1", ".count");
    ASSERT_OK(um_delete(pool[2].v));
    pool[2].v = NULL;
    ASSERT_OK(um_delete(index));
    ASSERT_OK(um_delete(pool));
}

TidyTest(blocks_of_bytes, own_nothing_after_a_destruct) {
    Row *row = bytes(sizeof *row);
    ASSERT_OK(um_construct(row, .n = 1, .v = um_new_array(int, 1)));
    ASSERT_OK(um_destruct(row));
    cr_assert_null(row->v);
    ASSERT_OK(um_delete(row));
}

enum { BEES = 100 };
static int bees_ended;
static void (*on_hive_init)(Hive *), (*on_hive_fini)(Hive *);

void bee_fini(Bee *bee) {
    (void)bee;
    bees_ended++;
}

int hive_init(Hive *hive) {
    if (on_hive_init) on_hive_init(hive);
    return 0;
}

void hive_fini(Hive *hive) {
    if (on_hive_fini) on_hive_fini(hive);
}

int apiary_init(Apiary *apiary) {
    (void)apiary;
    return 1;
}

static void assert_bees_end_once(void) {
    ASSERT_REFUSED(um_new(Apiary, .first.n = BEES, .second.n = BEES), UM_ERROR_INIT);
    cr_assert_eq(bees_ended, 2 * BEES);
}

static Bee *strangers[2];

static void delete_bees_and_reuse_their_memory(Hive *hive) {
    ASSERT_OK(um_delete(hive->bees));
    hive->bees = NULL;
    um_trim();
    strangers[strangers[0] != NULL] = ASSERT_MADE(um_new_array(Bee, BEES));
}

TidyTest(failed_construction, forgets_a_block_that_a_fini_has_deleted) {
    on_hive_fini = delete_bees_and_reuse_their_memory;
    assert_bees_end_once();
    for (int i = 0; i < 2; i++) ASSERT_OK(um_delete(strangers[i]));
}

static void drop_a_bee(Hive *hive) {
    hive->bees = ASSERT_MADE(um_resize(hive->bees, --hive->n));
}

TidyTest(failed_construction, runs_no_fini_on_what_an_init_has_dropped) {
    on_hive_init = drop_a_bee;
    assert_bees_end_once();
}

TidyTest(failed_construction, frees_an_array_that_a_fini_has_moved) {
    on_hive_fini = drop_a_bee;
    assert_bees_end_once();
}

static void delete_bees_of_the_second(Hive *hive) {
    static Hive *second;
    if (second) ASSERT_OK(um_delete(second->bees));
    second = hive;
}

TidyTest(failed_construction, runs_no_second_fini_when_a_hook_deletes_what_is_finalized) {
    on_hive_fini = delete_bees_of_the_second;
    assert_bees_end_once();
}

TidyTest(far_designators, are_kept_wherever_the_length_is_given) {
    const int far = 3000000;
    Packet *after = ASSERT_MADE(um_new(Packet, .v[far] = 7, .v[1] = 2, .n = far + 1));
    Packet *before = ASSERT_MADE(um_new_in(UM_SPACE_PINNED, Packet, .n = 2000, .v[1999] = 8));
    cr_assert(after->v[far] == 7 && after->v[1] == 2 && after->v[far - 1] == 0);
    cr_assert_eq(before->v[1999], 8);
    ASSERT_OK(um_check(after));
    ASSERT_OK(um_delete(after));
    ASSERT_OK(um_delete(before));
    ASSERT_REFUSED(um_new(Packet, .v[far] = 7, .n = -1), UM_ERROR_LENGTH, "Packet.v");
}

TidyTest(far_designators, may_be_spelled_with_digraphs) {
    /* clang-format off */
    Packet *packet = ASSERT_MADE(um_new(Packet, .n = 9000, .v<:8999:> = 7));
    /* clang-format on */
    cr_assert_eq(packet->v[8999], 7);
    ASSERT_OK(um_delete(packet));
}

TidyTest(designators, reach_the_first_of_a_trailing_array_through_an_arrow) {
    for (int n = 1; n <= 3; n++) {
        Train *train = ASSERT_MADE(um_new(Train, .cars->n = 0, .n = n));
        for (int i = 0; i < n; i++) cr_assert_eq(train->cars[i].n, i == 0 ? 0 : 3);
        ASSERT_OK(um_delete(train));
    }
}

TidyTest(far_designators, leave_the_defaults_of_other_elements_or_are_refused) {
    const int near = 5, far = 9000;
    Train *train = ASSERT_MADE(um_new(Train, .n = far, .cars[near].n = 0));
    for (int i = 0; i < far; i++) cr_assert_eq(train->cars[i].n, i == near ? 0 : 3);
    ASSERT_OK(um_delete(train));
    ASSERT_REFUSED(um_new(Train, .n = far, .cars[far - 1].n = 0), UM_ERROR_UNSUPPORTED, "Train",
                   "after um_new");
}
