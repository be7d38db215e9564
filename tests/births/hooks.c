/* Parts, while a deletion that may run a UM_FINI is unsettled. */
#include "stage.h"

/* A new array holds the crate's tokens, and um cannot tell them from any others. It is deleted
 * itself, or with an owner whose type does not show the hook. */
TidyTest(parts, with_hooks_are_refused_while_a_new_block_with_hooks_awaits_its_end) {
    for (int k = 0; k < 4; k++) {
        const bool is_undone = k & 1, is_hidden = k & 2;
        Yard yard = {0}, *mirror = yard_open(&yard);
        TEND(MAKE_TOKENS, 3);
        ASSERT_OK(um_pull(mirror));
        TEND(SPEND_TOKENS, is_hidden);
        ASSERT_FAILS(um_pull_part(mirror, &yard.crate, 1), UM_ERROR_STALE,
                     "tend at kernels.c:", "UM_FINI", "pull or push all");
        ASSERT_FAILS(um_push_part(mirror, &yard.crate, 1), UM_ERROR_STALE, "UM_FINI");
        ASSERT_FAILS(um_pull_part(mirror, &yard.crate->tokens[1], 1), UM_ERROR_STALE, "UM_FINI");
        ASSERT_FAILS(um_push_part(mirror, &yard.crate->tokens[1], 1), UM_ERROR_STALE, "UM_FINI");
        ASSERT_FAILS(um_pull_part(mirror, (char *)&yard.crate->tokens[1], 1), UM_ERROR_STALE,
                     "UM_FINI");
        ASSERT_OK(um_pull_part(mirror, &yard.crate->room, 1));
        ASSERT_FAILS(um_pull_part(mirror, &yard.row, 1), UM_ERROR_STALE, "pointers");
        ASSERT_OK(um_pull_part(mirror, &yard.row.n, 1));
        cr_assert(yard.row.n == 2 && yard.crate->tokens[1].id == 2 && token_ids == 0);
        ASSERT_OK(is_undone ? um_push(mirror) : um_pull(mirror));
        cr_assert_eq(token_ids, is_undone ? 0 : 7);
        if (!is_undone) counted_free(yard.row.values);
        yard.row = (Row){0};
        ASSERT_OK(um_push_part(mirror, &yard, 1));
        ASSERT_OK(um_pull_part(mirror, &yard.crate, 1));
        yard_close(mirror);
        cr_assert_eq(token_ids, 7);
    }
}

TidyTest(parts, that_the_host_has_rid_of_their_hooks_are_refused_likewise) {
    Yard yard = {0}, *mirror = yard_open(&yard);
    TEND(MAKE_TOKENS, 3);
    ASSERT_OK(um_pull(mirror));
    TEND(SPEND_TOKENS, 0);
    ASSERT_OK(um_sync());
    counted_free(yard.crate->tokens);
    *yard.crate = (Crate){0};
    ASSERT_FAILS(um_push_part(mirror, yard.crate, 1), UM_ERROR_STALE, "UM_FINI");
    ASSERT_OK(um_push(mirror));
    yard_close(mirror);
    cr_assert_eq(token_ids, 0);
}

/* The new block owns a block of the part, and holds a token of the rest. */
TidyTest(parts, without_hooks_never_end_what_the_rest_holds) {
    for (int is_undone = 0; is_undone < 2; is_undone++) {
        Yard yard = {.row = {1, um_new_array(float, 1)}, .token = {8}}, *mirror = yard_open(&yard);
        TEND(RUN_ERRAND, 0);
        ASSERT_FAILS(um_pull_part(mirror, &yard.row, 1), UM_ERROR_STALE,
                     "tend at kernels.c:", "UM_FINI");
        ASSERT_FAILS(um_push_part(mirror, &yard.row, 1), UM_ERROR_STALE, "UM_FINI");
        /* It decides on a pointer, so the whole graph is walked, and the deletion looked at. */
        ASSERT_OK(um_pull_part(mirror, &yard.has_bag, 1));
        cr_assert(yard.row.n == 1 && token_ids == 0);
        ASSERT_OK(is_undone ? um_push(mirror) : um_pull(mirror));
        cr_assert(is_undone ? yard.token.id == 8 : !yard.token.id && !yard.row.values);
        yard_close(mirror);
        ASSERT_OK(um_delete(yard.row.values));
        cr_assert_eq(token_ids, is_undone ? 0 : 8);
    }
}

/* Each side has lost a token to the other, and the crate's are deleted, alone or with it. */
TidyTest(parts, with_hooks_are_refused_while_a_block_of_the_hosts_awaits_its_end) {
    for (int k = 0; k < 4; k++) {
        const bool is_undone = k & 1;
        Yard yard = {.token = {8}}, *mirror = yard_open(&yard);
        TEND(MAKE_TOKENS, 2);
        ASSERT_OK(um_pull(mirror));
        TEND(SWAP_TOKENS, 0);
        TEND(k & 2 ? DELETE_CRATE : DELETE_TOKENS, 0);
        ASSERT_FAILS(um_pull_part(mirror, &yard.crate, 1), UM_ERROR_STALE, "UM_FINI");
        ASSERT_FAILS(um_push_part(mirror, &yard.crate, 1), UM_ERROR_STALE, "UM_FINI");
        ASSERT_FAILS(um_pull_part(mirror, &yard.token, 1), UM_ERROR_STALE, "UM_FINI");
        ASSERT_FAILS(um_push_part(mirror, &yard.token, 1), UM_ERROR_STALE, "UM_FINI");
        ASSERT_OK(um_pull_part(mirror, &yard.row.n, 1));
        cr_assert_eq(token_ids, 0);
        ASSERT_OK(is_undone ? um_push(mirror) : um_pull(mirror));
        yard_close(mirror);
        cr_assert(token_ids + yard.token.id == 11 && yard.token.id == (is_undone ? 8 : 1));
    }
}

TidyTest(parts, are_refused_for_a_hook_that_only_the_block_shows) {
    Token *token = um_new(Token, .id = 8);
    Row *rows = um_new(Row, .n = 1, .values = (float *)token);
    Yard yard = {.crate = um_new(Crate, .n_rows = 1, .rows = rows)}, *mirror = yard_open(&yard);
    TEND(DELETE_ROW, 0);
    ASSERT_FAILS(um_pull_part(mirror, rows, 1), UM_ERROR_STALE, "UM_FINI");
    ASSERT_FAILS(um_push_part(mirror, rows, 1), UM_ERROR_STALE, "UM_FINI");
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(token_ids, 8);
    yard_close(mirror);
}

/* What is deleted is plain data, or owns only that where no block but the root has a hook. */
TidyTest(parts, with_hooks_move_while_no_deletion_can_run_one) {
    for (int has_tokens = 0; has_tokens < 2; has_tokens++) {
        Yard yard = {.token = {8}}, *mirror = yard_open(&yard);
        TEND(MAKE_ROWS, 1);
        if (has_tokens) TEND(MAKE_TOKENS, 1);
        ASSERT_OK(um_pull(mirror));
        TEND(has_tokens ? DELETE_ROW : DELETE_ROWS, 0);
        ASSERT_OK(um_push_part(mirror, &yard.token, 1));
        ASSERT_OK(um_pull_part(mirror, &yard, 1));
        cr_assert(tally.released == (has_tokens ? 1 : 2) && token_ids == 0);
        yard_close(mirror);
    }
}

/* No pointer to the block is pushed, so its deletion stands. */
TidyTest(parts, of_plain_data_leave_a_deleted_block_deleted) {
    for (int is_owned = 0; is_owned < 2; is_owned++) {
        Yard yard = {.ledger = um_new(Ledger, .n = 1, .room = 1, .ids = um_new(int))};
        yard.crate = um_new(Crate, .n_tokens = 1, .room = 1, .tokens = um_new(Token, .id = 1));
        Yard *mirror = yard_open(&yard);
        TEND(DELETE_CRATE, 0);
        TEND(DELETE_LEDGER, 0);
        ASSERT_OK(um_sync());
        yard.ledger->ids[0] = 8;
        ASSERT_OK(um_push_part(mirror, is_owned ? yard.ledger->ids : &yard.crate->n_rows, 1));
        yard_close(mirror);
        cr_assert_eq(token_ids, is_owned ? 9 : 1);
        ASSERT_LIVE(0);
    }
}
