/* Whose a block is, and how much of it, where the words alone do not tell. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "stage.h"

TidyTest(deleting, leaves_the_targets_of_an_array_of_views) {
    FOR_PLACES(IN_DEFAULT_SPACE, 1) {
        ACT(stage, PUSH_LINK, 5);
        ASSERT_OK(stage_wait(&stage));
        for (int waits = 0; waits < 2; waits++) {
            ACT(stage, LIST_BY_VIEW, 0);
            if (waits) ASSERT_OK(stage_wait(&stage));
            ACT(stage, DELETE_VIEWS, 0);
            ASSERT_OK(stage_wait(&stage));
            cr_assert_eq(stage.host->slots->list->cell->id, 5);
            cr_assert_eq(um_report_leaks(NULL) + tally.allocated - tally.released,
                         4 + (stage.place != IN_DEFAULT_SPACE));
        }
    }
}

/* Some fields' arrays of Row * own, and others borrow. */
TidyTest(deleting, refuses_an_array_of_pointers_that_may_or_may_not_own) {
    FOR_PLACES(IN_DEFAULT_SPACE, 1) {
        ACT(stage, MAKE_GRID, 1);
        ACT(stage, LIST_PEER, 0);
        ACT(stage, DELETE_PEERS, 0);
        ASSERT_FAILS(stage_wait(&stage), UM_ERROR_UNSUPPORTED, "act at kernels.c:", "Row *",
                     "clear it");
        if (stage.place == IN_DEFAULT_SPACE) ACT(stage, DELETE_PEERS, 1);
        ASSERT_OK(stage_wait(&stage));
        cr_assert(!stage.host->slots->peers && stage.host->slots->grid->given->n == 0);
    }
}

TidyTest(deleting, goes_by_the_field_that_an_array_of_pointers_came_home_in) {
    for (int spare = 0; spare < 2; spare++) FOR_PLACES(IN_MIRROR, 1) {
            ACT(stage, MAKE_GRID, 1);
            ACT(stage, LIST_PEER, spare);
            ASSERT_OK(um_pull(stage.given));
            ACT(stage, DELETE_PEERS, 0);
            ASSERT_OK(um_pull(stage.given));
            cr_assert(!stage.host->slots->peers && stage.host->slots->grid->given->n == 0);
        }
}

TidyTest(deleting, runs_no_hook_on_the_spare_room_of_another_allocator) {
    for (int spare = 1; spare < 3; spare++) FOR_PLACES(IN_MIRROR_OF_MALLOC, 1) {
            Slot *slot = stage.host->slots;
            slot->stamps = memset(counted_malloc(spare * sizeof(Stamp)), 0, sizeof(Stamp));
            slot->spare_stamps = spare;
            ASSERT_OK(um_push(stage.given));
            ACT(stage, DELETE_ALL, 0);
            ASSERT_OK(um_pull(stage.given));
            cr_assert_eq(tally.finished, 0);
        }
}

TidyTest(deleting, takes_no_spare_tail_for_further_structs) {
    FOR_PLACES(IN_MIRROR, 1) {
        ACT(stage, PUSH_LINK, 1);
        ACT(stage, WRAP_CELL, 2);
        ASSERT_OK(um_pull(stage.given));
        ACT(stage, DELETE_PARCEL, 0);
        ASSERT_OK(um_pull(stage.given));
    }
}

TidyTest(deleting, is_told_from_a_birth_on_the_same_line) {
    FOR_PLACES(IN_DEFAULT_SPACE, 1) {
        ACT(stage, GROW_ROW, 1);
        ACT(stage, RENEW_IN_ONE_LINE, 0);
        ASSERT_OK(stage_wait(&stage));
        assert_row(&stage.host->slots->row, 1, 1);
    }
}

TidyTest(deleting, is_settled_before_the_host_deletes_or_resizes_that_block) {
    FOR_PLACES(IN_DEFAULT_SPACE, 1) {
        Link *link = um_new(Link);
        float *values = um_new_array(float, 1);
        ACT(stage, DELETE_ADDRESS, (long)link);
        ASSERT_FAILS(um_delete(link), UM_ERROR_DANGLING, "deleted at kernels.c:");
        ACT(stage, DELETE_ADDRESS, (long)values);
        ASSERT_REFUSED(um_resize(values, 1000), UM_ERROR_DANGLING, "deleted at kernels.c:");
    }
}

TidyTest(deleting, spares_the_mirror_that_its_launch_was_given) {
    FOR_PLACES(IN_MIRROR, 1) {
        Slot *holder = um_new(Slot, .inner = stage.given);
        ACT(stage, DELETE_ADDRESS, (long)holder);
        ASSERT_FAILS(um_sync(), UM_ERROR_UNSUPPORTED, "act at kernels.c:", "in use");
        holder->inner = NULL;
        ASSERT_OK(um_delete(holder));
    }
}

static bool has_headers(void) {
    void *probe = malloc(32);
    const size_t size = malloc_usable_size(probe);
    free(probe);
    return size == 40;
}

/* The row is the second half of a block, whose first half stays. */
TidyTest(deleting, gives_free_nothing_that_malloc_cannot_have_given) {
    static Cell variable;
    float *values = calloc(8, sizeof *values);
    Slot slots[3] = {
        {.list = calloc(1, sizeof(Link))}, {.row = {4, values}}, {.row = {4, values + 4}}};
    slots[0].list->cell = slots[1].borrowed = &variable;
    World world = {3, slots}, *mirror = um_mirror(&world, .release = free);
    ASSERT_OK(um_reserve(mirror, 0));
    ASSERT_OK(
        um_launch(act, 1, mirror, 0, DELETE_ADDRESS, (long)um_device_address(mirror, &variable)));
    ASSERT_FAILS(um_sync(), UM_ERROR_ARGUMENT, "a variable");
    ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert(!slots[0].list && slots[1].borrowed == &variable);
    if (has_headers()) {
        ASSERT_OK(um_launch(act, 1, mirror, 2, DELETE_ALL, 0));
        ASSERT_FAILS(um_sync(), UM_ERROR_ARGUMENT, "act at kernels.c:", "larger block");
        slots[2] = (Slot){.list = calloc(1, sizeof(Link))};
        slots[2].list->cell = (Cell *)(values + 4);
        ASSERT_OK(um_push(mirror));
        ASSERT_OK(um_launch(act, 1, mirror, 2, DELETE_ALL, 0));
        ASSERT_FAILS(um_pull(mirror), UM_ERROR_ARGUMENT, "slots[2].list.cell", "UM_BORROWED");
        free(slots[2].list);
    }
    ASSERT_OK(um_delete(mirror));
    free(values);
}

/* A pool of two blocks, which touch: six floats, and two. */
static _Alignas(Cell) float pool[8];
static int pool_releases;

static void release_to_pool(void *block) {
    cr_assert(block == pool || block == pool + 6);
    pool_releases++;
}

static size_t size_in_pool(void *block) {
    return block == pool ? 6 * sizeof *pool : block == pool + 6 ? 2 * sizeof *pool : 0;
}

/* The second row touches the first or lies a little after it, in the same block. */
TidyTest(deleting, refuses_a_link_into_the_rest_of_a_block_that_the_allocator_measures) {
    for (int apart = 2; apart < 4; apart++)
        for (int is_restored = 0; is_restored < 2; is_restored++) {
            Slot slots[3] = {
                {.row = {2, pool}}, {.row = {2, pool + apart}}, {.row = {2, pool + 6}}};
            World world = {3, slots}, *mirror = um_mirror(&world, .release = release_to_pool,
                                                          .block_size = size_in_pool);
            pool_releases = 0;
            ASSERT_OK(um_reserve(mirror, 0));
            ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
            if (is_restored) ASSERT_OK(um_launch(act, 1, mirror, 1, FORGET_ROW, 0));
            if (is_restored) ASSERT_OK(um_push_part(mirror, &slots[1], 1));
            ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "slots[1].row.values", "kernels.c:");
            cr_assert(pool_releases == 0 && slots[0].row.values == pool);
            ASSERT_OK(um_launch(act, 1, mirror, 1, FORGET_ROW, 0));
            ASSERT_OK(um_pull(mirror));
            cr_assert(pool_releases == 1 && slots[2].row.values == pool + 6);
            ASSERT_OK(um_delete(mirror));
        }
}

TidyTest(deleting, releases_nothing_that_the_allocator_disowns) {
    Slot slots[2] = {{.row = {1, pool + 1}}, {.list = um_new(Link, .cell = (Cell *)(pool + 2))}};
    World world = {2, slots};
    ASSERT_REFUSED(um_mirror(&world, .block_size = size_in_pool), UM_ERROR_ARGUMENT, ".release");
    World *mirror = um_mirror(&world, .release = release_to_pool, .block_size = size_in_pool);
    ASSERT_OK(um_reserve(mirror, 0));
    ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_ARGUMENT, "act at kernels.c:", ".block_size");
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_launch(act, 1, mirror, 1, DELETE_ALL, 0));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_ARGUMENT, "slots[1].list.cell", "UM_BORROWED");
    cr_assert_eq(pool_releases, 0);
    ASSERT_OK(um_delete(mirror));
    slots[1].list->cell = NULL;
    ASSERT_OK(um_delete(slots[1].list));
}

/* The first link comes to own the second, and is deleted. Either part would lose one of them. */
TidyTest(parts, lose_no_deleted_block_that_they_cannot_release) {
    FOR_PLACES(IN_MIRROR, 2) {
        Slot *slots = stage.host->slots;
        ACT(stage, PUSH_LINK, 1);
        ASSERT_OK(um_pull(stage.given));
        ACT_ON(stage, 0, ADOPT_NEXT_LIST, 0);
        ACT_ON(stage, 0, DELETE_ALL, 0);
        for (int k = 0; k < 2; k++)
            ASSERT_FAILS(um_pull_part(stage.given, &slots[k], 1), UM_ERROR_STALE,
                         "act at kernels.c:", "of Link", "or all");
        ASSERT_OK(um_push(stage.given));
    }
}

/* The second slot's row would be made in what the first has not used. */
TidyTest(pushing, leaves_an_array_the_room_that_a_kernel_gave_it) {
    for (int is_part = 0; is_part < 2; is_part++) FOR_PLACES(IN_MIRROR, 2) {
            Row *row = &stage.host->slots->row;
            ACT_ON(stage, 0, GROW_ROW, 100);
            ASSERT_OK(um_pull(stage.given));
            for (int n = 0; n < 30; n += 10) {
                row->n = n;
                ASSERT_OK(is_part ? um_push_part(stage.given, row, 1) : um_push(stage.given));
                if (n == 10) ASSERT_OK(um_push(stage.given));
            }
            ACT_ON(stage, 1, GROW_ROW, 50);
            ACT_ON(stage, 0, RESIZE_ROW, 100);
            if (stage.place == IN_MIRROR_OF_MALLOC) {
                ASSERT_FAILS(um_pull(stage.given), UM_ERROR_LENGTH, "slots[0].row.values",
                             "only 20");
                ACT_ON(stage, 0, GROW_ROW, 0);
            }
            ASSERT_OK(um_pull(stage.given));
            assert_row(row, 100, 1);
            assert_row(&stage.host->slots[1].row, 50, 1);
        }
}

/* The row would be made in the parcel's spare words. */
TidyTest(pushing, leaves_a_trailing_array_the_room_that_a_kernel_gave_it) {
    for (int is_part = 0; is_part < 2; is_part++) FOR_PLACES(IN_MIRROR, 1) {
            Slot *slot = stage.host->slots;
            ACT(stage, PUSH_LINK, 1);
            ACT(stage, WRAP_CELL, 2000);
            ASSERT_OK(um_pull(stage.given));
            for (slot->parcel->n = 3; slot->parcel->n > 1; slot->parcel->n--)
                ASSERT_OK(is_part ? um_push_part(stage.given, slot, 1) : um_push(stage.given));
            slot->parcel->n = 2;
            ACT(stage, GROW_ROW, 50);
            ACT(stage, RESIZE_PARCEL, 2000);
            if (stage.place == IN_MIRROR_OF_MALLOC)
                ASSERT_FAILS(um_pull(stage.given), UM_ERROR_LENGTH, "slots[0].parcel.words");
            ACT(stage, RESIZE_PARCEL, 2);
            ASSERT_OK(um_pull(stage.given));
            assert_row(&slot->row, 50, 1);
            cr_assert(slot->parcel->n == 2 && slot->parcel->words[1] == 7);
            ACT(stage, DELETE_PARCEL, 0);
        }
}

static void *take_from_pool(size_t size) {
    static float floats[64], *next = floats;
    next += size / sizeof *next;
    return next - size / sizeof *next;
}

/* The rows lie end to end, so the second's pointer may be the end of the first. */
TidyTest(pulling, refuses_to_lengthen_an_empty_array_that_may_be_its_neighbour) {
    World *world = um_new(World, .n = 2), *mirror = um_mirror(world, .allocate = take_from_pool);
    ASSERT_OK(um_reserve(mirror, 1 << 14));
    for (int i = 0; i < 2; i++) ASSERT_OK(um_launch(act, 1, mirror, i, GROW_ROW, 4));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(world->slots[1].row.values, world->slots[0].row.values + 4);
    world->slots[1].row.n = 0;
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_launch(act, 1, mirror, 1, RESIZE_ROW, -1));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_LENGTH, "slots[1].row.values");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(world));
}

/* The host moves the last link out of the array, whose spare room must not go on owning it. */
TidyTest(pushing, clears_the_room_that_it_leaves_an_array) {
    for (int is_part = 0; is_part < 2; is_part++) FOR_PLACES(IN_MIRROR, 1) {
            Slot *slot = stage.host->slots;
            ACT(stage, MAKE_ALL, 0);
            ASSERT_OK(um_pull(stage.given));
            slot->list->next->next->next = slot->links[1];
            slot->links[--slot->n_links] = NULL;
            slot->n_stamps++;
            ASSERT_OK(is_part ? um_push_part(stage.given, slot, 1) : um_push(stage.given));
            ACT(stage, DELETE_LINKS, 0);
            ASSERT_OK(um_pull(stage.given));
        }
}

TidyTest(launching, names_a_link_from_another_graph_into_its_mirror) {
    FOR_PLACES(IN_MIRROR, 1) {
        World *other = um_new(World, .n = 1);
        Cell **cells = um_new_array(Cell *, 1);
        ASSERT_OK(um_impl_launch_n_cross(UM_HERE_, true, 1, stage.given, other, 2));
        ASSERT_FAILS(um_sync(), UM_ERROR_DANGLING, "slots[0].row.values", "cross at kernels.c:");
        ASSERT_FAILS(um_check(other), UM_ERROR_DANGLING, "slots[0].row.values", "not come home");
        ASSERT_FAILS(um_push(stage.given), UM_ERROR_DANGLING, "slots[0].row.values", "no mirror");
        other->slots->row = (Row){0};
        ASSERT_OK(um_push(stage.given));

        /* A bare array may be meant to hold views, until a push would end their targets. */
        ASSERT_OK(um_impl_launch_n_enlist(UM_HERE_, true, 1, stage.given, cells));
        ASSERT_OK(um_pull(stage.given));
        ASSERT_FAILS(um_push(stage.given), UM_ERROR_DANGLING, "enlist at kernels.c:");
        ASSERT_OK(um_delete(cells));
        ASSERT_OK(um_push(stage.given));
        ASSERT_OK(um_delete(other));
    }
}

TidyTest(pulling, refuses_even_an_empty_link_into_another_mirror) {
    FOR_PLACES(IN_MIRROR, 1) {
        World *other = um_new(World, .n = 1), *second = um_mirror(other);
        for (int n = 0; n < 2; n++) {
            ASSERT_OK(um_launch(cross, 1, stage.given, second, n));
            ASSERT_FAILS(um_pull(second), UM_ERROR_DANGLING, "slots[0].row.values",
                         "another mirror");
            ASSERT_OK(um_push(second));
        }
        ASSERT_OK(um_delete(second));
        ASSERT_OK(um_delete(other));
    }
}
