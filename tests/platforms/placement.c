/* Where new managed pages are first touched, and what advice they come with. */
#include "faults/resources.h"
#include "rig.h"

enum { LARGE = 4 << 20, ROUNDS = 5000 };

TestSuite(placement, .init = need_managed);

static int attribute_at(const int *address, enum cudaMemRangeAttribute attribute) {
    int value = 99;
    ASSERT_CUDA(cudaMemRangeGetAttribute(&value, sizeof value, attribute, address, 1));
    return value;
}

static bool has_advice(const int *values, size_t count) {
    bool has_some = false;
    for (const int *at = values; at < values + count; at += count / 2)
        has_some |= attribute_at(at, cudaMemRangeAttributeReadMostly) ||
                    attribute_at(at, cudaMemRangeAttributePreferredLocation) != cudaInvalidDeviceId;
    return has_some;
}

TidyTest(placement, advice_ends_with_its_block) {
    for (size_t count = 3; count < 4 * LARGE; count = 8 * count + 1) {
        int *advised = ASSERT_MADE(um_new_array(int, count));
        ASSERT_OK(um_advise(advised, UM_READ_MOSTLY));
        ASSERT_OK(um_advise(advised, UM_PREFER_DEVICE));
        cr_assert(has_advice(advised, count));
        ASSERT_OK(um_delete(advised));
        /* Keeping some of them fills the newer chunks, which are tried first. */
        int *kept[ROUNDS / 4] = {0};
        bool is_reused = false;
        for (int round = 0; round < ROUNDS && !is_reused; round++) {
            int *next = ASSERT_MADE(um_new_array(int, count));
            is_reused = next < advised + count && advised < next + count;
            if (is_reused) cr_assert_not(has_advice(next, count), "%zu ints", count);
            if (round % 4 == 3 && count > ROUNDS)
                kept[round / 4] = next;
            else
                ASSERT_OK(um_delete(next));
        }
        for (int i = 0; i < ROUNDS / 4 && kept[i]; i++) ASSERT_OK(um_delete(kept[i]));
        cr_assert(is_reused, "%zu ints", count);
    }
}

TidyTest(placement, a_neighbour_keeps_its_advice) {
    Table *table = new_table(3, 100);
    ASSERT_OK(um_advise(table, UM_READ_MOSTLY));
    for (int row = 0; row < 3; row += 2) {
        ASSERT_OK(um_delete(table->rows[row].v));
        table->rows[row] = (Row){0};
    }
    cr_assert(has_advice(table->rows[1].v, 100));
    ASSERT_OK(um_delete(table));
}

TidyTest(placement, stale_pages_advise_no_later_block) {
    int *first = ASSERT_MADE(um_new_array(int, LARGE));
    um_pages *pages = ASSERT_MADE(um_pages_of(first));
    ASSERT_OK(um_delete(first));
    ASSERT_OK(um_advise(pages, UM_READ_MOSTLY));
    int *second = ASSERT_MADE(um_new_array(int, LARGE));
    cr_assert_eq(second, first);
    cr_assert_not(has_advice(second, LARGE));
    ASSERT_OK(um_delete(second));
    ASSERT_OK(um_delete(pages));
}

static void assert_cleared(size_t count, size_t times_by_device) {
    const size_t before = cuda_double_calls("cudaMemsetAsync");
    int *values = ASSERT_MADE(um_new_array(int, count));
    cr_assert_eq(cuda_double_calls("cudaMemsetAsync") - before, times_by_device);
    cr_assert(values[0] == 0 && values[count - 1] == 0);
    ASSERT_OK(um_delete(values));
}

TidyTest(placement, an_idle_device_clears_a_large_array) {
    assert_cleared(1000, 0);
    assert_cleared(LARGE, 1);
    gate *held = new_gate();
    LAUNCH_OWN(.stream = new_stream(cudaStreamDefault), .gate = held);
    assert_cleared(LARGE, 0);
    gate_open(held);
}

TidyTest(placement, that_breaks_no_capture_of_which_um_cannot_know) {
    cudaStream_t stream = begin_capture(cudaStreamNonBlocking, cudaStreamCaptureModeGlobal);
    int *values = ASSERT_MADE(um_new_array(int, LARGE));
    replay_capture(stream, 1);
    cr_assert(values[LARGE - 1] == 0 && cuda_double_calls("cudaMemsetAsync") == 1);
    ASSERT_OK(um_delete(values));
}

TidyTest(placement, the_host_clears_it_during_a_capture) {
    cudaStream_t stream = begin_capture(cudaStreamDefault, cudaStreamCaptureModeGlobal);
    assert_cleared(LARGE, 0);
    replay_capture(stream, 1);
}

/* A draft is a mapping of its own, and takes a hundred times as long as the object. */
TidyTest(placement, only_an_index_that_may_be_far_makes_um_new_draft_the_object) {
    const int lengths[] = {2, 3}, one = 1;
    Packet *near = ASSERT_MADE(um_new(Packet, .n = lengths[one], .v[1] = resource_mappings()));
    Packet *far = ASSERT_MADE(um_new(Packet, .n = lengths[0], .v[one] = resource_mappings()));
    cr_assert_eq(near->v[1], resource_mappings());
    cr_assert_eq(far->v[1], resource_mappings() + 1);
    ASSERT_OK(um_delete(near));
    ASSERT_OK(um_delete(far));
}
