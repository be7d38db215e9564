/* When memory is used again or given back, and what that costs in calls of the driver. */
#include <criterion/criterion.h>

#include "memory/blocks.h"
#include "memory/lots.h"

static void skip_under_tool(void) {
    if (memory_has_tool()) cr_skip_test("a tool takes too long over gigabytes");
}

Test(reuse, nothing_is_reused_while_the_device_is_busy) {
    for (size_t size = 64; size <= 16 * MIB; size *= 8) {
        card.is_busy = true;
        const block doomed = allocate(size);
        discard(doomed);
        const size_t count = size < 64 * KIB ? 5000 : 40;
        cr_assert_not(churn(size, count, doomed.start));
        cr_assert_eq(state_at(doomed.start), BLOCK_DELETED);
        card.is_busy = false;
        churn(size, count, NULL);
        cr_assert_neq(card.fences, 0);
    }
    cr_assert_eq(card.waits, 0);
}

Test(reuse, a_deleted_block_stays_on_record_for_a_thousand_deletes) {
    for (size_t before = 0; before < 5; before++) {
        churn(64, 255, NULL);
        const block doomed = allocate(64);
        discard(doomed);
        cr_assert_not(churn(64, 1000, doomed.start));
    }
}

Test(reuse, a_steady_loop_does_not_grow) {
    skip_under_tool();
    for (size_t size = 16; size <= 4 * MIB; size *= 4) {
        churn(size, 4000, NULL);
        const size_t allocations = card.allocations;
        churn(size, 20000, NULL);
        cr_assert_eq(card.allocations, allocations, "for %zu bytes", size);
    }
}

Test(reuse, one_fence_serves_a_thousand_deletes) {
    churn(64, 100000, NULL);
    cr_assert(card.fences > 0 && card.fences <= 100);
    cr_assert_eq(card.events, 1);
}

Test(reuse, memory_passes_from_one_size_to_another) {
    enum { COUNT = 30000 };
    static block made[COUNT];
    for (size_t size = 2048; size <= 4096; size += 256) {
        for (size_t i = 0; i < COUNT; i++) made[i] = allocate(size);
        for (size_t i = 0; i < COUNT; i++) discard(made[i]);
    }
    cr_assert_leq(card.bytes, 200 * MIB);
}

Test(reuse, a_huge_block_is_warm_right_after_its_delete) {
    skip_under_tool();
    for (size_t size = 30 * MIB; size <= 1024 * MIB; size *= 2) {
        churn(size, 1, NULL);
        const size_t allocations = card.allocations;
        churn(size, 5, NULL);
        churn(size - MIB, 1, NULL);
        cr_assert_eq(card.allocations, allocations);
    }
    cr_assert_eq(card.waits, 0);
}

Test(reuse, several_huge_blocks_are_warm_together) {
    for (int round = 0; round < 3; round++) {
        const block made[] = {allocate(30 * MIB), allocate(30 * MIB), allocate(100 * MIB)};
        for (int i = 0; i < 3; i++) discard(made[i]);
    }
    cr_assert_eq(card.allocations, 3);
}

Test(reuse, a_growing_block_leaves_few_idle_chunks) {
    skip_under_tool();
    for (size_t size = 8 * MIB; size < 100 * MIB; size += 3 * MIB) churn(size, 1, NULL);
    cr_assert_leq(card.allocations - card.frees, 9);
    for (size_t size = 600; size < 640; size += 8) churn(size * MIB, 1, NULL);
    cr_assert_leq(card.bytes, (size_t)(2048 + 640) * MIB);
}

Test(reuse, rows_made_in_a_row_lie_in_few_chunks) {
    for (size_t row = 0; row < 100000; row++) allocate(4 * (1 + row * 37 % 128));
    cr_assert_leq(card.allocations, 8);
}

Test(reuse, a_fence_that_never_passes_holds_back_only_so_much) {
    skip_under_tool();
    card.is_busy = true;
    churn(4 * MIB, 1000, NULL);
    cr_assert(card.waits > 0 && card.waits < 10);
    cr_assert_lt(card.bytes, (size_t)1536 * MIB);
}

Test(reuse, a_steady_loop_stays_small_where_fences_need_a_wait) {
    card.is_old = true;
    churn(KIB, 200000, NULL);
    cr_assert(card.waits > 0 && card.waits < 20);
    cr_assert_lt(card.bytes, 40 * MIB);
}

static size_t release_cache(void) {
    return 7;
}

Test(reuse, trim_frees_idle_chunks_and_keeps_the_rest) {
    memory_on_trim(release_cache);
    memory_on_trim(release_cache);
    const block kept = allocate(64);
    const size_t kept_bytes = card.bytes;
    card.is_busy = true;
    churn(MIB, 50, NULL);
    churn(50 * MIB, 2, NULL);
    const size_t idle_bytes = card.bytes - kept_bytes;
    cr_assert_eq(um_trim(), idle_bytes + 7);
    cr_assert_eq(card.bytes, kept_bytes);
    cr_assert_eq(state_at(kept.start), BLOCK_LIVE);
    discard(kept);
    cr_assert_eq(um_trim(), kept_bytes + 7);
    cr_assert_eq(state_at(kept.start), BLOCK_FOREIGN);
    cr_assert_eq(state_at(allocate(64).start), BLOCK_LIVE);
}

Test(reuse, a_capture_only_puts_reuse_and_frees_off) {
    churn(20 * MIB, 1, NULL);
    churn(50 * MIB, 1, NULL);
    card.is_capturing = true;
    const block doomed = allocate(64);
    discard(doomed);
    cr_assert_not(churn(64, 5000, doomed.start));
    cr_assert_eq(um_trim(), 0);
    cr_assert_eq(um_last_status(), UM_OK);
    card.is_capturing = false;
    const size_t fences = card.fences;
    churn(64, 1024, NULL);
    cr_assert_gt(card.fences, fences);
    um_trim();
    cr_assert_eq(card.bytes, 0);
}

Test(reuse, a_trim_inside_a_kernel_frees_nothing_that_was_deleted_under_it) {
    card.is_busy = card.is_in_kernel = true;
    discard(allocate(64));
    cr_assert_eq(um_trim(), 0);
}

Test(reuse, a_lot_outlasts_a_hold_on_its_last_block) {
    lot *made = NULL;
    block held;
    cr_assert_eq(lot_create(0, UM_SPACE_DEVICE, MIB, &made), UM_OK);
    cr_assert_eq(lot_add_block(made, (span){0, 8}, &byte_type, request_for(8).site, ROLE_ARRAY),
                 UM_OK);
    cr_assert_eq(block_find(made->run.start, &held), BLOCK_LIVE);
    lot_close(made);
    block_hold(&held);
    discard(held);
    cr_assert_eq(um_trim(), 0);
    cr_assert_eq(state_at(held.start), BLOCK_DELETED);
    block_let_go(held.start);
    cr_assert_geq(um_trim(), MIB);
}
