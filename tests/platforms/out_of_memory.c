/* A card that is full. */
#include <string.h>

#include "rig.h"

enum { MIB = 1 << 20, CARD = 64 * MIB };

static void start(void) {
    cuda_double_set_memory(0, CARD);
}

TestSuite(out_of_memory, .init = start);

TidyTest(out_of_memory, gives_the_request_the_live_bytes_and_the_largest_types) {
    double *large = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, double, 3 * MIB));
    short *small = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, short, 4 * MIB));
    ASSERT_REFUSED(um_new_array_in(UM_SPACE_DEVICE, char, 48 * MIB), UM_ERROR_MEMORY, "48", "32",
                   "double", "24", "short");
    cr_assert_lt(strstr(um_last_error(), "double"), strstr(um_last_error(), "short"));
    ASSERT_OK(um_delete(large));
    ASSERT_OK(um_delete(small));
}

TidyTest(out_of_memory, deleted_memory_is_used_before_a_request_fails) {
    for (size_t size = 40 * MIB; size < 60 * MIB; size += 6 * MIB) {
        int *values = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, size / sizeof(int)));
        ASSERT_OK(um_launch(fill, 10, values, 1));
        ASSERT_OK(um_delete(values));
    }
}

TidyTest(out_of_memory, a_mirror_that_cannot_grow_stays_as_it_was) {
    set_variable("UM_OVERSUBSCRIBE", "1");
    Table *table = new_table(2, 5);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    const Row small = table->rows[1];
    table->rows[1] = (Row){CARD / 4, ASSERT_MADE(um_new_array(int, CARD / 4))};
    ASSERT_FAILS(um_push(mirror), UM_ERROR_MEMORY, "device memory");
    ASSERT_OK(um_delete(table->rows[1].v));
    table->rows[1] = small;
    ASSERT_OK(um_launch(advance, 2, mirror));
    ASSERT_OK(um_pull(mirror));
    assert_values(table, 1);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

TidyTest(out_of_memory, managed_memory_beyond_the_card_is_refused) {
    need_managed();
    ASSERT_REFUSED(um_new_array(char, CARD + 1), UM_ERROR_MEMORY, "UM_OVERSUBSCRIBE=1");
    char *first = ASSERT_MADE(um_new_array(char, 40 * MIB));
    ASSERT_REFUSED(um_new_array(char, 40 * MIB), UM_ERROR_MEMORY, "UM_OVERSUBSCRIBE=1");
    ASSERT_OK(um_delete(first));
    ASSERT_OK(um_delete(ASSERT_MADE(um_new_array(char, 56 * MIB))));
}

TidyTest(out_of_memory, what_the_program_takes_later_counts_too) {
    need_managed();
    char *first = ASSERT_MADE(um_new_array(char, 20 * MIB));
    device_ints(30 * MIB / sizeof(int));
    ASSERT_REFUSED(um_new_array(char, 40 * MIB), UM_ERROR_MEMORY, "UM_OVERSUBSCRIBE=1");
    ASSERT_OK(um_delete(first));
}

TidyTest(out_of_memory, oversubscription_can_be_allowed) {
    need_managed();
    set_variable("UM_OVERSUBSCRIBE", "1");
    ASSERT_OK(um_delete(ASSERT_MADE(um_new_array(char, CARD + 1))));
}

TidyTest(out_of_memory, without_concurrent_access_the_driver_refuses_it_anyway) {
    need_managed();
    use_platform("no_concurrent");
    set_variable("UM_OVERSUBSCRIBE", "1");
    ASSERT_REFUSED(um_new_array(char, CARD + 1), UM_ERROR_MEMORY, "cudaErrorMemoryAllocation");
}

static size_t bytes_held(void) {
    const cuda_double_totals now = cuda_double_total();
    return now.device_bytes + now.managed_bytes + now.pinned_bytes;
}

TidyTest(out_of_memory, a_trim_gives_back_idle_chunks_and_counts_them) {
    Table *kept = new_table(2, 5), *table = new_table(4, MIB);
    ASSERT_OK(um_delete(ASSERT_MADE(um_mirror(table))));
    ASSERT_OK(um_delete(table));
    const size_t before = bytes_held(), freed = um_trim();
    cr_assert_geq(freed, 32 * MIB);
    cr_assert_eq(freed, before - bytes_held());
    cr_assert_eq(cuda_double_total().device_bytes, 0);
    assert_values(kept, 0);
    ASSERT_OK(um_delete(kept));
    um_trim();
    cr_assert_lt(bytes_held(), MIB);
}

TidyTest(out_of_memory, an_integrated_gpu_may_have_what_the_page_cache_holds) {
    need_managed();
    use_platform("integrated");
    char *first = ASSERT_MADE(um_new_array(char, 40 * MIB));
    ASSERT_REFUSED(um_new_array(char, 40 * MIB), UM_ERROR_MEMORY, "UM_OVERSUBSCRIBE=1");
    ASSERT_OK(um_delete(first));
}
