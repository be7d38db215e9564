/* Failures around kernels that make and delete objects. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "data.h"
#include "support/require.h"
#include "sweep.h"

enum { ROOM = 1 << 13, BLOCKS_IN_TREE = 5, FINISHED_IN_A_YEAR = 3 };

/* Each test sets these before its sweep. */
static enum { IN_DEFAULT_SPACE, IN_MIRROR, IN_MIRROR_OF_MALLOC } place;

static Tree *given;   /* to kernels */
static int years;     /* for which they have been launched, and not undone */
static int lean_year; /* the one of them in which only rings grew; or 0 */

static void *allocate(size_t size) {
    data.foreign_blocks++;
    return malloc(size);
}

static void release(void *block) {
    data.foreign_blocks--;
    free(block);
}

static um_status reserve(size_t bytes) {
    return um_reserve(place == IN_DEFAULT_SPACE ? NULL : given, bytes);
}

static um_status launch(void) {
    const um_status status = um_launch(grow_tree, TREES, given, 0);
    years += status == UM_OK;
    return status;
}

static um_status sync_device(void) {
    return um_sync();
}

static um_status come_home(void) {
    return place == IN_DEFAULT_SPACE ? um_sync() : um_pull(given);
}

/* With no check, a launch does not wait for the last. */
static void plant(void) {
    setenv("UM_CHECK", "args", 1);
    REQUIRE(KEEP(given, data.trees = um_new_array(Tree, TREES)) == UM_OK);
    if (place == IN_MIRROR) data.other = given = um_mirror(data.trees);
    if (place == IN_MIRROR_OF_MALLOC)
        data.other = given = um_mirror(data.trees, .allocate = allocate, .release = release);
    REQUIRE(given != NULL);
}

static void grow_a_year(void) {
    plant();
    REQUIRE(reserve(ROOM) == UM_OK && launch() == UM_OK && come_home() == UM_OK);
}

/* The second deletes what the first has made, which has deleted what is the host's. */
static void launch_twice_more(void) {
    grow_a_year();
    REQUIRE(launch() == UM_OK && launch() == UM_OK);
}

static void grow_on_the_device(void) {
    launch_twice_more();
    REQUIRE(um_sync() == UM_OK);
}

static void require_tree(const Tree *tree) {
    REQUIRE(tree->n == years && !tree->twigs->next->next);
    for (int k = 0; k < years; k++) REQUIRE(tree->rings[k] == k);
    const int n = years - (years == lean_year);
    for (const Twig *twig = tree->twigs; twig; twig = twig->next)
        REQUIRE(twig->n == n && twig->leaves[0] == n && twig->leaves[n - 1] == n);
}

static void require_trees(void) {
    REQUIRE(come_home() == UM_OK);
    for (int i = 0; i < TREES; i++) require_tree(&data.trees[i]);
    REQUIRE(data.finished_twigs == (long)TREES * (FINISHED_IN_A_YEAR * (years - !!lean_year) - 2));
    REQUIRE(um_report_leaks(NULL) + (size_t)data.foreign_blocks ==
            1 + (place != IN_DEFAULT_SPACE) + (size_t)TREES * BLOCKS_IN_TREE);
}

/* The books must serve for another year too. */
static void verify_grown(void) {
    if (years > 0) require_trees();
    REQUIRE(launch() == UM_OK);
    require_trees();
    for (int i = 0; place == IN_MIRROR_OF_MALLOC && i < TREES; i++) {
        Twig *twig = data.trees[i].twigs;
        void *const all[] = {data.trees[i].rings, twig->leaves, twig->next->leaves, twig->next,
                             twig};
        for (size_t k = 0; k < BLOCKS_IN_TREE; k++) release(all[k]);
        data.trees[i] = (Tree){0};
    }
}

static um_status reserve_more(void) {
    return reserve((size_t)2 * ROOM);
}

Test(births, um_reserve) {
    for (place = IN_DEFAULT_SPACE; place <= IN_MIRROR; place++) {
        sweep(ON_DISCRETE, (scenario){plant, reserve_more, verify_grown, UM_OK});
        sweep(ON_HOST, (scenario){grow_on_the_device, reserve_more, verify_grown, UM_OK});
    }
}

/* So much has been freed that the launch joins the free room. */
static void grow_for_years(void) {
    grow_on_the_device();
    REQUIRE(launch() == UM_OK && come_home() == UM_OK);
}

static void plant_with_room(void) {
    plant();
    REQUIRE(reserve(ROOM) == UM_OK);
}

Test(births, um_launch) {
    for (place = IN_DEFAULT_SPACE; place <= IN_MIRROR; place++) {
        sweep(ON_BOTH, (scenario){plant_with_room, launch, verify_grown, UM_OK});
        sweep(ON_DISCRETE, (scenario){grow_for_years, launch, verify_grown, UM_OK});
    }
}

/* Its complaint must outlast any failure, and so must the blocks that it is about. */
static void launch_in_vain(void) {
    grow_a_year();
    REQUIRE(um_launch(grow_tree, TREES, given, 1) == UM_OK);
    years++;
}

Test(births, um_sync) {
    for (place = IN_DEFAULT_SPACE; place <= IN_MIRROR; place++) {
        sweep_pending(ON_DISCRETE, (scenario){launch_twice_more, sync_device, verify_grown, UM_OK});
        sweep_pending(ON_HOST,
                      (scenario){launch_in_vain, sync_device, verify_grown, UM_ERROR_INIT});
    }
}

/* No twig is deleted, for which a part with twigs is refused. */
static void grow_frugally(void) {
    grow_a_year();
    REQUIRE(um_launch(grow_tree, TREES, given, -1) == UM_OK && um_sync() == UM_OK);
    lean_year = ++years;
}

static um_status pull_a_tree(void) {
    return um_pull_part(given, &data.trees[1], 1);
}

static void verify_tree(void) {
    REQUIRE(data.trees[0].n == 1);
    require_tree(&data.trees[1]);
    verify_grown();
}

Test(births, um_pull) {
    place = IN_MIRROR;
    sweep(ON_DISCRETE, (scenario){grow_on_the_device, come_home, verify_grown, UM_OK});
    place = IN_MIRROR_OF_MALLOC;
    sweep(ON_HOST, (scenario){grow_on_the_device, come_home, verify_grown, UM_OK});
    sweep(ON_HOST, (scenario){grow_frugally, pull_a_tree, verify_tree, UM_OK});
    sweep(ON_HOST, (scenario){grow_on_the_device, pull_a_tree, verify_grown, UM_ERROR_STALE});
}

/* The host's second tree has a new shape too. */
static void swap_twigs(void) {
    Twig *first = data.trees[1].twigs, *second = first->next;
    first->next = NULL;
    second->next = first;
    data.trees[1].twigs = second;
}

static void grow_on_both_sides(void) {
    grow_on_the_device();
    swap_twigs();
}

static void grow_frugally_on_both_sides(void) {
    grow_frugally();
    swap_twigs();
}

static um_status push(void) {
    years = 1;
    return um_push(given);
}

/* A push that has failed part way must be followed by one of all. */
static um_status push_part(void) {
    if (years == 1) return push();
    years = 1;
    lean_year = 0;
    return um_push_part(given, data.trees, TREES);
}

Test(births, um_push) {
    place = IN_MIRROR_OF_MALLOC;
    sweep(ON_BOTH, (scenario){grow_on_both_sides, push, verify_grown, UM_OK});
    sweep(ON_HOST, (scenario){grow_frugally_on_both_sides, push_part, verify_grown, UM_OK});
}

/* The push keeps the room of the rings, which a kernel has made. */
static void lose_a_ring(void) {
    grow_a_year();
    REQUIRE(launch() == UM_OK && come_home() == UM_OK);
    data.trees->n--;
}

static um_status push_all(void) {
    return um_push(given);
}

static void verify_regrown(void) {
    data.trees->n++;
    REQUIRE(push_all() == UM_OK);
    verify_grown();
}

Test(births, um_push_of_a_shortened_array) {
    place = IN_MIRROR;
    sweep(ON_HOST, (scenario){lose_a_ring, push_all, verify_regrown, UM_OK});
}

/* The forest is given beside the mirror, so each wait searches it. */
static um_status launch_with_forest(void) {
    const um_status status = um_launch(grow_near, TREES, given, data.trees);
    years += status == UM_OK;
    return status;
}

static void grow_near_forest(void) {
    grow_a_year();
    REQUIRE(launch_with_forest() == UM_OK);
}

Test(births, beside_another_graph) {
    place = IN_MIRROR;
    sweep(ON_HOST, (scenario){grow_a_year, launch_with_forest, verify_grown, UM_OK});
    sweep_pending(ON_HOST, (scenario){grow_near_forest, sync_device, verify_grown, UM_OK});
}

/* It waits for the launches, and their deletions in the mirror are void. */
static um_status delete_mirror(void) {
    const um_status status = um_delete(data.other);
    if (status == UM_OK) data.other = NULL;
    return status;
}

Test(births, um_delete_of_a_mirror) {
    place = IN_MIRROR;
    sweep_pending(ON_DISCRETE, (scenario){launch_twice_more, delete_mirror, NULL, UM_OK});
}
