/* What um tells GPU tools through NVTX. */
#include "nvtx_tool.h"
#include "rig.h"

static void assert_fenced(const int *values, size_t count) {
    cr_assert_not(tool_forbids(values) || tool_forbids(values + count - 1));
    cr_assert(tool_forbids(values + count));
}

TidyTest(tools, see_the_ends_of_a_block_and_its_deletion) {
    tool_attach(true);
    int *first = ASSERT_MADE(um_new_array(int, 16)), *next = ASSERT_MADE(um_new_array(int, 16));
    int *on_device = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 16));
    assert_fenced(first, 16);
    assert_fenced(on_device, 16);
    next = ASSERT_MADE(um_resize(next, 15));
    assert_fenced(next, 15);
    ASSERT_OK(um_delete(first));
    cr_assert(tool_forbids(first));

    ASSERT_OK(um_delete(next));
    ASSERT_OK(um_delete(on_device));
    um_trim();
    cr_assert_not(tool_forbids(first) || tool_forbids(on_device));
}

TidyTest(tools, see_the_ends_of_ranges_in_clones_and_mirrors) {
    tool_attach(true);
    Table *table = new_table(3, 16);
    Table *clone = ASSERT_MADE(um_clone(table)), *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_pull(mirror));
    Row rows[3];
    ASSERT_CUDA(cudaMemcpy(rows, um_by_value(mirror).rows, sizeof rows, cudaMemcpyDeviceToHost));
    for (int i = 0; i < 3; i++) {
        assert_fenced(clone->rows[i].v, 16);
        assert_fenced(rows[i].v, 16);
    }
    ASSERT_OK(um_delete(mirror));
    cr_assert(tool_forbids(rows[0].v));
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(table));
}

Test(tools, see_new_blocks_after_a_reset) {
    tool_attach(true);
    ASSERT_MADE(um_new_array(int, 16));
    ASSERT_CUDA(cudaDeviceReset());
    assert_fenced(ASSERT_MADE(um_new_array(int, 20)), 20);
}

TidyTest(tools, a_profiler_sees_copies_and_launches_by_name) {
    tool_attach(false);
    Table *table = new_table(3, 16), *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_launch(advance, 3, mirror));
    ASSERT_OK(um_pull(mirror));
    ASSERT_HOLDS(tool_ranges(), "um_mirror()", "um_push()", "advance()", "um_pull()");
    cr_assert_not(tool_forbids(table->rows[0].v + 16));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}
