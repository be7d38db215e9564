/* Pointers that are out of use during a pull, and that a later kernel uses again. */
#include "stage.h"

#define RUMMAGE(what, n) ASSERT_OK(um_launch(rummage, 1, mirror, what, n))

static Attic *attic_open(Attic *host, size_t room) {
    Attic *mirror = um_mirror(host);
    ASSERT_OK(um_reserve(mirror, room));
    return mirror;
}

static void attic_close(Attic *mirror) {
    RUMMAGE(EMPTY_ATTIC, 0);
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
    ASSERT_LIVE(0);
}

TidyTest(idle, blocks_keep_what_a_kernel_has_moved_out_of_a_deleted_one) {
    Row *rows = um_new(Row, .n = 1, .values = um_new(float));
    Attic attic = {2, {um_new(Trunk), um_new(Trunk, .n_rows = 1, .rows = rows)}, {0}};
    Attic *mirror = attic_open(&attic, 0);
    RUMMAGE(SET_TRUNKS, 0);
    ASSERT_OK(um_pull(mirror));
    RUMMAGE(PASS_ROWS, 0);
    ASSERT_OK(um_pull(mirror));
    RUMMAGE(SET_TRUNKS, 1);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(attic.trunks[0]->rows, rows);
    attic_close(mirror);
}

TidyTest(idle, elements_of_a_new_trailing_array_keep_what_um_alloc_has_made) {
    Attic attic = {.n = 1, .trunks = {um_new(Trunk)}}, *mirror = attic_open(&attic, 1 << 12);
    RUMMAGE(STORE_REEL, 4);
    ASSERT_OK(um_pull(mirror));
    RUMMAGE(UNWIND_REEL, 4);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(um_count(attic.trunks[0]->reel->spools[3].thread), 2);
    attic_close(mirror);
}

/* The row is stored far into room that has never been live on the host. */
TidyTest(idle, arrays_keep_what_was_added_as_they_left_the_graph) {
    enum { MANY = 1 << 17 };
    float *values = um_new(float);
    Attic attic = {.n = 1, .trunks = {um_new(Trunk, .n_rows = 1, .spare_rows = MANY - 1)}};
    attic.trunks[0]->rows = um_new_array(Row, MANY);
    attic.row = (Row){1, values};
    Attic *mirror = attic_open(&attic, 0);
    RUMMAGE(STORE_ROW, MANY);
    RUMMAGE(SET_TRUNKS, 0);
    ASSERT_OK(um_pull(mirror));
    attic_close(mirror);
}

TidyTest(idle, pointers_keep_an_empty_block) {
    for (int is_linked_again = 0; is_linked_again < 2; is_linked_again++) {
        Attic attic = {.n = 1, .trunks = {um_new(Trunk, .n_rows = 1, .rows = um_new(Row))}};
        Attic *mirror = attic_open(&attic, 1 << 12);
        RUMMAGE(STORE_EMPTY, 1);
        RUMMAGE(SET_TRUNKS, 0);
        ASSERT_OK(um_pull(mirror));
        RUMMAGE(SET_TRUNKS, is_linked_again);
        ASSERT_OK(um_pull(mirror));
        attic_close(mirror);
    }
}

/* The part holds only the first row of the two. */
TidyTest(idle, elements_are_fetched_when_a_part_settles_their_deletion) {
    Attic attic = {.n = 1, .trunks = {um_new(Trunk, .n_rows = 2, .rows = um_new_array(Row, 2))}};
    Attic *mirror = attic_open(&attic, 1 << 12);
    RUMMAGE(STORE_ROW, 1);
    ASSERT_OK(um_pull(mirror));
    RUMMAGE(DROP_ROWS, 0);
    ASSERT_OK(um_pull_part(mirror, attic.trunks[0], 1));
    ASSERT_LIVE(2);
    attic_close(mirror);
}

/* The host may free one, and use its address again. */
TidyTest(idle, empty_blocks_have_no_device_address) {
    static float values[2];
    Attic attic = {.n = 1, .trunks = {um_new(Trunk, .n_rows = 1, .rows = um_new(Row))}};
    attic.trunks[0]->rows->values = values;
    Attic *mirror = attic_open(&attic, 1 << 12);
    RUMMAGE(SET_TRUNKS, 0);
    ASSERT_OK(um_pull(mirror));
    ASSERT_REFUSED(um_device_address(mirror, values), UM_ERROR_ARGUMENT, "not in the mirrored");
    attic_close(mirror);
}

/* The host would lose sight of the block, and a push then undo its deletion. */
TidyTest(idle, pointers_to_a_deleted_block_have_their_part_refused) {
    for (int is_spare = 0; is_spare < 2; is_spare++) {
        Row *rows = um_new_array(Row, 2);
        rows[1] = (Row){1, um_new(float)};
        Attic attic = {2, {um_new(Trunk, .n_rows = 2, .rows = rows), um_new(Trunk)}, {0}};
        Attic *mirror = attic_open(&attic, 1 << 12);
        RUMMAGE(is_spare ? STORE_ROW : SET_TRUNKS, is_spare);
        ASSERT_OK(um_pull(mirror));
        RUMMAGE(is_spare ? DROP_VALUES : EMPTY_ATTIC, 1);
        ASSERT_OK(um_pull_part(mirror, &attic.row, 1));
        ASSERT_FAILS(um_pull_part(mirror, &attic, 1), UM_ERROR_STALE,
                     "rummage at kernels.c:", is_spare ? "float" : "Trunk", "pull all");
        attic_close(mirror);
    }
}

TidyTest(idle, objects_keep_an_empty_block_that_a_part_has_lost_to_them) {
    Attic attic = {.n = 1, .trunks = {um_new(Trunk, .n_rows = 1, .rows = um_new(Row))}};
    Attic *mirror = attic_open(&attic, 1 << 12);
    RUMMAGE(MAKE_EMPTY, 0);
    RUMMAGE(SET_TRUNKS, 0);
    ASSERT_OK(um_pull(mirror));
    const float *values = attic.row.values;
    RUMMAGE(STORE_ROW, 1);
    ASSERT_OK(um_pull_part(mirror, &attic, 1));
    RUMMAGE(SET_TRUNKS, 1);
    ASSERT_OK(um_pull(mirror));
    cr_assert(values && attic.trunks[0]->rows->values == values);
    attic_close(mirror);
}

TidyTest(deleting, an_empty_block_on_both_sides_is_undone_by_a_push_and_refused_by_a_pull) {
    for (int is_pushed = 0; is_pushed < 2; is_pushed++) {
        Attic attic = {.row = {0, um_new_array(float, 0)}}, *mirror = attic_open(&attic, 1 << 12);
        RUMMAGE(DROP_VALUES, -1);
        ASSERT_OK(um_delete(attic.row.values));
        if (!is_pushed)
            ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING,
                         "rummage at kernels.c:", "on the host");
        attic.row.values = NULL;
        ASSERT_OK(um_push(mirror));
        attic_close(mirror);
    }
}
