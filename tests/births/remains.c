/* What hooks see of bytes that were not live when the host last had them. */
#include <string.h>

#include "stage.h"

/* So many ints, each 64 unless it is among the first, which are 1, 2, 4 and so on. */
static int *make_ids(bool is_ums, int n, int room) {
    int *ids = is_ums ? um_new_array(int, room) : counted_malloc((size_t)room * sizeof *ids);
    for (int k = 0; k < room; k++) ids[k] = k < n ? 1 << k : 64;
    return ids;
}

/* The crate gets one token, and room for three. Those of um's block are constructed. */
static Yard *open_with_tokens(Yard *yard, bool is_ums) {
    Yard *mirror = yard_open(yard);
    Token *tokens = is_ums ? um_new_array(Token, 3) : counted_malloc(3 * sizeof *tokens);
    for (int k = 0; k < 3; k++) tokens[k].id = k == 0 ? 1 : 32 << k;
    *yard->crate = (Crate){.n_tokens = 1, .room = 3, .tokens = tokens};
    ASSERT_OK(um_push(mirror));
    return mirror;
}

TidyTest(hooks, see_what_a_kernel_has_added_to_an_array_of_their_object) {
    for (int is_ums = 0; is_ums < 2; is_ums++) {
        Yard yard = {0}, *mirror = yard_open(&yard);
        yard.ledger = um_new(Ledger, .n = 1, .room = 4, .ids = make_ids(is_ums, 1, 4));
        ASSERT_OK(um_push(mirror));
        TEND(CLOSE_LEDGER, 8);
        yard_close(mirror);
        cr_assert_eq(token_ids, 9);
    }
}

/* The mirror has no .release, so the ids stay the program's. */
TidyTest(hooks, leave_alone_what_no_kernel_has_stored_to) {
    static const int literal[] = {1, 2, 4};
    int ids[] = {1, 64, 64, 64};
    for (int is_literal = 0; is_literal < 2; is_literal++) {
        Yard yard = {.ledger = um_new(Ledger, .n = 1, .room = 4, .ids = ids)};
        if (is_literal) *yard.ledger = (Ledger){3, 3, (int *)literal};
        Yard *mirror = um_mirror(&yard);
        ASSERT_OK(um_reserve(mirror, 0));
        TEND(SET_LEDGER, 1);
        ASSERT_OK(um_pull(mirror));
        TEND(SET_LEDGER, 1 + 2 * is_literal);
        token_ids = 0;
        TEND(DELETE_LEDGER, 0);
        ASSERT_OK(um_pull(mirror));
        cr_assert(token_ids == (is_literal ? 7 : 1) && ids[1] == 64 && ids[3] == 64);
        ASSERT_OK(um_delete(mirror));
    }
}

TidyTest(hooks, run_on_elements_that_a_kernel_has_added) {
    for (int k = 0; k < 3; k++) {
        Yard yard = {0}, *mirror = open_with_tokens(&yard, k > 0);
        TEND(ADD_TOKEN, 8);
        if (k == 2) TEND(DELETE_TOKENS, 0);
        yard_close(mirror);
        cr_assert_eq(token_ids, k > 0 ? 1 + 8 + 128 : 1 + 8, "%d with %d", token_ids, k);
    }
}

TidyTest(hooks, get_host_pointers_in_added_elements) {
    Yard yard = {0}, *mirror = yard_open(&yard);
    *yard.crate = (Crate){.room = 2, .stamps = memset(counted_malloc(2 * sizeof(Stamp)), 1, 32)};
    ASSERT_OK(um_push(mirror));
    tally.hook = TAKES_SCRATCH;
    TEND(ADD_STAMP, 0);
    yard_close(mirror);
    cr_assert_eq(tally.finished, 1);
}

/* The kernel has cut the trailing array, a pull has seen that, and it grows again. */
TidyTest(hooks, run_on_added_elements_of_a_trailing_array) {
    Yard yard = {.crate = um_new(Crate, .bag = um_new(Bag, .n = 4))}, *mirror = yard_open(&yard);
    TEND(SET_BAG, 2);
    ASSERT_OK(um_pull(mirror));
    TEND(ADD_TO_BAG, 8);
    yard_close(mirror);
    cr_assert_eq(token_ids, 8);
}

TidyTest(deleting, refuses_by_name_another_allocators_array_whose_spare_room_was_used) {
    Yard yard = {0}, *mirror = open_with_tokens(&yard, false);
    TEND(ADD_TOKEN, 8);
    TEND(DELETE_TOKENS, 0);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "tend at kernels.c:", "Token", "spare");
    ASSERT_OK(um_push(mirror));
    /* What a kernel has only dropped is the host's to end. */
    TEND(ADD_TOKEN, 8);
    ASSERT_OK(um_pull(mirror));
    TEND(SET_TOKENS, 1);
    ASSERT_OK(um_pull(mirror));
    TEND(DELETE_TOKENS, 0);
    yard_close(mirror);
    cr_assert_eq(token_ids, 1);
}

/* The second token has been live, so its zero is the kernel's; unless a push has put it there. */
TidyTest(hooks, skip_a_spare_element_that_a_kernel_has_cleared) {
    for (int k = 0; k < 4; k++) {
        Yard yard = {0}, *mirror = open_with_tokens(&yard, true);
        TEND(ADD_TOKEN, 8);
        ASSERT_OK(um_pull(mirror));
        TEND(SET_TOKENS, 1);
        ASSERT_OK(um_pull(mirror));
        if (k == 1) ASSERT_OK(um_push_part(mirror, yard.crate->tokens, 1));
        if (k == 2) ASSERT_OK(um_push_part(mirror, yard.crate, 1));
        if (k == 3) ASSERT_OK(um_push(mirror));
        TEND(WIPE_TOKENS, 0);
        yard_close(mirror);
        cr_assert_eq(token_ids, k < 2 ? 128 : 8 + 128, "%d with %d", token_ids, k);
    }
}

/* The yard's token is zero, or is not; the bag's is in its padding, or it has more. */
TidyTest(hooks, see_what_a_kernel_has_done_to_a_block_that_had_left_the_graph) {
    for (int k = 0; k < 4; k++) {
        Yard yard = {.token = {k & 1 ? 8 : 0}, .has_bag = 1};
        yard.bag = um_new(Bag, .n = k & 2 ? 4 : 1);
        yard.bag->tokens[0].id = 1;
        Yard *mirror = yard_open(&yard);
        TEND(SHELVE_BAG, 0);
        ASSERT_OK(um_pull(mirror));
        TEND(SPEND_BAG, 0);
        yard_close(mirror);
        cr_assert(yard.token.id == 1 && token_ids == (k & 1 ? 8 : 0), "%d with %d", token_ids, k);
    }
}

TidyTest(deleting, refuses_another_allocators_trailing_array_whose_length_is_lost) {
    Yard yard = {0}, *mirror = yard_open(&yard);
    const size_t size = sizeof(Bag) + 4 * sizeof(Token);
    Bag *bag = yard.bag = memset(counted_malloc(size), 0, size);
    bag->n = 4;
    yard.has_bag = 1;
    ASSERT_OK(um_push(mirror));
    TEND(SHELVE_BAG, 0);
    ASSERT_OK(um_pull(mirror));
    TEND(SPEND_BAG, 0);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "Bag", "left the graph");
    counted_free(bag);
    yard_close(mirror);
}

/* One length is read through a pointer, and the other array is the second in its block. */
TidyTest(hooks, see_added_zeros_wherever_the_array_lies) {
    Roll *roll = um_new(Roll, .room = 8, .shape = um_new(Row, .n = 1));
    for (int k = 0; k < 8; k++) roll->ids[k] = k == 0 ? 1 : 64;
    int *both = make_ids(true, 0, 16);
    roll->halves[0] = (Ledger){0, 4, both};
    roll->halves[1] = (Ledger){0, 4, both + 8};
    Clerk clerk = {roll}, *mirror = um_mirror(&clerk);
    ASSERT_OK(um_reserve(mirror, 0));
    token_ids = 0;
    ASSERT_OK(um_launch(close_roll, 1, mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(token_ids, 1 + 8 + 8, "%d", token_ids);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(hooks, see_what_was_added_through_the_second_pointer_to_a_block) {
    Roll *roll = um_new(Roll, .room = 8, .shape = um_new(Row));
    roll->halves[0] = roll->halves[1] = (Ledger){0, 4, make_ids(true, 0, 4)};
    Clerk clerk = {roll}, *mirror = um_mirror(&clerk);
    ASSERT_OK(um_reserve(mirror, 0));
    token_ids = 0;
    ASSERT_OK(um_launch(close_roll, 1, mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(token_ids, 8 + 8, "%d", token_ids);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(hooks, run_on_what_was_added_to_the_rows_of_a_block_in_either_order) {
    for (int first = 0; first <= 2; first += 2) {
        Token *both = um_new_array(Token, 4);
        Course course = {
            .rack = um_new(Rack, .n = 1, .rows[0] = both + first, .rows[1] = both + 2 - first)};
        Course *mirror = um_mirror(&course);
        ASSERT_OK(um_reserve(mirror, 0));
        token_ids = 0;
        ASSERT_OK(um_launch(close_rack, 1, mirror));
        ASSERT_OK(um_pull(mirror));
        cr_assert_eq(token_ids, 8 + 16, "%d", token_ids);
        ASSERT_OK(um_delete(mirror));
    }
}

TidyTest(hooks, see_the_arrays_of_an_owner_that_a_kernel_has_made) {
    Course course = {.ledgers = um_new_array(Ledger *, 1)};
    *course.ledgers = um_new(Ledger, .room = 4, .ids = make_ids(true, 0, 4));
    Course *mirror = um_mirror(&course);
    ASSERT_OK(um_reserve(mirror, 1 << 12));
    token_ids = 0;
    ASSERT_OK(um_launch(close_ledgers, 1, mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(token_ids, 8, "%d", token_ids);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(hooks, see_added_zeros_where_a_function_gives_the_length) {
    Course course = {.scorer = um_new(Scorer, .n = 1, .ids = make_ids(true, 1, 4))};
    Course *mirror = um_mirror(&course);
    ASSERT_OK(um_reserve(mirror, 0));
    token_ids = 0;
    ASSERT_OK(um_launch(close_scorer, 1, mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(token_ids, 1 + 8, "%d", token_ids);
    ASSERT_OK(um_delete(mirror));
}
