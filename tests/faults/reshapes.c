/* Failures in pushes and pulls of a graph that has changed its shape, whole and in part. */
#include <criterion/criterion.h>
#include <string.h>

#include "data.h"
#include "support/require.h"
#include "sweep.h"

enum { DECKS = 3, CARDS = 300, STACKS = 8 };

int jokers = 2;
static int stacks[STACKS][CARDS + 1], spare[4];
static Deck decks[DECKS];
static Casino casino = {DECKS, decks, &jokers, spare};
static Casino *mirror;

static void deal(Deck *deck, int stack) {
    *deck = (Deck){.n = CARDS, .is_open = 1, .cards = stacks[stack], .top = &stacks[stack][2]};
    stacks[stack][1] = stack;
}

static void make_casino(void) {
    static Deck below = {.n = CARDS, .is_open = 1, .cards = stacks[STACKS - 1]};
    for (int k = 0; k < DECKS; k++) deal(&decks[k], k);
    decks[1].below = &below;
    REQUIRE(KEEP(data.other, mirror = um_mirror(&casino)) == UM_OK);
}

/* The device has what the host has, so a pull changes nothing. */
static void verify_pushed(void) {
    Deck before[DECKS];
    memcpy(before, decks, sizeof decks);
    const int first = decks[0].cards[1];
    decks[0].cards[1] = -1;
    REQUIRE(um_pull(mirror) == UM_OK);
    REQUIRE(decks[0].cards[1] == first && decks[0].cards == before[0].cards);
}

/* So much has been dropped that the next part asks the device which of it is still linked. */
static void drop_decks(void) {
    make_casino();
    for (int stack = DECKS; stack < DECKS + 3; stack++) {
        deal(&decks[0], stack);
        REQUIRE(um_push_part(mirror, &decks[0], 1) == UM_OK);
    }
    deal(&decks[0], DECKS + 3);
}

/* A push that has failed part way must be followed by one of all. */
static um_status push_deck(void) {
    static bool has_tried;
    const bool is_again = has_tried;
    has_tried = true;
    return is_again ? um_push(mirror) : um_push_part(mirror, &decks[0], 1);
}

static void empty_a_deck(void) {
    make_casino();
    decks[2] = (Deck){.is_open = 1, .cards = stacks[2], .top = &stacks[2][1]};
    decks[0].below = decks[1].below;
    decks[1].below = NULL;
}

static um_status push_all(void) {
    return um_push(mirror);
}

Test(reshapes, pushes) {
    sweep(ON_BOTH, (scenario){drop_decks, push_deck, verify_pushed, UM_OK});
    sweep(ON_HOST, (scenario){empty_a_deck, push_all, verify_pushed, UM_OK});
}

static void shuffle_on_device(void) {
    make_casino();
    REQUIRE(um_launch(shuffle, 1, mirror) == UM_OK && um_sync() == UM_OK);
}

static um_status pull_all(void) {
    return um_pull(mirror);
}

static um_status pull_decks(void) {
    return um_pull_part(mirror, decks, DECKS);
}

static void verify_shuffled(void) {
    REQUIRE(decks[0].cards == stacks[2] && decks[0].top == &stacks[2][2]);
    REQUIRE(!decks[2].is_open && decks[2].cards == stacks[0] && !decks[1].below);
}

Test(reshapes, pulls) {
    sweep(ON_BOTH, (scenario){shuffle_on_device, pull_all, verify_shuffled, UM_OK});
    sweep(ON_HOST, (scenario){shuffle_on_device, pull_decks, verify_shuffled, UM_OK});
}
