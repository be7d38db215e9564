/* A push has the device fetch pinned blocks by itself, where they lie close enough. */
#include <dlfcn.h>

#include "rig.h"

enum { ROWS = 6000, LONG_ROW = 3 << 20 };

static Row pinned_row(int n, int value) {
    const Row made = {n, ASSERT_MADE(um_new_array_in(UM_SPACE_PINNED, int, n))};
    for (int k = 0; k < n; k++) made.v[k] = value;
    return made;
}

static void add_on_host(const Table *table, int step) {
    for (const Row *row = table->rows; row < table->rows + table->n; row++)
        for (int k = 0; k < row->n; k++) row->v[k] += step;
}

static void assert_round_trip(Table *table, Table *mirror, int value) {
    ASSERT_OK(um_launch(advance, table->n, mirror));
    add_on_host(table, 100);
    ASSERT_OK(um_pull(mirror));
    assert_values(table, value + table->step);
    add_on_host(table, -table->step);
}

static size_t copies_of_push(Table *mirror) {
    const size_t before = cuda_double_calls("cudaMemcpyAsync");
    ASSERT_OK(um_push(mirror));
    return cuda_double_calls("cudaMemcpyAsync") - before;
}

static void delete_all(const Table *table, Table *mirror) {
    ASSERT_OK(um_delete(mirror));
    for (int i = 0; i < table->n; i++) ASSERT_OK(um_delete(table->rows[i].v));
}

/* Through the stages, each row would take six copies. */
TidyTest(pinned, a_long_array_goes_in_one_copy_but_for_its_ends) {
    Row rows[] = {pinned_row(LONG_ROW, 1), pinned_row(LONG_ROW, 1)};
    Table table = {2, 1, rows}, *mirror = ASSERT_MADE(um_mirror(&table));
    add_on_host(&table, 1);
    cr_assert_leq(copies_of_push(mirror), 5);
    assert_round_trip(&table, mirror, 2);
    delete_all(&table, mirror);
}

TidyTest(pinned, a_push_that_is_left_in_a_stream_has_read_them_when_it_returns) {
    Row row = pinned_row(LONG_ROW / 8, 1);
    Table table = {1, 1, &row}, *mirror = ASSERT_MADE(um_mirror(&table));
    cudaStream_t stream = NULL;
    ASSERT_CUDA(cudaStreamCreate(&stream));
    ASSERT_OK(um_push(mirror, .stream = stream));
    add_on_host(&table, 5);
    ASSERT_CUDA(cudaStreamSynchronize(stream));
    assert_round_trip(&table, mirror, 1);
    delete_all(&table, mirror);
    ASSERT_CUDA(cudaStreamDestroy(stream));
}

static int count_in_step(const Table *table, const Table *mirror) {
    int count = 0;
    for (const Row *row = table->rows; row + 2 < table->rows + table->n; row++)
        count += (uintptr_t)um_device_address(mirror, row[2].v) - (uintptr_t)row[2].v ==
                 (uintptr_t)um_device_address(mirror, row->v) - (uintptr_t)row->v;
    return count;
}

/* Some blocks between the rows are not in the graph, and later rows take the places of others. */
TidyTest(pinned, rows_keep_their_distances_and_leave_what_lies_between_them) {
    static Row rows[ROWS], others[ROWS / 10];
    for (int i = 0; i < ROWS; i++) {
        rows[i] = pinned_row(70 + i % 2 * 60, 1);
        if (i % 10 == 0) others[i / 10] = pinned_row(70, 7);
    }
    Table table = {ROWS, 1, rows}, apart = {ROWS / 10, 1, others};
    Table *dense = ASSERT_MADE(um_mirror(&table, .dense = true));
    Table *mirror = ASSERT_MADE(um_mirror(&table));
    /* A memory tool gets a layout of its own, with a gap after each row. */
    if (!dlsym(RTLD_DEFAULT, "__asan_init"))
        cr_assert(count_in_step(&table, mirror) > ROWS * 0.8 && count_in_step(&table, dense) < 10);
    cr_assert_leq(um_stats_of(mirror).bytes, um_stats_of(dense).bytes * 3 / 2);
    ASSERT_OK(um_delete(dense));
    for (int round = 0; round < 3; round++) {
        add_on_host(&apart, 1);
        assert_round_trip(&table, mirror, 1);
        assert_values(&apart, 8 + round);
        for (int i = round; i < ROWS; i += round ? 3 : 500) {
            ASSERT_OK(um_delete(rows[i].v));
            rows[i] = pinned_row(1 + i % 50, 1);
        }
        ASSERT_OK(um_push(mirror));
    }
    assert_round_trip(&table, mirror, 1);
    delete_all(&table, mirror);
    delete_all(&apart, NULL);
}

/* Pages that hold no row lie between, as they do between two of jemalloc's runs. */
TidyTest(pinned, rows_go_in_few_copies_across_whole_pages_of_slack) {
    if (dlsym(RTLD_DEFAULT, "__asan_init")) cr_skip_test("a memory tool gets a layout of its own");
    static Row all[2 * ROWS], rows[2 * ROWS];
    Table table = {0, 1, rows};
    for (int i = 0; i < 2 * ROWS; i++) {
        all[i] = pinned_row(255, 1);
        if (i % 200 >= 9) rows[table.n++] = all[i];
    }
    Table *mirror = ASSERT_MADE(um_mirror(&table));
    cr_assert_leq(copies_of_push(mirror), 24);
    assert_round_trip(&table, mirror, 1);
    delete_all(&(Table){2 * ROWS, 1, all}, mirror);
}

static int on_device(const int *address) {
    int found = -1;
    ASSERT_CUDA(cudaMemcpy(&found, address, sizeof found, cudaMemcpyDeviceToHost));
    return found;
}

/* The loss of the long row has the push look for free room. */
TidyTest(pinned, new_rows_may_take_the_room_between_others) {
    enum { NEW = 30, ALL = 200 };
    Row rows[ALL] = {pinned_row(LONG_ROW / 8, 1)};
    for (int i = NEW; i < ALL; i++) rows[i] = pinned_row(1025, 1);
    Table table = {ALL, 1, rows}, *mirror = ASSERT_MADE(um_mirror(&table));
    ASSERT_OK(um_delete(rows[0].v));
    for (int i = 0; i < NEW; i++) rows[i] = pinned_row(150, 7);
    ASSERT_OK(um_push(mirror));
    for (int i = 0; i < NEW; i++) cr_assert_eq(on_device(um_device_address(mirror, rows[i].v)), 7);
    delete_all(&table, mirror);
}

TidyTest(pinned, what_becomes_spare_room_is_zero_on_the_device) {
    const Row row = pinned_row(LONG_ROW / 8, 1);
    Stack stack = {row.n, row.n, row.v}, *mirror = ASSERT_MADE(um_mirror(&stack));
    stack.n = row.n / 2 + 1;
    ASSERT_OK(um_push(mirror));
    cr_assert_eq(on_device(um_device_address(mirror, row.v) + stack.n), 0);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(row.v));
}

TidyTest(pinned, rows_that_lie_too_far_apart_take_no_more_than_half_as_much_again) {
    static Row all[ROWS], rows[ROWS];
    Table table = {0, 1, rows};
    for (int i = 0; i < ROWS; i++) {
        all[i] = pinned_row(255, 1);
        if (i * 35 % 100 >= 35) rows[table.n++] = all[i];
    }
    Table *mirror = ASSERT_MADE(um_mirror(&table));
    cr_assert_leq(um_stats_of(mirror).bytes, table.n * (sizeof(Row) + 1024 * 3 / 2));
    delete_all(&(Table){ROWS, 1, all}, mirror);
}

/* A library's allocator hook asks for bytes, which promises an alignment of 16. */
TidyTest(pinned, a_block_that_misses_its_types_alignment_gets_it_on_the_device) {
    static Wide *items[ROWS];
    for (int i = 0; i < ROWS; i++)
        items[i] = (Wide *)ASSERT_MADE(um_new_array_in(UM_SPACE_PINNED, char, sizeof(Wide)));
    Shelf shelf = {ROWS, items}, *mirror = ASSERT_MADE(um_mirror(&shelf));
    for (int i = 0; i < ROWS; i++)
        cr_assert_eq((uintptr_t)um_device_address(mirror, items[i]) % _Alignof(Wide), 0);
    ASSERT_OK(um_delete(mirror));
    for (int i = 0; i < ROWS; i++) ASSERT_OK(um_delete((char *)items[i]));
}
