/* um_stats_of and UM_TRACE. */
#include <stdlib.h>

#include "harness/graphs.h"
#include "harness/shown.h"

TidyTest(stats, a_mirror_counts_what_each_call_moves) {
    Table *table = table_of(3);
    const um_stats before = um_stats_of(NULL);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    Table *other = ASSERT_MADE(um_mirror(table));
    const um_stats made = um_stats_of(mirror);
    cr_assert(made.ranges == 5 && made.bytes >= 100 && made.peak_bytes == made.bytes);
    cr_assert(made.bytes_to_device == made.bytes && made.bytes_to_host == 0);

    ASSERT_OK(um_push_part(mirror, table->rows[2].v, 3));
    ASSERT_OK(um_pull_part(mirror, &table->step, 1));
    cr_assert_eq(um_stats_of(mirror).bytes_to_device, made.bytes + 3 * sizeof(int));
    cr_assert_eq(um_stats_of(mirror).bytes_to_host, sizeof(int));
    ASSERT_OK(um_pull(other));
    cr_assert_eq(um_stats_of(other).bytes_to_host, made.bytes);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(other));
    cr_assert_eq(um_stats_of(NULL).bytes_to_device - before.bytes_to_device, 2 * made.bytes + 12);
    cr_assert_eq(um_stats_of(NULL).bytes_to_host - before.bytes_to_host, made.bytes + 4);
}

TidyTest(stats, spare_room_is_held_but_not_moved) {
    Stack *mirror = ASSERT_MADE(um_mirror(stack_of(1, 1 << 20)));
    cr_assert_geq(um_stats_of(mirror).bytes, 4 << 20);
    cr_assert_leq(um_stats_of(mirror).bytes_to_device, 256 << 10);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(stats, a_mirrors_peak_stays_when_it_shrinks) {
    Table *table = table_of(3);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    table->rows[2] = row_of(1 << 19);
    ASSERT_OK(um_push(mirror));
    const um_stats grown = um_stats_of(mirror);
    cr_assert(grown.bytes >= 2 << 20 && grown.bytes_to_device >= 2 << 20);
    cr_assert_eq(um_stats_of(NULL).bytes, grown.bytes);
    cr_assert_eq(um_stats_of(NULL).ranges, 1);
    table->rows[2] = table->rows[1];
    ASSERT_OK(um_push(mirror));
    const um_stats shrunk = um_stats_of(mirror);
    cr_assert(shrunk.bytes < 1 << 20 && shrunk.peak_bytes == grown.bytes && shrunk.ranges == 4);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(stats, a_range_that_a_kernel_has_shortened_still_counts) {
    Table *mirror = ASSERT_MADE(um_mirror(table_of(2)));
    RUN(skip_in_row, 1, mirror, 1, 2);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(um_stats_of(mirror).ranges, 4);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(stats, a_clone_has_a_size_and_ranges) {
    Table *clone = ASSERT_MADE(um_clone(table_of(3)));
    const um_stats found = um_stats_of(clone);
    cr_assert(found.ranges == 5 && found.bytes >= 100 && found.peak_bytes == found.bytes);
    cr_assert(found.bytes_to_device == 0 && found.bytes_to_host == 0);
    ASSERT_OK(um_delete(clone));
}

TidyTest(stats, the_process_counts_live_blocks_and_keeps_its_peak) {
    cr_assert_eq(um_stats_of(NULL).peak_bytes, 0);
    int *few = ASSERT_MADE(um_new_array(int, 3));
    for (int round = 0; round < 3; round++) {
        char *many = ASSERT_MADE(um_new_array(char, 1 << 20));
        cr_assert(um_stats_of(NULL).bytes == (1 << 20) + 12 && um_stats_of(NULL).ranges == 2);
        ASSERT_OK(um_delete(many));
        um_trim();
    }
    const um_stats after = um_stats_of(NULL);
    cr_assert(after.bytes == 12 && after.peak_bytes > 1 << 20 && after.peak_bytes < 2 << 20);
    ASSERT_OK(um_delete(few));
}

TidyTest(stats, other_pointers_are_refused_by_name) {
    int *plain = ASSERT_MADE(um_new(int));
    Table *mirror = ASSERT_MADE(um_mirror(table_of(1)));
    ASSERT_REFUSED(um_stats_of(plain).bytes, UM_ERROR_ARGUMENT, "a block of 1 int", "a mirror");
    ASSERT_REFUSED(um_stats_of(table_of(1)).bytes, UM_ERROR_ARGUMENT, "not allocated by um");
    ASSERT_OK(um_delete(plain));
    ASSERT_OK(um_delete(mirror));
    ASSERT_REFUSED(um_stats_of(mirror).bytes, UM_ERROR_DANGLING, "deleted at");
}

/* ---- UM_TRACE ---- */

static Table *table, *mirror;

static void mirror_a_table(void) {
    table = table_of(300);
    mirror = ASSERT_MADE(um_mirror(table));
}

static void start_tracing(void) {
    set_variable("UM_TRACE", "1");
    ASSERT_HOLDS(stderr_of(mirror_a_table), "um: traffic.c:", ": um_mirror: ", "to the device in ",
                 " ms (", "allocating ", "copying ");
}

static void stop_tracing(void) {
    ASSERT_OK(um_delete(mirror));
}

static void push(void) {
    ASSERT_OK(um_push(mirror));
}

static void pull(void) {
    ASSERT_OK(um_pull(mirror));
}

static void move_parts(void) {
    ASSERT_OK(um_push_part(mirror, table->rows[2].v, 3));
    ASSERT_OK(um_pull_part(mirror, table->rows[2].v, 1));
}

TidyTest(trace, there_is_none_without_the_variable) {
    set_variable("UM_TRACE", NULL);
    cr_assert_str_eq(stderr_of(mirror_a_table), "");
    stop_tracing();
}

TidyTest(trace, a_copy_gives_its_bytes) {
    start_tracing();
    const char *lines = stderr_of(move_parts);
    ASSERT_HOLDS(lines, "um_push_part: 12 bytes to the device in ",
                 "um_pull_part: 4 bytes to the host in ");
    cr_assert(occurrences(lines, "\n") == 2 && occurrences(lines, ";") == 0, "%s", lines);
    stop_tracing();
}

TidyTest(trace, a_push_says_how_it_found_the_graph) {
    start_tracing();
    ASSERT_OCCURS(stderr_of(push), ";", 0);
    table->rows[7] = row_of(9);
    ASSERT_HOLDS(stderr_of(push), "; found the graph reshaped, first at Table.rows[7].v\n");
    table->rows[8] = (Row){0};
    ASSERT_HOLDS(stderr_of(push), "; found the graph reshaped, first at Table.rows[8].v\n");
    table->rows = rows_of(300);
    ASSERT_HOLDS(stderr_of(push), "; walked the graph anew, since it was reshaped\n");
    stop_tracing();
}

static void swap_rows(void) {
    RUN(swap_row_pairs, 1, mirror);
}

TidyTest(trace, a_pull_says_that_a_kernel_has_reshaped_the_graph) {
    start_tracing();
    ASSERT_OCCURS(stderr_of(pull), ";", 0);
    ASSERT_HOLDS(stderr_of(swap_rows), ": swap_row_pairs: 8 bytes of arguments in ", "queueing ",
                 ": um_sync: ");
    ASSERT_HOLDS(stderr_of(pull), "; found the graph reshaped by a kernel");
    stop_tracing();
}

static void use_a_clone(void) {
    size_t size = 0;
    Table *clone = ASSERT_MADE(um_clone(table));
    void *image = ASSERT_MADE(um_pack(clone, &size));
    ASSERT_OK(um_delete(ASSERT_MADE(um_unpack(Table, image, size))));
    free(image);
    ASSERT_OK(um_prefetch(clone, UM_TO_DEVICE));
    ASSERT_OK(um_advise(clone, UM_READ_MOSTLY));
    ASSERT_OK(um_launch(add_to_table, 300, clone, 1));
    ASSERT_OK(um_delete(clone));
    ASSERT_FAILS(um_launch(add_to_table, 300, table, 1), UM_ERROR_HOST_POINTER);
}

TidyTest(trace, clones_images_hints_and_checks_have_lines) {
    start_tracing();
    const char *lines = stderr_of(use_a_clone);
    ASSERT_HOLDS(
        lines, "um_clone: ", "um_unpack: ", "KiB into a clone in ", "KiB into an image in ",
        "um_prefetch: ", "um_advise: ", "; checked 302 pointers in depth\n", "; not launched\n");
    ASSERT_OCCURS(lines, UM_MANAGED ? "KiB of managed" : "0 bytes of managed", 2);
    stop_tracing();
}
