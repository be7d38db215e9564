/* The allocator when memory runs out, the device is reset, or the process forks or ends. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <criterion/criterion.h>

#include "memory/blocks.h"

Test(trouble, out_of_memory_gives_the_request_and_the_largest_types) {
    card.capacity = 64 * MIB;
    block_request request = request_for(10 * MIB);
    request.type = &node_type;
    allocate_as(request), allocate(KIB), allocate(KIB);
    block made;
    cr_assert_eq(try_allocate(request_for(60 * MIB), &made), UM_ERROR_MEMORY);
    cr_assert_str_eq(um_last_error(),
                     "um: maker.c:10: allocate failed: out of memory for 60.0 MiB of char in the "
                     "device space; 10.0 MiB are live in 3 blocks, most in Node (10.0 MiB), char "
                     "(2.0 KiB); the card is full");
}

Test(trouble, an_absurd_size_is_refused_without_the_driver) {
    block made;
    cr_assert_eq(try_allocate(request_for(SIZE_MAX), &made), UM_ERROR_MEMORY);
    cr_assert_eq(card.allocations + card.waits, 0);
}

Test(trouble, a_full_card_is_drained_and_used_to_the_end) {
    card.capacity = 100 * MIB;
    card.is_busy = true;
    churn(60 * MIB, 3, NULL);
    churn(MIB, 300, NULL);
    size_t count = 0;
    for (block made; try_allocate(request_for(MIB - 64), &made) == UM_OK;) count++;
    cr_assert_geq(count, 85);
}

Test(trouble, a_broken_device_keeps_its_own_error) {
    discard(allocate(64));
    card.is_broken = true;
    block made;
    cr_assert_eq(try_allocate(request_for(4 * MIB), &made), UM_ERROR_DEVICE);
    cr_assert_not_null(strstr(um_last_error(), "the device is broken"));
    cr_assert_eq(um_trim(), 0);
    cr_assert_not_null(strstr(um_last_error(), "um_trim failed"));
}

/* In a new process each time, since most of the allocator's records are made only once. */
static bool survives_failing_malloc(int nth, bool keeps_failing) {
    const pid_t child = fork();
    if (child == 0) {
        card.mallocs_left = nth;
        card.keeps_failing = keeps_failing;
        attachment attached = {0};
        for (size_t size = 64; size <= 16 * MIB; size *= 512) {
            block_request request = request_for(size);
            request.attached = &attached;
            block made;
            const um_status status = try_allocate(request, &made);
            if (status == UM_OK) discard(made);
            if (status == UM_OK ? state_at(made.start) != BLOCK_DELETED : status != UM_ERROR_MEMORY)
                _exit(1);
        }
        const bool was_reached = card.mallocs_left <= 1;
        card.mallocs_left = 0;
        um_trim();
        _exit(card.bytes != 0 ? 1 : was_reached ? 0 : 2);
    }
    int status = 0;
    waitpid(child, &status, 0);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) != 1, "malloc %d failed badly", nth);
    return WEXITSTATUS(status) == 0;
}

Test(trouble, any_malloc_may_fail) {
    int nth = 1;
    while (survives_failing_malloc(nth, false) && survives_failing_malloc(nth, true)) nth++;
    cr_assert_gt(nth, 10);
}

Test(trouble, a_reset_loses_old_blocks_and_new_ones_take_their_place) {
    churn(64, 1500, NULL);
    const block small = allocate(64), huge = allocate(20 * MIB), dead = allocate(64);
    discard(dead);
    card_reset();
    cr_assert_eq(state_at(small.start), BLOCK_LOST);
    cr_assert_eq(state_at(dead.start), BLOCK_DELETED);
    discard(small);
    cr_assert_eq(state_at(small.start), BLOCK_DELETED);

    churn(64, 5000, NULL);
    cr_assert_eq(state_at(huge.start + MIB), BLOCK_LOST);
    const block heir = allocate(20 * MIB);
    cr_assert_eq(heir.start, huge.start);
    cr_assert_eq(state_at(heir.start), BLOCK_LIVE);
    discard(heir);
    um_trim();
    cr_assert_eq(card.bytes, 0);
}

Test(trouble, lost_addresses_that_others_have_been_given_are_foreign) {
    const block lost = allocate(20 * MIB);
    card_reset();
    card.knows_foreign = true;
    cr_assert_eq(state_at(lost.start), BLOCK_FOREIGN);
    card.knows_foreign = false;
    cr_assert_eq(mprotect(lost.start, 1, PROT_READ), 0);
    cr_assert_eq(state_at(lost.start), BLOCK_FOREIGN);
    cr_assert_eq(state_at(lost.start + MIB), BLOCK_LOST);
}

Test(trouble, deletes_late_in_exit_leave_the_driver_alone) {
    const block huge = allocate(20 * MIB);
    card.is_gone = true;
    discard(huge);
    cr_assert_eq(state_at(huge.start), BLOCK_DELETED);
    cr_assert_eq(um_trim(), 0);
    cr_assert_eq(card.fences + card.frees + card.waits, 0);
}

static _Atomic bool is_over;

static void *churn_until_over(void *unused) {
    while (!is_over) churn(64, 100, NULL);
    return unused;
}

Test(trouble, a_child_forked_amid_allocations_can_allocate, .timeout = 60) {
    /* The scripted back end has a lock of its own, which warm memory does not need. */
    churn(64, 10000, NULL);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, churn_until_over, NULL), 0);
    for (int i = 0; i < 20; i++) {
        const pid_t child = fork();
        if (child == 0) {
            const size_t fences = card.fences;
            churn(64, 3000, NULL);
            _exit(card.fences == fences);
        }
        int status = 1;
        waitpid(child, &status, 0);
        cr_assert_eq(status, 0);
    }
    is_over = true;
    pthread_join(thread, NULL);
}
