/* Whose a block is, and how much of it, where the words alone do not tell. */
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
        stage_use_spares(&stage);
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
            stage_use_spares(&stage);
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
            stage_use_spares(&stage);
            ASSERT_OK(um_pull(stage.given));
            slot->list->next->next->next = slot->links[1];
            slot->links[--slot->n_links] = NULL;
            slot->n_stamps = 3;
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

/* The first row is empty, and has a block; both go with one new array. */
TidyTest(parts, hold_the_block_of_an_empty_pointer) {
    enum { PULL_BOTH, PULL_ONE, PUSH_ONE };
    for (int k = 0; k < 6; k++) {
        Row *rows = um_new_array(Row, 2);
        rows[0] = (Row){k % 2, um_new_array(float, k % 2)};
        rows[1] = (Row){1, um_new_array(float, 1)};
        Yard yard = {.crate = um_new(Crate, .n_rows = 2, .rows = rows)}, *mirror = yard_open(&yard);
        TEND(EMPTY_ROW, 0);
        ASSERT_OK(um_pull(mirror));
        TEND(REHOUSE_ROWS, 0);
        if (k / 2 == PULL_BOTH) ASSERT_OK(um_pull_part(mirror, rows, 2));
        if (k / 2 == PULL_ONE)
            ASSERT_FAILS(um_pull_part(mirror, rows, 1), UM_ERROR_STALE, "of float", "or all");
        if (k / 2 == PUSH_ONE) ASSERT_OK(um_push_part(mirror, rows, 1));
        ASSERT_OK(k / 2 == PUSH_ONE ? um_pull(mirror) : um_push(mirror));
        cr_assert_eq(rows[0].values == NULL, k / 2 == PULL_BOTH);
        yard_close(mirror);
        ASSERT_LIVE(0);
    }
}

TidyTest(deleting, refuses_a_block_whose_owners_its_pointer_hides) {
    Link *link = um_new(Link, .cell = um_new(Cell));
    Row *rows = um_new(Row, .n = 1, .values = (float *)link);
    Yard yard = {.crate = um_new(Crate, .n_rows = 1, .rows = rows)}, *mirror = yard_open(&yard);
    TEND(DELETE_ROW, 0);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "tend at kernels.c:", "Link", "float");
    yard_close(mirror);
    ASSERT_OK(um_delete(link));
    ASSERT_LIVE(0);
}

/* The link's deletion stands, and owns the cell as it was pushed. */
TidyTest(parts, within_a_deleted_block_go_with_it) {
    FOR_PLACES(IN_MIRROR, 1) {
        ACT(stage, PUSH_LINK, 1);
        ASSERT_OK(um_pull(stage.given));
        cr_assert(stage.host->slots->list->cell);
        ACT(stage, DELETE_ALL, 0);
        ASSERT_OK(um_sync());
        ASSERT_OK(um_push_part(stage.given, stage.host->slots->list, 1));
    }
}

TidyTest(parts, do_not_revive_a_deleted_block_by_a_pointer_back_to_it) {
    for (int is_child = 0; is_child < 2; is_child++) {
        Twin head = {.next = um_new(Twin, .next = um_new(Twin))};
        head.next->next->back = head.next;
        Twin *mirror = um_mirror(&head);
        ASSERT_OK(um_reserve(mirror, 0));
        ASSERT_OK(um_launch(drop_twins, 1, mirror));
        ASSERT_OK(um_sync());
        ASSERT_OK(um_push_part(mirror, is_child ? head.next->next : head.next, 1));
        ASSERT_OK(um_pull(mirror));
        ASSERT_OK(um_delete(mirror));
        ASSERT_LIVE(0);
    }
}
