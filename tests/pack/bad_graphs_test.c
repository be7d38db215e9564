/* What um_pack refuses, and wrong arguments. */
#include "trips.h"

#define ASSERT_NO_IMAGE(root, ...) ASSERT_REFUSED(um_pack(root, &packed_size), __VA_ARGS__)

TidyTest(bad_graphs, wrong_arguments_are_named) {
    const Node node = {0};
    const image sent = PACKED(&node, );
    ASSERT_NO_IMAGE((Node *)NULL, UM_ERROR_ARGUMENT, "um_pack", "NULL");
    cr_assert_eq(packed_size, sent.size);
    ASSERT_REFUSED(um_pack(&node, NULL), UM_ERROR_ARGUMENT, "size");
    ASSERT_REFUSED(um_pack(&node, &packed_size, .max_spare = 1), UM_ERROR_ARGUMENT, ".max_spare");
    ASSERT_REFUSED(um_unpack(Node, NULL, 50), UM_ERROR_ARGUMENT, "um_unpack", "NULL");
    ASSERT_REFUSED(um_unpack(Node, sent.bytes, -1), UM_ERROR_ARGUMENT, "negative");
    ASSERT_REFUSED(um_unpack(Node, sent.bytes, sent.size, .count = 1), UM_ERROR_ARGUMENT, ".count");
}

TidyTest(bad_graphs, bytes_in_a_block_of_um_must_all_be_there) {
    const image sent = PACKED(&(Node){0}, );
    unsigned char *bytes = ASSERT_MADE(um_new_array(unsigned char, sent.size));
    memcpy(bytes, sent.bytes, sent.size);
    ASSERT_OK(um_delete(ASSERT_MADE(um_unpack(Node, bytes, sent.size))));
    ASSERT_REFUSED(um_unpack(Node, bytes, sent.size + 1), UM_ERROR_ARGUMENT, "shorter");
    ASSERT_OK(um_delete(bytes));
    ASSERT_REFUSED(um_unpack(Node, bytes, sent.size), UM_ERROR_ARGUMENT, "deleted");
}

TidyTest(bad_graphs, lengths_pointers_and_views_are_held_as_in_a_clone) {
    Row row = {-1, (int[]){0}};
    ASSERT_NO_IMAGE((&(Table){.n = 1, .rows = &row}), UM_ERROR_LENGTH, "Table.rows[0].v", "-1");
    row = (Row){1, ASSERT_MADE(um_new(int))};
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    ASSERT_NO_IMAGE(mirror, UM_ERROR_ARGUMENT, "device memory");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(row.v));
    ASSERT_NO_IMAGE(&row, UM_ERROR_DANGLING, "Row.v");
    float *values = LASTING(float, 8);
    ASSERT_NO_IMAGE((&(Cursor){2, values, values + 3}), UM_ERROR_DANGLING, "Cursor.at");
}

static int unlisted(int x) {
    return x;
}

TidyTest(bad_graphs, one_that_changes_while_it_is_read_is_refused) {
    Fickle fickle = {&(Entry){0}, &(Entry){0}};
    ASSERT_NO_IMAGE(&fickle, UM_ERROR_STALE, "changed");
    early_calls = 0;
    ASSERT_NO_IMAGE(&(Fading){&(float){0}}, UM_ERROR_STALE, "changed");
}

TidyTest(bad_graphs, a_function_needs_a_name) {
    ASSERT_NO_IMAGE(&(Callback){unlisted}, UM_ERROR_HOST_POINTER, "Callback.apply", "UM_FUNCTION");
}

TidyTest(bad_graphs, ranges_that_cannot_both_be_aligned_are_refused) {
    Table table = {.n = 2, .rows = LASTING(Row, 2)};
    table.rows[0] = (Row){4, LASTING(int, 8)};
    table.rows[1].n = 1;
    const char *misaligned = (char *)table.rows[0].v + 2;
    memcpy(&table.rows[1].v, &misaligned, sizeof misaligned);
    ASSERT_NO_IMAGE(&table, UM_ERROR_HOST_POINTER, "Table.rows[1].v", "aligned");
}

TidyTest(bad_graphs, a_pointer_that_is_also_something_else_is_refused) {
    Node *node = LASTING(Node, 2);
    const Aliases overlaps[] = {{.node = node, .bytes = (unsigned char *)node},
                                {.node = node, .number = (int *)&node->next},
                                {.node = node, .entry = (Entry *)node},
                                {.node = node, .choice = (Choice *)node},
                                {.node = node, .host = (HostRow *)node},
                                {.link = &node->next, .entry = (Entry *)node}};
    for (size_t i = 0; i < sizeof overlaps / sizeof *overlaps; i++)
        ASSERT_NO_IMAGE(&overlaps[i], UM_ERROR_UNSUPPORTED, "Aliases.", "overlaps");
}

TidyTest(bad_graphs, so_is_one_in_spare_room_that_will_be_something_else) {
    int64_t *words = LASTING(int64_t, 32);
    const Pool pools[] = {{.room = 4, .numbers = words, .head = (Node *)words},
                          {.room = 4, .nodes = (Node *)words, .head = (Node *)(words + 1)},
                          {.room = 4, .nodes = (Node *)words, .numbers = words + 2},
                          {.room = 4, .nodes = (Node *)words, .rows = (Row *)(words + 3)}};
    for (size_t i = 0; i < sizeof pools / sizeof *pools; i++)
        ASSERT_NO_IMAGE(&pools[i], UM_ERROR_UNSUPPORTED, "Pool.", "overlaps");
    Mixed *all = (Mixed *)words;
    ASSERT_NO_IMAGE((&(MixedPool){2, all, NULL, (Node *)all[1].pair}), UM_ERROR_UNSUPPORTED,
                    "MixedPool.all", "overlaps");
}

TidyTest(bad_graphs, spare_room_overlaps_only_so_often) {
    enum { POOLS = 40, ROOM = 1000 };
    Node *nodes = LASTING(Node, ROOM + POOLS);
    Pool *pools = LASTING(Pool, POOLS);
    for (int i = 0; i < POOLS; i++) pools[i] = (Pool){.room = ROOM, .nodes = nodes + i};
    ASSERT_OK(um_delete(TRIP(Pools, (&(Pools){POOLS, pools}))));
    for (int i = 0; i < POOLS; i += 2) pools[i] = (Pool){.room = ROOM, .rows = (Row *)(nodes + i)};
    ASSERT_NO_IMAGE((&(Pools){POOLS, pools}), UM_ERROR_UNSUPPORTED, "more than 16");
}
