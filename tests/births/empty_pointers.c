/* An owning pointer with no elements may start a block, or end the one before. */
#include <malloc.h>
#include <stdlib.h>

#include "stage.h"

/* Its blocks touch. Each has its size in floats noted at its start, until it is released. */
static _Alignas(Row) float pool[64];
static size_t sizes[64], used;

static void *take(size_t size) {
    sizes[used] = (size + 7) / 8 * 2;
    float *taken = pool + used;
    used += sizes[used];
    return taken;
}

static size_t measure(void *block) {
    return sizes[(float *)block - pool] * sizeof *pool;
}

static void give(void *block) {
    cr_assert(measure(block) > 0, "no block starts at %td", (float *)block - pool);
    sizes[(float *)block - pool] = 0;
}

static int count_blocks(void) {
    int count = 0;
    for (size_t k = 0; k < used; k++) count += sizes[k] > 0;
    return count;
}

static Yard yard;

static void fill_yard(int n, const Row *rows) {
    yard.crate = um_new(Crate, .n_rows = n, .rows = n ? um_new_array(Row, n) : NULL);
    for (int k = 0; k < n; k++) yard.crate->rows[k] = rows[k];
}

static Yard *open_yard(int n, const Row *rows, bool has_size) {
    fill_yard(n, rows);
    Yard *mirror = um_mirror(&yard, .allocate = take, .release = give,
                             .block_size = has_size ? measure : NULL);
    ASSERT_OK(um_reserve(mirror, 1 << 12));
    return mirror;
}

static void close_yard(Yard *mirror, int blocks_left) {
    TEND(DELETE_CRATE, 0);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(count_blocks(), blocks_left, "%d are left", count_blocks());
    ASSERT_OK(um_delete(mirror));
    while (used > 0) sizes[--used] = 0;
}

static void assert_unclear(Yard *mirror, const char *field) {
    const int before = count_blocks();
    TEND(DELETE_CRATE, 0);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "tend at kernels.c:", field, "NULL");
    cr_assert_eq(count_blocks(), before);
    ASSERT_OK(um_push(mirror));
}

/* The same words stand for a matrix whose last row is empty, with somebody else's block behind it,
 * and for rows of which the last has that block. The matrix has one or two others, and may be
 * padded. */
TidyTest(deleting, refuses_an_empty_pointer_that_may_end_one_block_or_start_the_next) {
    for (int k = 0; k < 8; k++) {
        const int n = 1 + k % 2, padding = k & 2, has_block = k >= 4;
        float *first = take((2 * n + padding) * sizeof(float)), *next = take(1);
        Row rows[] = {{2, first}, {2, first + 2}, {0}};
        rows[n] = (Row){0, next};
        Yard *mirror = open_yard(n + 1, rows, true);
        assert_unclear(mirror, n == 1 ? "rows[1].values" : "rows[2].values");
        TEND(has_block ? DELETE_ROW : CLEAR_ROW, n);
        close_yard(mirror, !has_block);
    }
}

TidyTest(deleting, refuses_an_empty_pointer_at_the_end_of_an_unmeasured_block) {
    float *first = take(8), *next = take(1);
    Yard *mirror = open_yard(2, (Row[]){{2, first}, {0, next}}, false);
    assert_unclear(mirror, ".block_size");
    TEND(DELETE_ROW, 1);
    close_yard(mirror, 0);
}

TidyTest(deleting, refuses_an_empty_pointer_at_the_end_of_a_block_that_stays) {
    yard.row = (Row){2, take(8)};
    Yard *mirror = open_yard(1, &(Row){0, take(1)}, true);
    assert_unclear(mirror, "rows[0].values");
    TEND(DELETE_ROW, 0);
    close_yard(mirror, 1);
}

TidyTest(parts, settle_or_undo_the_deletion_of_an_empty_block_behind_another) {
    for (int k = 0; k < 4; k++) {
        const int row = k % 2, is_pushed = k >= 2;
        float *first = take(8), *next = take(1);
        Yard *mirror = open_yard(2, (Row[]){{2, first}, {0, next}}, true);
        Row *part = &yard.crate->rows[row];
        TEND(DELETE_ROW, 1);
        ASSERT_OK(is_pushed ? um_push_part(mirror, part, 1) : um_pull_part(mirror, part, 1));
        cr_assert_eq(count_blocks(), row && !is_pushed ? 1 : 2, "in case %d", k);
        ASSERT_OK(um_pull(mirror));
        const bool is_undone = row && is_pushed;
        cr_assert(count_blocks() == 1 + is_undone && !yard.crate->rows[1].values == !is_undone);
        TEND(DELETE_ROW, 1);
        close_yard(mirror, 0);
    }
}

TidyTest(deleting, takes_an_empty_array_with_hooks_by_name_behind_another) {
    float *first = take(8);
    Yard *mirror = open_yard(1, &(Row){2, first}, true);
    yard.crate->tokens = take(1);
    ASSERT_OK(um_push(mirror));
    TEND(STASH_TOKENS, 0);
    TEND(DELETE_STASH, 0);
    close_yard(mirror, 0);
}

/* The device keeps the room of the token, which is less than a row. */
TidyTest(deleting, takes_an_empty_array_by_name_where_a_kernels_block_has_been) {
    Yard *mirror = open_yard(0, NULL, true);
    TEND(MAKE_TOKENS, 1);
    ASSERT_OK(um_pull(mirror));
    *yard.crate = (Crate){.rows = (Row *)yard.crate->tokens};
    ASSERT_OK(um_push(mirror));
    TEND(DELETE_ROWS, 0);
    close_yard(mirror, 0);
}

/* A struct of um's may start where another ends. */
TidyTest(deleting, takes_no_struct_of_ums_for_the_end_of_the_one_before) {
    Link *first = um_new(Link), *next = um_new(Link);
    const bool touches = next == first + 1;
    if (touches) {
        Yard *mirror = open_yard(1, &(Row){0, (float *)next}, false);
        assert_unclear(mirror, "rows[0].values");
        TEND(CLEAR_ROW, 0);
        close_yard(mirror, 0);
    }
    ASSERT_OK(um_delete(first));
    ASSERT_OK(um_delete(next));
    if (!touches) cr_skip_test("a memory tool has um keep its blocks apart");
}

/* The row after the padded one has its own block, which the host keeps when a kernel unlinks it. */
TidyTest(deleting, takes_no_unlinked_neighbour_for_the_block_of_an_empty_pointer) {
    for (int padding = 0; padding <= 2; padding += 2) {
        float *first = take((2 + padding) * sizeof(float)), *next = take(8);
        Yard *mirror = open_yard(3, (Row[]){{2, first}, {0, next}, {2, next}}, true);
        TEND(CLEAR_ROW, 2);
        assert_unclear(mirror, "rows[1].values");
        close_yard(mirror, 0);
    }
}

TidyTest(deleting, leaves_a_neighbour_that_the_graph_holds_to_its_owner) {
    for (int padding = 0; padding <= 2; padding += 2) {
        float *first = take((2 + padding) * sizeof(float));
        yard.row = (Row){2, take(8)};
        close_yard(open_yard(2, (Row[]){{2, first}, {0, yard.row.values}}, true), 1);
    }
}

/* The first and the last row are empty, and nothing starts at the end. */
TidyTest(deleting, takes_empty_rows_for_their_matrix_where_no_block_starts) {
    for (int padding = 0; padding <= 2; padding += 2) {
        float *all = take((4 + padding) * sizeof(float));
        const Row rows[] = {{0, all},     {2, all},     {0, all + 2},
                            {2, all + 2}, {0, all + 4}, {0, all + 4 + padding}};
        close_yard(open_yard(6, rows, true), 0);
    }
}

TidyTest(deleting, releases_a_row_that_a_kernel_has_emptied_behind_its_neighbour) {
    for (int has_size = 0; has_size < 2; has_size++) {
        float *first = take(8), *next = take(8);
        Yard *mirror = open_yard(2, (Row[]){{2, first}, {2, next}}, has_size);
        TEND(EMPTY_ROW, 1);
        close_yard(mirror, 0);
    }
}

TidyTest(deleting, releases_the_empty_blocks_that_it_has_got_from_the_allocator) {
    for (int has_size = 0; has_size < 2; has_size++) {
        Yard *mirror = open_yard(0, NULL, has_size);
        TEND(MAKE_ROWS, 4);
        ASSERT_OK(um_pull(mirror));
        cr_assert_eq(count_blocks(), 5);
        close_yard(mirror, 0);
    }
}

/* The host cuts a kernel's row short, and the rest of its block becomes the second slot's. */
static World *open_cut_world(World *world) {
    World *mirror = um_mirror(world, .allocate = take, .release = give, .block_size = measure);
    ASSERT_OK(um_reserve(mirror, 1 << 14));
    ASSERT_OK(um_launch(act, 1, mirror, 0, GROW_ROW, 8));
    ASSERT_OK(um_pull(mirror));
    sizes[0] = sizes[4] = 4;
    world->slots[0].row.n = 2;
    ASSERT_OK(um_push(mirror));
    world->slots[1].grid = um_new(Grid, .ny = 1, .given = um_new(Row, .values = pool + 4));
    ASSERT_OK(um_push_part(mirror, &world->slots[1], 1));
    return mirror;
}

TidyTest(deleting, refuses_an_empty_pointer_into_room_that_only_the_device_is_sure_of) {
    World *world = um_new(World, .n = 2), *mirror = open_cut_world(world);
    ASSERT_OK(um_launch(act, 1, mirror, 1, DELETE_ALL, 0));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "slots[1].grid.given.values", "NULL");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(world));
}

TidyTest(deleting, keeps_an_empty_pointer_into_such_room_when_the_cut_row_goes) {
    World *world = um_new(World, .n = 2), *mirror = open_cut_world(world);
    ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert(sizes[0] == 0 && sizes[4] == 4);
    cr_assert_eq(world->slots[1].grid->given->values, pool + 4);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(world));
}

/* It has words before its blocks, or a memory tool has room between them. */
static bool has_gaps(void) {
    enum { PROBES = 16 };
    char *probes[PROBES];
    bool touches = false;
    for (int k = 0; k < PROBES; k++) probes[k] = malloc(8);
    for (int k = 1; k < PROBES; k++) touches |= labs(probes[k] - probes[k - 1]) == 8;
    for (int k = 0; k < PROBES; k++) free(probes[k]);
    return !touches;
}

/* Whichever malloc runs: a matrix fills its block to the end, and other rows have one each. */
TidyTest(deleting, frees_empty_rows_of_malloc_or_says_that_it_cannot_tell) {
    enum { ROWS = 40 };
    float *all = calloc(4, sizeof *all);
    const int length = (int)(malloc_usable_size(all) / sizeof *all);
    Row rows[ROWS] = {{2, all}, {length - 2, all + 2}, {0, all + length}};
    for (int k = 3; k < ROWS; k++)
        rows[k] = (Row){k % 2 * 2, calloc(k % 2 ? 2 * sizeof(float) : 1, 1)};
    fill_yard(ROWS, rows);
    Yard *mirror = um_mirror(&yard, .release = free);
    ASSERT_OK(um_reserve(mirror, 0));
    if (!has_gaps()) {
        assert_unclear(mirror, ".values");
        for (int k = 2; k < ROWS; k += 2) TEND(k == 2 ? CLEAR_ROW : DELETE_ROW, k);
    }
    close_yard(mirror, 0);
}
