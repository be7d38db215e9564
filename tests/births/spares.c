/* Elements past a length, in blocks that are not um's. */
#include <stdlib.h>
#include <string.h>

#include "stage.h"

/* They are spare when the block comes home, or a later kernel makes them so. */
TidyTest(pulling, refuses_spare_elements_that_need_an_end_in_a_block_of_the_allocators) {
    const struct {
        long left;
        const char *field, *cause;
    } cases[] = {{BUT_STAMPS, "slots[0].stamps", "UM_FINI"},
                 {BUT_LAYERS, "slots[0].grid", "layers[2].heights"},
                 {BUT_MORE, "slots[0].grid.more", "[1].heights"}};
    for (int k = 0; k < 3; k++) FOR_PLACES(IN_MIRROR_OF_MALLOC, 1) {
            Slot *slot = stage.host->slots;
            ACT(stage, MAKE_ALL, 0);
            ACT(stage, MAKE_GRID, 2);
            for (int round = 0; round < 3; round++) {
                ACT(stage, USE_SPARES, cases[k].left);
                ASSERT_FAILS(round == 1 ? um_pull_part(stage.given, slot, 1) : um_pull(stage.given),
                             UM_ERROR_UNSUPPORTED, cases[k].field, cases[k].cause, ".allocate");
                if (round == 0) cr_assert(tally.allocated == 0 && !slot->grid);
                ACT(stage, USE_SPARES, 0);
                ASSERT_OK(um_pull(stage.given));
                if (round > 0) ASSERT_OK(um_push(stage.given));
            }
            ACT(stage, DELETE_ALL, 0);
            ASSERT_OK(um_pull(stage.given));
            cr_assert_eq(tally.finished, 3 + 4);
        }
}

TidyTest(pulling, takes_spare_elements_whose_um_alloc_has_made_nothing) {
    Yard yard = {0}, *mirror = yard_open(&yard);
    TEND(MAKE_STRIPS, 4);
    TEND(FILL_STRIP, 0);
    TEND(SET_STRIPS, 1);
    ASSERT_OK(um_pull(mirror));
    TEND(FILL_STRIP, 1);
    TEND(SET_STRIPS, 3);
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_push(mirror));
    TEND(SET_STRIPS, 1);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "crate.strips", "[1].values", "UM_ALLOC");
    TEND(SET_STRIPS, 2);
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_push(mirror));
    cr_assert_eq(tally.allocated, 3);
    yard_close(mirror);
}

TidyTest(deleting, ends_the_trailing_elements_of_a_block_of_the_allocators) {
    for (int is_named = 0; is_named < 2; is_named++) {
        Yard yard = {0}, *mirror = yard_open(&yard);
        TEND(MAKE_BAG, 5);
        for (int round = 0; round < 2; round++) {
            TEND(SET_BAG, 4);
            ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "crate.bag.tokens", "UM_FINI");
            TEND(SET_BAG, 5);
            ASSERT_OK(um_pull(mirror));
            ASSERT_OK(um_push(mirror));
        }
        if (is_named) TEND(DELETE_BAG, 0);
        yard_close(mirror);
        cr_assert_eq(token_ids, 31);
    }
}

/* The reel is cut before it comes home, or after; into a block of .allocate's, or of um's. */
TidyTest(deleting, frees_what_um_alloc_has_made_for_spare_trailing_elements) {
    for (int k = 0; k < 4; k++) {
        Yard yard = {.crate = um_new(Crate)};
        Yard *mirror = k < 2 ? yard_open(&yard) : um_mirror(&yard);
        ASSERT_OK(um_reserve(mirror, 1 << 12));
        TEND(MAKE_REEL, 3);
        if (k % 2) ASSERT_OK(um_pull(mirror));
        TEND(SET_REEL, 1);
        yard_close(mirror);
        ASSERT_LIVE(0);
    }
}

TidyTest(deleting, frees_the_same_of_a_trailing_array_that_the_host_has_cut) {
    for (int is_mirrored = 0; is_mirrored < 2; is_mirrored++) {
        Yard yard = {.crate = um_new(Crate, .reel = um_new(Reel, .n = 3))};
        yard.crate->reel->n = 1;
        if (is_mirrored) yard_close(yard_open(&yard));
        if (!is_mirrored) ASSERT_OK(um_delete(yard.crate));
        ASSERT_LIVE(0);
    }
}

static Token shelf[4];

static void *take_shelf(size_t size) {
    cr_assert_eq(size, 2 * sizeof *shelf);
    return shelf;
}

/* The host's own tokens come to touch the kernel's, so the push lays both out anew. */
TidyTest(pulling, refuses_spare_elements_in_a_kernels_block_that_a_push_has_moved) {
    Crate crates[2] = {0};
    Yard yards[2] = {{.crate = &crates[0]}, {.crate = &crates[1]}};
    Yard *mirror = um_mirror(yards, .count = 2, .allocate = take_shelf);
    ASSERT_OK(um_reserve(mirror, 1 << 12));
    TEND(MAKE_TOKENS, 2);
    ASSERT_OK(um_pull(mirror));
    crates[1] = (Crate){.n_tokens = 2, .room = 2, .tokens = shelf + 2};
    ASSERT_OK(um_push(mirror));
    TEND(SET_TOKENS, 1);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "[0].crate.tokens", "UM_FINI");
    TEND(SET_TOKENS, 2);
    ASSERT_OK(um_launch(tend, 1, mirror + 1, SET_TOKENS, 1));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
}

/* With an empty pointer to them that the host has had too, it is not clear which was moved. */
TidyTest(deleting, ends_the_elements_of_an_array_that_a_kernel_has_moved_and_emptied) {
    for (int has_other = 0; has_other < 2; has_other++) {
        Yard yard = {0}, *mirror = yard_open(&yard);
        TEND(MAKE_TOKENS, 3);
        ASSERT_OK(um_pull(mirror));
        if (has_other) {
            yard.crate->rows = (Row *)yard.crate->tokens;
            ASSERT_OK(um_push(mirror));
            TEND(REPACK, 0);
            TEND(DELETE_CRATE, 0);
            ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "tend at kernels.c:", "NULL");
            yard.crate->rows = NULL;
            ASSERT_OK(um_push(mirror));
        }
        TEND(REPACK, 0);
        yard_close(mirror);
        cr_assert_eq(token_ids, 7);
    }
}

TidyTest(pulling, takes_no_padding_for_a_spare_trailing_element) {
    for (int n = 0; n < 5; n++) {
        Yard yard = {0}, *mirror = yard_open(&yard);
        TEND(MAKE_BAG, n);
        ASSERT_OK(um_pull(mirror));
        yard_close(mirror);
        cr_assert_eq(token_ids, (1 << n) - 1, "%d with %d", token_ids, n);
    }
}

/* The third element is raw room, and the first two are due however a kernel has cut the length. */
TidyTest(deleting, ends_the_elements_that_the_host_has_in_another_allocators_block) {
    for (int n = 0; n < 3; n++) {
        Yard yard = {.crate = um_new(Crate, .n_tokens = 2, .room = 3)}, *mirror = yard_open(&yard);
        yard.crate->tokens = memcpy(counted_malloc(3 * sizeof(Token)), (int[]){1, 2, 64}, 12);
        Stamp *stamps = yard.crate->stamps =
            memset(counted_malloc(3 * sizeof *stamps), 0, 3 * sizeof *stamps);
        for (int k = 0; k < 2; k++) stamps[k] = (Stamp){0, 7, counted_malloc(2 * sizeof(int))};
        for (int k = 0; k < 2; k++) stamps[k].scratch[1] = 41;
        ASSERT_OK(um_push(mirror));
        tally.hook = TAKES_SCRATCH;
        TEND(SET_TOKENS, n);
        yard_close(mirror);
        cr_assert(token_ids == 3 && tally.finished == 2, "%d with %d", token_ids, n);
    }
}

TidyTest(deleting, leaves_what_the_host_has_ended_past_the_length_of_its_own_block) {
    Yard yard = {.crate = um_new(Crate, .n_strips = 2, .room = 2)}, *mirror = yard_open(&yard);
    Strip *strips = yard.crate->strips = counted_malloc(2 * sizeof *strips);
    for (int k = 0; k < 2; k++) strips[k] = (Strip){2, um_new_array(float, 2) + 1};
    ASSERT_OK(um_push(mirror));
    TEND(SET_STRIPS, 1);
    ASSERT_OK(um_pull(mirror));
    float *dropped = strips[1].values - 1;
    yard_close(mirror);
    ASSERT_OK(um_delete(dropped));
}

TidyTest(deleting, refuses_an_array_with_hooks_whose_length_is_lost) {
    Yard yard = {0}, *mirror = yard_open(&yard);
    TEND(MAKE_TOKENS, 3);
    ASSERT_OK(um_pull(mirror));
    TEND(STASH_TOKENS, 0);
    ASSERT_OK(um_pull(mirror));
    Token *tokens = yard.stash;
    TEND(DELETE_STASH, 0);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "tend at kernels.c:", "Token", "UM_FINI");
    counted_free(tokens);
    yard_close(mirror);
}
