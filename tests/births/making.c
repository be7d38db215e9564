/* What holds wherever a kernel makes and deletes. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "stage.h"

static void assert_made_all(const Slot *slot, int number) {
    assert_row(&slot->row, number % 5, 1);
    cr_assert(slot->row.values);
    const Link *link = slot->list, *back = NULL;
    for (int k = 2; k >= 0; k--, back = link, link = link->next)
        cr_assert(link->value == 10 * number + k && link->back == back &&
                  link->cell->id == link->value && link->cell->mass == 2.5f &&
                  link->cell->cookie == 77);
    cr_assert(!link && slot->blob->n == 5);
    for (int k = 0; k < 5; k++)
        cr_assert(slot->blob->items[k].id == (k == 3) * number &&
                  slot->blob->items[k].mass == 2.5f);
    cr_assert((uintptr_t)slot->wide % 256 == 0 && slot->wide->byte == 'w');
    for (int k = 0; k < 3; k++) cr_assert(slot->stamps[k].scratch[1] == 41);
    cr_assert(!slot->links[0] && slot->links[1]->value == -number);
}

TidyTest(making, gives_objects_like_any_other) {
    FOR_PLACES(IN_DEFAULT_SPACE, 70) {
        ACT(stage, MAKE_ALL, 0);
        stage_use_spares(&stage);
        ASSERT_OK(stage_wait(&stage));
        for (int i = 0; i < 70; i++) assert_made_all(&stage.host->slots[i], i);
        const bool is_um = stage.place != IN_MIRROR_OF_MALLOC;
        cr_assert_eq(tally.allocated, is_um ? 0 : 70 * 15);
        ASSERT_LIVE(2 + (stage.place != IN_DEFAULT_SPACE) + (is_um ? 70 * 15 : 0));
        if (is_um) {
            ASSERT_OK(um_check(stage.host));
            cr_assert_eq(um_count(stage.host->slots[0].stamps), 3);
            ASSERT_HOLDS(leak_report(),
                         "70 blocks of Blob from kernels.c:", "of Link * from kernels.c:");
        }
        ACT(stage, DELETE_ALL, 0);
        ASSERT_OK(stage_wait(&stage));
        cr_assert_eq(tally.finished, 210);
    }
}

static void assert_packs_alike(const Grid *grid, const Grid *model) {
    size_t size = 0, model_size = 0;
    char *bytes = ASSERT_MADE(um_pack(grid, &size, .count = 1));
    char *model_bytes = ASSERT_MADE(um_pack(model, &model_size));
    cr_assert(size == model_size && memcmp(bytes, model_bytes, size) == 0);
    free(bytes);
    free(model_bytes);
}

TidyTest(making, constructs_as_the_host_does) {
    FOR_PLACES(IN_DEFAULT_SPACE, 2) {
        ACT(stage, MAKE_GRID, 4);
        stage_use_spares(&stage);
        ASSERT_OK(stage_wait(&stage));
        for (int i = 0; i < 2; i++) {
            const Grid *grid = stage.host->slots[i].grid;
            const size_t before = um_report_leaks(NULL);
            Grid *model = um_new(Grid, .kind = i, .nx = 4, .ny = 3, .given = um_new(Row));
            cr_assert_eq(um_report_leaks(NULL) - before, 20 + (size_t)i);
            if (stage.place == IN_MIRROR_OF_MALLOC) model->n_layers++, model->n_more++;
            assert_packs_alike(grid, model);
            cr_assert(grid->cells[12].mass == 2.5f && grid->layers[2].heights &&
                      grid->more[1].heights);
            ASSERT_OK(um_delete(model));
        }
        if (stage.place == IN_MIRROR_OF_MALLOC) cr_assert_eq(tally.allocated, 41);
        if (stage.place == IN_DEFAULT_SPACE) ASSERT_LIVE(2 + 41);
    }
}

TidyTest(making, grows_arrays_whichever_side_made_them) {
    FOR_PLACES(IN_DEFAULT_SPACE, 40) {
        for (int i = 0; i < 40; i++) {
            Row *row = &stage.host->slots[i].row;
            *row = (Row){i % 2, stage.place == IN_MIRROR_OF_MALLOC ? counted_malloc(sizeof(float))
                                                                   : um_new_array(float, i % 2)};
            if (row->n) row->values[0] = 0;
        }
        if (stage.place != IN_DEFAULT_SPACE) ASSERT_OK(um_push(stage.given));
        for (int round = 1; round <= 4; round++) {
            for (int step = 0; step < round; step++) ACT(stage, GROW_ROW, 10);
            ASSERT_OK(stage_wait(&stage));
            for (int i = 0; i < 40; i++)
                assert_row(&stage.host->slots[i].row, i % 2 + 5 * round * (round + 1), 1);
            cr_assert_eq(um_report_leaks(NULL) + tally.allocated - tally.released,
                         42 + (stage.place != IN_DEFAULT_SPACE));
        }
        ASSERT_OK(um_launch(apply, 40, stage.given, replace_row, 3));
        ASSERT_OK(stage_wait(&stage));
        assert_row(&stage.host->slots[39].row, 3, 1);
    }
}

/* No launch waits here, and each needs a quarter of the room. */
TidyTest(making, uses_deleted_arrays_again_with_no_wait) {
    FOR_PLACES(IN_DEFAULT_SPACE, 64) {
        ASSERT_OK(stage_reserve(&stage, 4 * 64 * 1024));
        for (int step = 0; step < 100; step++)
            ASSERT_OK(LAUNCH_UNCHECKED(64, stage.given, 0, REPLACE_ROW, 240));
        ASSERT_OK(stage_wait(&stage));
        for (int i = 0; i < 64; i++) assert_row(&stage.host->slots[i].row, 240 + i % 7, 1);
    }
}

/* Each step leaves a survivor between arrays whose sizes never come back. */
TidyTest(making, keeps_memory_flat_across_waits) {
    FOR_PLACES(IN_DEFAULT_SPACE, 4) {
        ASSERT_OK(stage_reserve(&stage, 1 << 17));
        size_t peak = 0;
        for (int step = 0; step < 150; step++) {
            ACT(stage, REPLACE_ROW, 1 + step * 613 % 1500);
            ACT_ON(stage, 0, PUSH_LINK, step);
            ASSERT_OK(step % 3 ? stage_wait(&stage) : um_sync());
            if (step == 20)
                peak = um_stats_of(stage.given == stage.host ? NULL : stage.given).peak_bytes;
        }
        if (stage.given != stage.host) cr_assert_eq(um_stats_of(stage.given).peak_bytes, peak);
        int count = 0;
        for (const Link *link = stage.host->slots[0].list; link; link = link->next)
            cr_assert_eq(link->cell->id, 149 - count++);
        cr_assert_eq(count, 150);
    }
}

/* A deleted link still points to its deleted cell, whose place the next cell gets. */
TidyTest(making, lets_no_deleted_object_own_a_later_block) {
    FOR_PLACES(IN_DEFAULT_SPACE, 8) {
        for (int step = 0; step < 5; step++) {
            ASSERT_OK(LAUNCH_UNCHECKED(8, stage.given, 0, PUSH_LINK, step));
            ASSERT_OK(
                LAUNCH_UNCHECKED(8, stage.given, 0, step % 2 ? POP_LINK : POP_LINK_AND_CELL, 0));
        }
        ASSERT_OK(LAUNCH_UNCHECKED(8, stage.given, 0, PUSH_LINK, 9));
        ASSERT_OK(stage_wait(&stage));
        cr_assert_eq(um_report_leaks(NULL) + tally.allocated,
                     18 + (stage.place != IN_DEFAULT_SPACE));
        for (int i = 0; i < 8; i++) cr_assert_eq(stage.host->slots[i].list->cell->id, 9);
        if (stage.place == IN_DEFAULT_SPACE) ASSERT_OK(um_check(stage.host));
    }
}

TidyTest(making, runs_each_hook_once_whatever_it_does_to_what_it_owns) {
    for (int hook = LEAVES_SCRATCH; hook <= TAKES_SCRATCH; hook++)
        for (int comes_home = 0; comes_home < 2; comes_home++) FOR_PLACES(IN_DEFAULT_SPACE, 2) {
                /* As in C, a hook that frees a block of malloc's must not leave it to be freed. */
                if (stage.place == IN_MIRROR_OF_MALLOC && hook == DELETES_SCRATCH) continue;
                tally.hook = hook;
                ACT(stage, MAKE_GRID, 2);
                stage_use_spares(&stage);
                if (comes_home) ASSERT_OK(stage_wait(&stage));
                cr_assert_eq(tally.finished, 0);
                ACT(stage, DELETE_ALL, 0);
                ASSERT_OK(stage_wait(&stage));
                cr_assert_eq(tally.finished, 8, "%ld", tally.finished);
            }
}

TidyTest(making, fails_once_when_the_room_is_used_up) {
    FOR_PLACES(IN_DEFAULT_SPACE, 16) {
        ASSERT_OK(stage_reserve(&stage, 4096));
        ACT(stage, GROW_ROW, 100);
        ASSERT_OK(um_launch(scale, 16, stage.given, 1));
        ASSERT_FAILS(um_sync(), UM_ERROR_MEMORY, "act at kernels.c:14", "400 bytes of float",
                     "4.0 KiB", "um_reserve");
        ASSERT_OK(um_sync());
        ACT(stage, GROW_ROW, 1 << 20);
        ASSERT_FAILS(stage_wait(&stage), UM_ERROR_MEMORY, "act");
        ASSERT_OK(stage_reserve(&stage, 1 << 20));
        ACT(stage, GROW_ROW, 100);
        ASSERT_OK(stage_wait(&stage));
        int grown_twice = 0;
        for (int i = 0; i < 16; i++) {
            const Row *row = &stage.host->slots[i].row;
            assert_row(row, row->n == 200 ? 200 : 100, 1);
            grown_twice += row->n == 200;
        }
        cr_assert(grown_twice >= 8 && grown_twice <= 11, "%d", grown_twice);
        ASSERT_FAILS(stage_reserve(&stage, -1), UM_ERROR_LENGTH, "-1", "64 GiB");
        ASSERT_FAILS(um_reserve(stage.host, 1), UM_ERROR_ARGUMENT, "not a mirror");
    }
}

TidyTest(making, keeps_a_block_whose_deletion_finds_no_room) {
    enum { MANY = 70000 };
    World *world = um_new(World, .n = MANY);
    for (int i = 0; i < MANY; i++) world->slots[i].row.values = um_new(float);
    ASSERT_OK(um_reserve(NULL, 0));
    ASSERT_OK(um_launch(act, MANY, world, 0, LEAVE_ROW_DANGLING, 0));
    ASSERT_FAILS(um_sync(), UM_ERROR_MEMORY, "still alive", "um_reserve");
    size_t left = 0;
    for (int i = 0; i < MANY; i++) {
        left += world->slots[i].outcome == UM_ERROR_MEMORY;
        if (world->slots[i].outcome == UM_OK) world->slots[i].row.values = NULL;
    }
    cr_assert_gt(left, 0);
    ASSERT_LIVE(2 + left);
    ASSERT_OK(um_delete(world));
}

static pthread_barrier_t turns;

static void *launch_and_wait_late(void *world) {
    const um_status launched = LAUNCH_UNCHECKED(1, (World *)world, 1, OVERFLOW, -1);
    pthread_barrier_wait(&turns);
    pthread_barrier_wait(&turns);
    return launched == UM_OK && um_sync() == UM_ERROR_LENGTH && um_sync() == UM_OK ? world : NULL;
}

TidyTest(making, tells_each_thread_that_had_a_launch_pending) {
    World *world = um_new(World, .n = 2), *mirror = um_mirror(world);
    ASSERT_OK(um_reserve(mirror, 1024));
    ASSERT_OK(LAUNCH_UNCHECKED(1, mirror, 0, OVERFLOW, -1));
    pthread_t other;
    pthread_barrier_init(&turns, NULL, 2);
    cr_assert_eq(pthread_create(&other, NULL, launch_and_wait_late, mirror), 0);
    pthread_barrier_wait(&turns);
    ASSERT_FAILS(um_sync(), UM_ERROR_LENGTH, "count of -1");
    ASSERT_OK(um_sync());
    pthread_barrier_wait(&turns);
    void *was_told = NULL;
    pthread_join(other, &was_told);
    cr_assert(was_told);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(world));
}

TidyTest(making, names_a_construction_that_fails_and_undoes_it) {
    static const struct {
        Action action;
        um_status status;
        long amount, finished;
        const char *cause;
    } cases[] = {{FAIL_LATE, UM_ERROR_INIT, 3, 3, "Grid: the UM_INIT of Stamp returned 3"},
                 {FAIL_STAMPS, UM_ERROR_INIT, -9, 0, "returned -9"},
                 {OVERFLOW, UM_ERROR_LENGTH, -2, 0, "count of -2"},
                 {OVERFLOW, UM_ERROR_LENGTH, 1L << 61, 0, "overflows"},
                 {DIVIDE, UM_ERROR_LENGTH, 1, 0, "Grid.pairs divides by zero"},
                 {DIVIDE, UM_ERROR_LENGTH, -4, 0, "Grid.cells gives -4"},
                 {NEST, UM_ERROR_LENGTH, 0, 0, "16 deep at Chain.next"},
                 {ODD_LENGTH, UM_ERROR_LENGTH, 0, 0, "Odd.product overflows"},
                 {ODD_LENGTH, UM_ERROR_LENGTH, 1, 0, "Odd.picked has an index outside"},
                 {ODD_LENGTH, UM_ERROR_ARGUMENT, 2, 0, "Odd.given has a UM_CONTEXT"},
                 {ODD_LENGTH, UM_ERROR_LENGTH, 3, 0, "Odd.inherited has a UM_UP"},
                 {ODD_LENGTH, UM_ERROR_LENGTH, 4, 0, "Odd.like_row reads through NULL"},
                 {TAILS_IN_ARRAY, UM_ERROR_LENGTH, 0, 0, "trailing array"},
                 {INDEX_BY_VARIABLE, UM_ERROR_UNSUPPORTED, 1, 0, "literal index"}};
    FOR_PLACES(IN_DEFAULT_SPACE, 2) {
        ASSERT_OK(stage_reserve(&stage, 1 << 14));
        for (size_t i = 0; i < 3 * sizeof cases / sizeof *cases; i++) {
            const size_t k = i % (sizeof cases / sizeof *cases);
            tally.finished = 0;
            ACT(stage, cases[k].action, cases[k].amount);
            ASSERT_FAILS(um_sync(), cases[k].status, "act at kernels.c:", cases[k].cause);
            ASSERT_OK(stage_wait(&stage));
            cr_assert(stage.host->slots[1].outcome && tally.finished == 2 * cases[k].finished);
            cr_assert_eq(tally.released, tally.allocated);
            ASSERT_LIVE(2 + (stage.place != IN_DEFAULT_SPACE));
        }
    }
}

TidyTest(making, names_a_wrong_delete_and_goes_on) {
    static int foreign;
    const struct {
        Action action;
        um_status status;
        long amount;
        const char *cause;
    } cases[] = {{DELETE_ROW_TWICE, UM_ERROR_DANGLING, 0, "deleted"},
                 {DELETE_LIST_TWICE, UM_ERROR_DANGLING, 0, "deleted"},
                 {DELETE_LIST_THEN_NEXT, UM_ERROR_DANGLING, 0, "deleted"},
                 {DELETE_INSIDE_ROW, UM_ERROR_ARGUMENT, 1, "start"},
                 {DELETE_INSIDE_ROW, UM_ERROR_ARGUMENT, 8, "start"},
                 {DELETE_ADDRESS, UM_ERROR_ARGUMENT, (long)&foreign, "not allocated by um"},
                 {DELETE_ADDRESS, UM_ERROR_ARGUMENT, -8, "not allocated by um"},
                 {DELETE_WORLD, UM_ERROR_ARGUMENT, 0, "root"}};
    FOR_PLACES(IN_DEFAULT_SPACE, 1) {
        for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
            if (cases[i / 2].action == DELETE_WORLD && stage.place == IN_DEFAULT_SPACE) continue;
            ASSERT_OK(LAUNCH_UNCHECKED(1, stage.given, 0, REPLACE_ROW, 20));
            for (int k = 0; k < 2; k++)
                ASSERT_OK(LAUNCH_UNCHECKED(1, stage.given, 0, PUSH_LINK, k));
            if (i % 2) ASSERT_OK(stage_wait(&stage));
            ASSERT_OK(
                LAUNCH_UNCHECKED(1, stage.given, 0, cases[i / 2].action, cases[i / 2].amount));
            ASSERT_FAILS(stage_wait(&stage), cases[i / 2].status,
                         "act at kernels.c:", cases[i / 2].cause);
            ASSERT_OK(stage_wait(&stage));
            assert_row(&stage.host->slots[0].row, cases[i / 2].action == DELETE_ROW_TWICE ? 1 : 20,
                       1);
        }
    }
}

TidyTest(making, names_a_link_to_a_deleted_block) {
    for (int comes_home = 0; comes_home < 2; comes_home++) FOR_PLACES(IN_DEFAULT_SPACE, 3) {
            const bool is_mirror = stage.place != IN_DEFAULT_SPACE;
            ASSERT_OK(LAUNCH_UNCHECKED(3, stage.given, 0, MAKE_ALL, 0));
            stage_use_spares(&stage);
            if (comes_home) ASSERT_OK(stage_wait(&stage));
            const long released = tally.released;
            ASSERT_OK(LAUNCH_UNCHECKED(1, stage.given, 2, LEAVE_ROW_DANGLING, 0));
            for (int again = 0; again < 2; again++)
                ASSERT_FAILS(is_mirror ? um_pull(stage.given) : um_check(stage.host),
                             UM_ERROR_DANGLING, "World.slots[2].row.values", "deleted",
                             is_mirror || comes_home ? "kernels.c:" : "");
            ASSERT_OK(LAUNCH_UNCHECKED(1, stage.given, 2, FORGET_ROW, 0));
            ASSERT_OK(LAUNCH_UNCHECKED(1, stage.given, 1, LEAVE_LIST_DANGLING, 0));
            ASSERT_FAILS(is_mirror ? um_pull(stage.given) : um_check(stage.host), UM_ERROR_DANGLING,
                         "World.slots[1].list",
                         is_mirror ? "with its owner" : "deleted at kernels.c:");
            cr_assert_eq(tally.released, released);
            if (is_mirror) ASSERT_OK(um_push(stage.given));
            if (!is_mirror) stage.host->slots[1].list = NULL;
        }
}

TidyTest(default_space, costs_nothing_until_a_kernel_makes_blocks) {
    World *world = um_new(World, .n = 1);
    ASSERT_OK(um_launch(scale, 1, world, 2));
    ASSERT_OK(um_sync());
    cr_assert_lt(um_stats_of(NULL).peak_bytes, 1 << 20);
    ASSERT_OK(um_launch(act, 1, world, 0, GROW_ROW, 1 << 17));
    ASSERT_OK(um_sync());
    Row *row = &world->slots->row;
    ASSERT_HOLDS(leak_report(), "1 block of float from kernels.c:14");
    ASSERT_FAILS(um_delete(row->values + 8), UM_ERROR_ARGUMENT, "kernels.c:14");
    row->values = ASSERT_MADE(um_resize(row->values, 1 << 18));
    (void)um_trim();
    ASSERT_OK(um_launch(act, 1, world, 0, GROW_ROW, 1));
    ASSERT_OK(um_sync());
    assert_row(row, (1 << 17) + 1, 1);
    ASSERT_OK(um_delete(world));
}
