/* What is particular to blocks that kernels make and delete in a mirror. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "stage.h"

TidyTest(pulling, leaves_the_host_as_it_was_if_allocate_fails) {
    for (int has_release = 0; has_release < 2; has_release++) {
        tally = (Tally){.fails_after = -1};
        Slot slots[3] = {{.row = {1, counted_malloc(sizeof(float))}}}, before[3];
        slots[0].row.values[0] = 0;
        World world = {3, slots};
        World *mirror = ASSERT_MADE(um_mirror(&world, .allocate = counted_malloc,
                                              .release = has_release ? counted_free : NULL));
        ASSERT_OK(um_reserve(mirror, 1 << 14));
        ASSERT_OK(um_launch(act, 3, mirror, 0, GROW_ROW, 4));
        memcpy(before, slots, sizeof slots);
        for (int succeeding = 0; succeeding < 2 + has_release; succeeding++) {
            tally.fails_after = succeeding;
            ASSERT_FAILS(um_pull(mirror), UM_ERROR_MEMORY, ".allocate gave NULL", "of float",
                         "act at kernels.c:");
            cr_assert(memcmp((char *)before, (char *)slots, sizeof slots) == 0);
            cr_assert_eq(tally.allocated - tally.released, 1 + !has_release * succeeding);
        }
        tally.fails_after = -1;
        ASSERT_OK(um_pull(mirror));
        for (int i = 0; i < 3; i++) assert_row(&slots[i].row, 4 + (i == 0), 1);
        cr_assert_leq(tally.allocated - tally.released, 3 + 2 * !has_release);
        ASSERT_OK(um_delete(mirror));
        if (!has_release) free(before[0].row.values);
        for (int i = 0; i < 3; i++) free(slots[i].row.values);
    }
}

TidyTest(pulling, brings_a_new_block_to_a_pointer_that_is_out_of_use) {
    Shelf shelf = {0};
    Shelf *mirror = ASSERT_MADE(um_mirror(&shelf));
    ASSERT_OK(um_launch(stock, 1, mirror));
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(um_pull(mirror));
        cr_assert(shelf.live && shelf.cells[0] == shelf.live && shelf.live->id == 1);
        cr_assert(shelf.cells[1] && shelf.cells[1]->id == 2);
    }
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(shelf.live));
    ASSERT_OK(um_delete(shelf.cells[1]));
}

static size_t heap_in_use(void) {
    um_trim();
    return mallinfo2().uordblks;
}

/* So many blocks are got from malloc before um knows which are wanted. */
TidyTest(pulling, keeps_just_the_wanted_of_many_blocks_from_malloc) {
    enum { N = 8000, ROW = 200, LONG_ROW = 300, SLACK = N * ROW };
    World world = {N, calloc(N, sizeof(Slot))};
    World *mirror = ASSERT_MADE(um_mirror(&world, .allocate = malloc, .release = free));
    ASSERT_OK(um_reserve(mirror, 8 << 20));
    ASSERT_OK(um_launch(act, N, mirror, 0, GROW_ROW, ROW));
    ASSERT_OK(um_launch(act, 1, mirror, N - 1, LEAVE_ROW_DANGLING, 0));
    ASSERT_OK(um_sync());
    const size_t before = heap_in_use();
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "World.slots[7999].row.values");
    cr_assert_lt(heap_in_use(), before + SLACK);

    ASSERT_OK(um_launch(act, N - 10, mirror, 10, FORGET_ROW, 0));
    ASSERT_OK(um_launch(act, 1, mirror, 0, GROW_ROW, LONG_ROW - ROW));
    ASSERT_OK(um_pull(mirror));
    cr_assert_lt(heap_in_use(), before + SLACK);
    for (int i = 0; i < 10; i++) assert_row(&world.slots[i].row, i ? ROW : LONG_ROW, 1);

    ASSERT_OK(um_launch(act, N, mirror, 0, PUSH_LINK, 7));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
    for (int i = 0; i < N; i++) {
        cr_assert(world.slots[i].list->value == 7 && !world.slots[i].list->next);
        free(world.slots[i].list->cell);
        free(world.slots[i].list);
        free(world.slots[i].row.values);
    }
    free(world.slots);
}

static void *misaligned_malloc(size_t size) {
    return (char *)counted_malloc(size + 8) + 8;
}

static void misaligned_free(void *block) {
    counted_free((char *)block - 8);
}

/* It hands out a block that the graph holds. */
static float row_values[4];
static void *careless_malloc(size_t size) {
    (void)size;
    return row_values;
}

TidyTest(pulling, refuses_memory_that_cannot_hold_the_object) {
    tally = (Tally){.fails_after = -1};
    World *world = um_new(World, .n = 2);
    World *mirror = um_mirror(world, .allocate = misaligned_malloc, .release = misaligned_free);
    ASSERT_OK(um_reserve(mirror, 1 << 14));
    ASSERT_OK(um_launch(act, 1, mirror, 0, MAKE_ALL, 0));
    ASSERT_OK(um_launch(act, 1, mirror, 0, USE_SPARES, 0));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_ARGUMENT, "not aligned to 256", "Wide");
    cr_assert(tally.allocated == tally.released && !world->slots->list);
    ASSERT_OK(um_delete(mirror));

    world->slots[0].row = (Row){4, row_values};
    mirror = um_mirror(world, .allocate = careless_malloc);
    ASSERT_OK(um_reserve(mirror, 1 << 14));
    ASSERT_OK(um_launch(act, 1, mirror, 1, GROW_ROW, 2));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "row.values", "shares its memory");
    ASSERT_REFUSED(um_clone(world, .allocate = malloc), UM_ERROR_ARGUMENT, ".allocate");
    ASSERT_FAILS(um_pull(mirror, .release = free), UM_ERROR_ARGUMENT, ".release");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(world));
}

TidyTest(pulling, keeps_addresses_and_what_the_graph_does_not_reach) {
    FOR_PLACES(IN_MIRROR, 2) {
        ACT(stage, STASH_CELL, 5);
        ACT(stage, GROW_ROW, 8);
        ASSERT_OK(um_pull(stage.given));
        cr_assert_eq(um_report_leaks(NULL) + tally.allocated, 3 + 2);
        const Row *row = &stage.host->slots[1].row;
        const float *address = ASSERT_MADE(um_device_address(stage.given, row->values));
        ASSERT_OK(stage_reserve(&stage, 1 << 15));
        ACT(stage, LINK_STASH, 0);
        ASSERT_OK(um_launch(scale, 2, stage.given, 3));
        ASSERT_OK(um_pull(stage.given));
        cr_assert_eq(stage.host->slots[1].list->cell->id, 5);
        ASSERT_OK(um_push(stage.given));
        cr_assert_eq(um_device_address(stage.given, row->values), address);
        assert_row(row, 8, 3);
    }
}

TidyTest(pushing, undoes_what_kernels_have_made_and_deleted) {
    FOR_PLACES(IN_MIRROR, 4) {
        ASSERT_OK(stage_reserve(&stage, 1 << 15));
        ACT(stage, GROW_ROW, 3);
        ASSERT_OK(um_pull(stage.given));
        for (int step = 0; step < 30; step++) {
            ACT(stage, GROW_ROW, 1000);
            ACT(stage, PUSH_LINK, 0);
            ASSERT_OK(um_push(stage.given));
        }
        ASSERT_OK(um_launch(scale, 4, stage.given, 2));
        ASSERT_OK(um_pull(stage.given));
        cr_assert(tally.released == 0 && !stage.host->slots->list);
        assert_row(&stage.host->slots[3].row, 3, 2);

        /* The last lies past where the next block will. */
        for (int k = 0; k < 3; k++) ACT(stage, STASH_CELL, 0);
        ASSERT_OK(um_pull(stage.given));
        ASSERT_OK(um_push(stage.given));
        ACT_ON(stage, 1, LINK_STASH, 0);
        ASSERT_FAILS(um_pull(stage.given), UM_ERROR_DANGLING, "slots[1].list.cell",
                     "before a push");
        ASSERT_OK(um_push(stage.given));
    }
}

/* The host's block is longer than the kernel's was, in which another comes next. */
TidyTest(pushing, moves_a_range_that_outgrows_a_kernels_block) {
    World *world = um_new(World, .n = 2), *mirror;
    tally = (Tally){.fails_after = -1, .slack = 256};
    mirror = um_mirror(world, .allocate = counted_malloc, .release = counted_free);
    ASSERT_OK(um_reserve(mirror, 1 << 14));
    ASSERT_OK(um_launch(act, 1, mirror, 0, GROW_ROW, 2));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_launch(act, 1, mirror, 1, GROW_ROW, 5));
    ASSERT_OK(um_sync());
    Row *row = &world->slots[0].row;
    for (; row->n < 60; row->n++) row->values[row->n] = (float)row->n;
    ASSERT_OK(um_push_part(mirror, row, 1));
    ASSERT_OK(um_pull(mirror));
    assert_row(row, 60, 1);
    assert_row(&world->slots[1].row, 5, 1);
    ASSERT_OK(um_launch(act, 2, mirror, 0, DELETE_ALL, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(tally.released, 2);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(world));
}

TidyTest(parts, bring_home_and_release_only_their_own) {
    FOR_PLACES(IN_MIRROR, 3) {
        Slot *slots = stage.host->slots;
        ACT(stage, GROW_ROW, 2);
        ASSERT_OK(um_pull(stage.given));
        ACT(stage, GROW_ROW, 3);
        ACT(stage, PUSH_LINK, 4);
        ASSERT_OK(um_pull_part(stage.given, &slots[1], 1));
        cr_assert(slots[0].row.n == 2 && !slots[2].list && slots[1].list->cell->id == 4);
        assert_row(&slots[1].row, 5, 1);
        cr_assert_eq(um_report_leaks(NULL) + tally.allocated - tally.released, 3 + 5);
        ASSERT_FAILS(um_pull_part(stage.given, slots[2].row.values, 1), UM_ERROR_DANGLING,
                     "slots[2].row.values", "pull all");

        ASSERT_OK(um_push_part(stage.given, &slots[0].row, 1));
        ASSERT_OK(um_pull(stage.given));
        assert_row(&slots[0].row, 2, 1);
        assert_row(&slots[2].row, 5, 1);
        cr_assert_eq(um_report_leaks(NULL) + tally.allocated - tally.released, 3 + 9);
    }
}

/* The host replaces each row that has come home, and neither side ever moves the whole. */
TidyTest(parts, keep_the_room_free) {
    World *world = um_new(World, .n = 2), *mirror = um_mirror(world);
    Row *row = &world->slots[0].row;
    ASSERT_OK(um_reserve(mirror, 1 << 16));
    ASSERT_OK(um_launch(act, 1, mirror, 1, PUSH_LINK, 3));
    for (int step = 0; step < 100; step++) {
        ASSERT_OK(um_launch(act, 1, mirror, 0, REPLACE_ROW, 500));
        ASSERT_OK(um_pull_part(mirror, row, 1));
        assert_row(row, 500, 1);
        ASSERT_OK(um_delete(row->values));
        *row = (Row){1, um_new_array(float, 1)};
        ASSERT_OK(um_push_part(mirror, row, 1));
    }
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(world->slots[1].list->cell->id, 3);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(world));
}

TidyTest(deleting, follows_ownership_in_the_hosts_own_blocks) {
    World *world = um_new(World, .n = 1);
    Slot *slot = world->slots;
    tally = (Tally){.fails_after = -1};
    slot->grid = um_new(Grid, .kind = DEEP, .nx = 2, .ny = 2);
    slot->list = um_new(Link, .cell = um_new(Cell), .next = um_new(Link));
    World *mirror = um_mirror(world);
    ASSERT_OK(um_reserve(mirror, 0));
    ASSERT_OK(um_launch(act, 1, mirror, 0, BORROW_CELL, 1));
    ASSERT_OK(um_launch(act, 1, mirror, 0, POP_LINK, 0));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "slots[0].borrowed", "with its owner");
    ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(tally.finished, 4);
    ASSERT_LIVE(3);

    /* Two slices of one block. */
    float *values = um_new_array(float, 8);
    slot->row = (Row){2, values};
    slot->borrowed = (Cell *)(values + 4);
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_reserve(mirror, 1024));
    ASSERT_OK(um_launch(act, 1, mirror, 0, REPLACE_ROW, 1));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "slots[0].borrowed", "deleted");
    slot->borrowed = NULL;
    slot->row.values += 2;
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_launch(act, 1, mirror, 0, REPLACE_ROW, 1));
    ASSERT_FAILS(um_sync(), UM_ERROR_ARGUMENT, "act at kernels.c:", "larger block");
    slot->row.values = values;
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(world));
}

TidyTest(launching, makes_in_the_first_mirror_and_deletes_anywhere) {
    World *first = um_new(World, .n = 1), *second = um_new(World, .n = 1);
    second->slots->row = (Row){2, um_new_array(float, 2)};
    World *first_mirror = um_mirror(first), *second_mirror = um_mirror(second);
    ASSERT_OK(um_reserve(first_mirror, 1024));
    ASSERT_OK(um_launch(cross, 1, first_mirror, second_mirror, 0));
    ASSERT_OK(um_sync());
    ASSERT_OK(um_launch(act, 1, second_mirror, 0, FORGET_ROW, 0));
    ASSERT_OK(um_pull(second_mirror));
    ASSERT_LIVE(6);

    second->slots->row = (Row){2, um_new_array(float, 2)};
    ASSERT_OK(um_launch(cross, 1, first_mirror, second, 0));
    ASSERT_OK(um_delete(first_mirror));
    ASSERT_LIVE(5);
    ASSERT_OK(um_delete(second_mirror));
    ASSERT_OK(um_delete(first));
    ASSERT_OK(um_delete(second));
}
