/* Where kernels' blocks meet parts, neighbours and stale pointers. */
#include <stdlib.h>

#include "stage.h"

TidyTest(parts, are_pushed_around_young_blocks) {
    FOR_PLACES(IN_MIRROR, 3) {
        ACT_ON(stage, 0, GROW_ROW, 2);
        ACT_ON(stage, 1, STASH_CELL, 5);
        ACT_ON(stage, 2, GROW_ROW, 2);
        ASSERT_OK(um_pull(stage.given));
        ASSERT_OK(um_push_part(stage.given, stage.host->slots, 3));
        ACT_ON(stage, 1, LINK_STASH, 0);
        ASSERT_OK(um_pull(stage.given));
        cr_assert_eq(stage.host->slots[1].list->cell->id, 5);
    }
}

/* A young link owns the host's, and is deleted. */
TidyTest(parts, settle_or_undo_the_deletion_of_what_they_hold) {
    FOR_PLACES(IN_MIRROR, 2) {
        Slot *slots = stage.host->slots;
        ACT(stage, PUSH_LINK, 1);
        ASSERT_OK(um_pull(stage.given));
        ACT(stage, PUSH_LINK, 2);
        ACT(stage, DELETE_ALL, 0);
        ASSERT_OK(um_pull_part(stage.given, &slots[0], 1));
        cr_assert_eq(um_report_leaks(NULL) + tally.allocated - tally.released, 3 + 2);
        ASSERT_OK(um_push_part(stage.given, &slots[1], 1));
        ASSERT_OK(um_pull(stage.given));
        cr_assert(!slots[0].list && slots[1].list->cell->id == 1);
        cr_assert_eq(um_report_leaks(NULL) + tally.allocated - tally.released, 3 + 2);
    }
}

/* The deleted link still points to where its cell was, and a row of another slot comes to lie. */
TidyTest(parts, bring_home_nothing_that_an_earlier_deletion_owns) {
    FOR_PLACES(IN_MIRROR, 2) {
        const Slot *slots = stage.host->slots;
        ACT_ON(stage, 0, PUSH_LINK, 1);
        ASSERT_OK(um_pull(stage.given));
        ACT_ON(stage, 0, RENEW_CELL, 0);
        ACT_ON(stage, 0, POP_LINK_AND_CELL, 0);
        ACT_ON(stage, 1, GROW_ROW, 2);
        ASSERT_OK(um_pull_part(stage.given, &slots[1], 1));
        ASSERT_OK(um_pull(stage.given));
        assert_row(&stage.host->slots[1].row, 2, 1);
    }
}

TidyTest(pulling, keeps_the_room_of_what_only_a_young_block_leads_to) {
    Link *tail = um_new(Link, .cell = um_new(Cell, .id = 7));
    Link *head = um_new(Link, .next = tail), *mirror = um_mirror(head);
    size_t *stash = um_new_array(size_t, 1);
    ASSERT_OK(um_reserve(mirror, 1024));
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(um_launch(hide_tail, 1, mirror, stash));
        ASSERT_OK(um_pull(mirror));
    }
    cr_assert(head->next->next == tail && tail->cell->id == 7);
    void *const all[] = {mirror, head, stash};
    for (int i = 0; i < 3; i++) ASSERT_OK(um_delete(all[i]));
}

/* Each round frees enough for the room to be joined, around the empty block of the first slot. */
TidyTest(deleting, takes_an_empty_array_like_any_other) {
    FOR_PLACES(IN_DEFAULT_SPACE, 2) {
        ASSERT_OK(stage_reserve(&stage, 2048));
        for (int round = 0; round < 6; round++) {
            if (round % 3 != 1) ACT_ON(stage, 0, REPLACE_ROW, 0);
            ACT_ON(stage, 1, REPLACE_ROW, 100);
            ACT_ON(stage, 1, REPLACE_ROW, 0);
            ASSERT_OK(stage_wait(&stage));
            if (round > 2 && stage.place != IN_DEFAULT_SPACE) ASSERT_OK(um_push(stage.given));
            cr_assert_eq(um_report_leaks(NULL) + tally.allocated - tally.released,
                         4 + (stage.place != IN_DEFAULT_SPACE));
        }
    }
}

TidyTest(pulling, lets_the_host_free_what_an_empty_pointer_leads_to) {
    FOR_PLACES(IN_MIRROR, 1) {
        Row *row = &stage.host->slots->row;
        ACT(stage, REPLACE_ROW, 0);
        ASSERT_OK(um_pull(stage.given));
        if (stage.place == IN_MIRROR) ASSERT_OK(um_delete(row->values));
        if (stage.place != IN_MIRROR) counted_free(row->values);
        ASSERT_OK(um_pull(stage.given));
        ACT(stage, FORGET_ROW, 0);
    }
}

static const void *released;

static void note_release(void *block) {
    cr_assert_null(released);
    released = block;
}

/* The second row touches the first, whose end two empty pointers mark. */
TidyTest(deleting, tells_the_end_of_a_block_from_the_start_of_the_next) {
    static float values[4];
    World *world = um_new(World, .n = 4);
    Slot *slots = world->slots;
    tally = (Tally){.fails_after = -1};
    slots[0].row = (Row){2, values};
    slots[1].row = (Row){2, values + 2};
    slots[2].row = (Row){0, values + 2};
    slots[3].grid = um_new(Grid, .ny = 1, .given = um_new(Row, .values = values + 2));
    World *mirror = um_mirror(world, .release = note_release);
    ASSERT_OK(um_reserve(mirror, 1024));
    ASSERT_OK(um_launch(act, 1, mirror, 3, DELETE_ALL, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert_null(released);
    ASSERT_OK(um_launch(act, 1, mirror, 1, DELETE_ALL, 0));
    ASSERT_OK(um_push_part(mirror, &slots[2].row, 1));
    ASSERT_OK(um_pull(mirror));
    cr_assert(released == values + 2 && slots[2].row.values == values + 2);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(world));
}

/* The stamp comes to lie where the deleted link's cell was, and must have no UM_FINI. */
TidyTest(deleting, owns_nothing_that_is_abandoned_later) {
    FOR_PLACES(IN_DEFAULT_SPACE, 1) {
        ASSERT_OK(LAUNCH_UNCHECKED(1, stage.given, 0, PUSH_LINK, 0));
        ASSERT_OK(LAUNCH_UNCHECKED(1, stage.given, 0, POP_LINK_AND_CELL, 0));
        ASSERT_OK(LAUNCH_UNCHECKED(1, stage.given, 0, FAIL_STAMPS, 3));
        ASSERT_FAILS(um_sync(), UM_ERROR_INIT, "returned 3");
        ASSERT_OK(stage_wait(&stage));
        cr_assert_eq(tally.finished, 0);
    }
}

TidyTest(pushing, undoes_a_deletion_by_a_launch_with_another_mirror) {
    World *first = um_new(World, .n = 1), *second = um_new(World, .n = 1);
    second->slots->row = (Row){1, um_new_array(float, 1)};
    World *first_mirror = um_mirror(first), *second_mirror = um_mirror(second);
    ASSERT_OK(um_reserve(first_mirror, 1024));
    ASSERT_OK(um_launch(cross, 1, first_mirror, second_mirror, 0));
    ASSERT_OK(um_push(second_mirror));
    ASSERT_OK(um_sync());
    ASSERT_OK(um_pull(second_mirror));
    assert_row(&second->slots->row, 1, 1);

    /* This launch is given no mirror. */
    const void *on_device = um_device_address(second_mirror, second->slots->row.values);
    ASSERT_OK(um_reserve(NULL, 1024));
    ASSERT_OK(um_launch(act, 1, first, 0, DELETE_ADDRESS, (long)on_device));
    ASSERT_OK(um_push(second_mirror));
    ASSERT_OK(um_pull(second_mirror));
    ASSERT_LIVE(7);
    void *const all[] = {first_mirror, second_mirror, first, second};
    for (int i = 0; i < 4; i++) ASSERT_OK(um_delete(all[i]));
}

TidyTest(pushing, refuses_to_undo_a_block_that_a_device_pointer_keeps) {
    FOR_PLACES(IN_MIRROR, 2) {
        Slot *slot = &stage.host->slots[1];
        ACT_ON(stage, 1, MAKE_SCRATCH, 0);
        ACT_ON(stage, 1, PUSH_LINK, 1);
        ASSERT_OK(um_pull(stage.given));
        ASSERT_FAILS(um_push(stage.given), UM_ERROR_DANGLING, "slots[1].scratch", "would undo");
        ASSERT_OK(um_push_part(stage.given, slot, 1));
        slot->scratch = ASSERT_MADE(um_device_address(stage.given, slot->list->cell));
        ASSERT_OK(um_push(stage.given));
    }
}

/* The links, and then their cells, lie in one block. Freeing any but the first would crash. */
TidyTest(deleting, frees_a_block_of_several_ranges_once) {
    for (int keeps_cell = 0; keeps_cell < 2; keeps_cell++) {
        struct {
            Link links[3];
            Cell unused, cells[3];
        } *all = calloc(1, sizeof *all);
        for (int k = 0; k < 3; k++)
            all->links[k] =
                (Link){.next = k < 2 ? &all->links[k + 1] : NULL, .cell = &all->cells[k]};
        Slot slots[2] = {{.list = all->links}, {.borrowed = keeps_cell ? &all->unused : NULL}};
        World world = {2, slots}, *mirror = um_mirror(&world, .release = free);
        ASSERT_OK(um_reserve(mirror, 0));
        ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
        if (keeps_cell) ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "slots[1].borrowed");
        ASSERT_OK(um_launch(act, 1, mirror, 1, DELETE_ALL, 0));
        ASSERT_OK(um_pull(mirror));
        cr_assert(!slots[0].list);
        ASSERT_OK(um_delete(mirror));
    }
}

/* It is a memory tool that would object. */
TidyTest(pushing, may_write_anywhere_in_a_room_that_is_given_up) {
    FOR_PLACES(IN_MIRROR, 2) {
        ACT(stage, GROW_ROW, 2);
        ASSERT_OK(um_pull(stage.given));
        ACT(stage, BORROW_CELL, 0);
        ASSERT_OK(stage_reserve(&stage, 1024));
        ASSERT_OK(um_push(stage.given));
    }
}

TidyTest(deleting, is_seen_in_a_cleanup_function) {
    FOR_PLACES(IN_DEFAULT_SPACE, 2) {
        ACT(stage, GROW_ROW, 3);
        ASSERT_OK(um_launch(drop_row, 2, stage.given));
        ASSERT_OK(stage_wait(&stage));
        cr_assert(!stage.host->slots[1].row.values);
    }
}

TidyTest(making, uses_deleted_blocks_again_whatever_their_alignment) {
    FOR_PLACES(IN_DEFAULT_SPACE, 16) {
        ASSERT_OK(stage_reserve(&stage, 16 * 5 * 1024));
        for (int step = 0; step < 1000; step++)
            ASSERT_OK(LAUNCH_UNCHECKED(16, stage.given, 0, RENEW_WIDE, 0));
        ASSERT_OK(stage_wait(&stage));
    }
}

TidyTest(pulling, keeps_its_mirror_from_the_hooks_that_it_runs) {
    FOR_PLACES(IN_MIRROR, 1) {
        tally.pulled = stage.given;
        ACT(stage, MAKE_GRID, 1);
        ACT(stage, DELETE_ALL, 0);
        ASSERT_OK(um_pull(stage.given));
        cr_assert_eq(tally.finished, 4);
    }
}

Gauge the_gauge;

/* The first round settles the last blocks of the older room. */
TidyTest(pulling, runs_again_with_a_room_that_its_first_round_has_emptied) {
    static float values[4];
    the_gauge = (Gauge){4, values, NULL};
    Gauge *mirror = um_mirror(&the_gauge);
    ASSERT_OK(um_reserve(mirror, 1 << 17));
    ASSERT_OK(um_launch(adjust, 1, mirror, 0));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_launch(adjust, 1, mirror, 0));
    ASSERT_OK(um_reserve(mirror, 1 << 21));
    ASSERT_OK(um_launch(adjust, 1, mirror, 2));
    ASSERT_OK(um_pull(mirror));
    cr_assert(the_gauge.width == 2 && !the_gauge.link);
    ASSERT_OK(um_delete(mirror));
}
