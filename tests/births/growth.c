/* Arrays that kernels lengthen where the graph, or the part that is pulled, does not show it. */
#include "stage.h"

/* The track has one element in each array. The others are 64, or lead to the spare hit. */
static Course *open_course(Course *host, Hit *spare) {
    Track *track = host->track = um_new(Track, .n = 1, .lane = um_new(Lane));
    track->lane->ids = um_new_array(int, 4);
    track->hits = um_new_array(Hit *, 4);
    for (int k = 0; k < 4; k++) {
        track->ids[k] = track->lane->ids[k] = 64;
        track->hits[k] = k == 0 ? NULL : spare;
    }
    Course *mirror = um_mirror(host);
    ASSERT_OK(um_reserve(mirror, 1 << 12));
    return mirror;
}

TidyTest(growth, comes_home_with_an_object_that_a_kernel_has_unlinked) {
    for (int is_part = 0; is_part < 2; is_part++) {
        Hit spare = {0};
        Course course = {0}, *mirror = open_course(&course, &spare);
        Track *track = course.track;
        ASSERT_OK(um_launch(finish_track, 1, mirror, 0));
        ASSERT_OK(is_part ? um_pull_part(mirror, &course, 1) : um_pull(mirror));
        cr_assert_eq(track->n, 3);
        for (int k = 1; k < 4; k++) {
            const int id = k == 3 ? 64 : 8 * (k - 1);
            cr_assert(track->ids[k] == id && track->lane->ids[k] == id, "at %d", k);
            cr_assert(k == 3 ? track->hits[k] == &spare
                             : track->hits[k] != &spare && track->hits[k]->id == id);
        }
        ASSERT_OK(um_delete(mirror));
        ASSERT_OK(um_delete(track));
        cr_assert_null(course.track);
        ASSERT_LIVE(0);
    }
}

TidyTest(growth, past_the_room_of_an_unlinked_object_writes_no_element) {
    Hit spare = {0};
    Course course = {0}, *mirror = open_course(&course, &spare);
    Track *track = course.track;
    ASSERT_OK(um_launch(finish_track, 1, mirror, 1000));
    ASSERT_OK(um_pull(mirror));
    cr_assert(track->n == 1003 && track->ids[1] == 64 && track->hits[1] == &spare);
    track->n = 1;
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(track));
}

TidyTest(growth, of_a_trailing_array_comes_home_with_a_part) {
    Yard yard = {.crate = um_new(Crate)}, *mirror = um_mirror(&yard);
    ASSERT_OK(um_reserve(mirror, 1 << 12));
    TEND(MAKE_BAG, 4);
    TEND(SET_BAG, 1);
    ASSERT_OK(um_pull(mirror));
    TEND(ADD_TO_BAG, 32);
    ASSERT_OK(um_pull_part(mirror, yard.crate, 1));
    cr_assert(yard.crate->bag->n == 2 && yard.crate->bag->tokens[1].id == 32);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(yard.crate));
}

TidyTest(growth, of_a_trailing_array_over_the_rest_of_the_graph_is_refused_in_a_part) {
    Bag *bag = um_new(Bag, .n = 4);
    Yard yard = {.crate = um_new(Crate, .bag = bag), .row = {1, (float *)&bag->tokens[2]}};
    Yard *mirror = yard_open(&yard);
    TEND(SET_BAG, 1);
    ASSERT_OK(um_pull(mirror));
    TEND(SET_BAG, 4);
    ASSERT_FAILS(um_pull_part(mirror, yard.crate, 1), UM_ERROR_STALE, "crate.bag.tokens", "or all");
    cr_assert_eq(bag->n, 1);
    yard.row = (Row){0};
    ASSERT_OK(um_push(mirror));
    yard_close(mirror);
}

TidyTest(growth, of_a_shortened_or_emptied_array_comes_home_with_a_part) {
    for (int left = 0; left < 2; left++) {
        Ledger *ledger = um_new(Ledger, .n = 3, .room = 3, .ids = um_new_array(int, 3));
        Ledger *mirror = um_mirror(ledger);
        ASSERT_OK(um_launch(resize_ledger, 1, mirror, left));
        ASSERT_OK(um_pull(mirror));
        ASSERT_OK(um_launch(resize_ledger, 1, mirror, 3));
        ASSERT_OK(um_pull_part(mirror, ledger, 1));
        cr_assert(ledger->n == 3 && ledger->ids[2] == 3);
        ASSERT_OK(um_delete(mirror));
        ASSERT_OK(um_delete(ledger));
    }
}

/* The function would crash on the link that is cleared. The shared length grows for others, and the
 * host has put the array that it emptied to another use. */
TidyTest(growth, is_told_by_the_stores_where_no_length_can_be_trusted) {
    for (int width = 1; width <= 2; width++) {
        int called[] = {1, 64, 64, 64}, shared[] = {1, 2}, ids[] = {1, 64, 64};
        Sprint sprint = {.lanes = 1, .width = 2, .n_ledgers = 1, .ledgers = {{1, 3, ids}}};
        Heat heat = {&sprint, 1, called, shared, um_new(Lap, .sprint = &sprint, .n = 1)};
        sprint.heat = &heat;
        Sprint *mirror = um_mirror(&sprint);
        ASSERT_OK(um_launch(run_sprint, 1, mirror, 0));
        ASSERT_OK(um_pull(mirror));
        shared[0] = 64;
        ASSERT_OK(um_launch(run_sprint, 1, mirror, width));
        ASSERT_OK(um_pull(mirror));
        cr_assert(heat.n == 2 && called[1] == 8 && called[2] == 64);
        cr_assert(sprint.ledgers->n == 2 && ids[1] == 8 && ids[2] == 64);
        cr_assert(shared[0] == 64 && heat.lap->times[1] == 8);
        ASSERT_OK(um_delete(mirror));
        ASSERT_OK(um_delete(heat.lap));
    }
}

TidyTest(growth, is_refused_where_a_first_index_has_left_with_the_parent) {
    int ids[3] = {0};
    Post post = {0, (Marker[2]){{0}}};
    Sprint sprint = {.post = &post, .n_ledgers = 1, .ledgers = {{1, 3, ids}}};
    Sprint *mirror = um_mirror(&sprint);
    ASSERT_OK(um_launch(run_sprint, 1, mirror, 1));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE, "Marker", "UM_FIRST");
    cr_assert_eq(post.n, 0);
    ASSERT_OK(um_delete(mirror));
}
