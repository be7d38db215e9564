/* What prefetches and advice ask of the driver. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "faults/resources.h"
#include "rig.h"

TestSuite(hints, .init = need_managed);

static size_t hint_count(void) {
    size_t count = 0;
    cuda_double_hints(&count);
    return count;
}

static bool is_hinted(size_t first, const void *start, size_t size, cuda_double_hint wanted) {
    size_t count = 0;
    const cuda_double_hint *hints = cuda_double_hints(&count);
    uintptr_t at = (uintptr_t)start;
    const uintptr_t end = at + size;
    for (size_t i = first; i < count && at < end; i++) {
        const cuda_double_hint hint = hints[i];
        if (hint.advice != wanted.advice || hint.location != wanted.location ||
            at - (uintptr_t)hint.start >= hint.size)
            continue;
        at = (uintptr_t)hint.start + hint.size;
        i = first - 1;
    }
    return at >= end;
}

/* The hints from `first` on cover every byte of the table. */
static void assert_hinted(size_t first, const Table *table, int advice, int location) {
    const cuda_double_hint wanted = {.advice = (enum cudaMemoryAdvise)advice, .location = location};
    bool is_whole = is_hinted(first, table, sizeof *table, wanted) &&
                    is_hinted(first, table->rows, (size_t)table->n * sizeof(Row), wanted);
    for (const Row *row = table->rows; row < table->rows + table->n; row++)
        is_whole &= is_hinted(first, row->v, (size_t)row->n * sizeof(int), wanted);
    cr_assert(is_whole, "advice %d for location %d misses a part", advice, location);
}

/* Returns the number of driver calls. */
static size_t prefetch(Table *table) {
    const size_t first = hint_count(), calls = cuda_double_total().hint_calls;
    ASSERT_OK(um_prefetch(table, UM_TO_DEVICE));
    assert_hinted(first, table, 0, 0);
    return cuda_double_total().hint_calls - calls;
}

static size_t advise(Table *table) {
    const size_t first = hint_count(), calls = cuda_double_total().hint_calls;
    ASSERT_OK(um_advise(table, UM_READ_MOSTLY));
    assert_hinted(first, table, cudaMemAdviseSetReadMostly, 0);
    return cuda_double_total().hint_calls - calls;
}

/* The old driver has no batch call to hide behind. */
TidyTest(hints, a_clone_takes_at_most_two_calls) {
    use_platform("old_driver");
    Table *table = new_table(1000, 50), *clone = ASSERT_MADE(um_clone(table));
    cr_assert_leq(prefetch(clone), 2);
    cr_assert_leq(advise(clone), 2);
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(table));
}

TidyTest(hints, a_hundred_thousand_rows_take_at_most_32_calls) {
    use_platform("old_driver");
    Table *table = ASSERT_MADE(um_new(Table, .n = 100000));
    for (unsigned i = 0; i < 100000; i++) {
        const int n = 1 + (int)(i * 2654435761U >> 25);
        table->rows[i] = (Row){n, um_new_array(int, n)};
    }
    const size_t prefetches = prefetch(table), advices = advise(table);
    cr_assert(prefetches <= 32 && advices <= 32, "%zu and %zu calls", prefetches, advices);
    ASSERT_OK(um_delete(table));
}

/* Rows with so much else between them that no two share a range. */
static Table *scattered_table(int n_rows) {
    enum { LENGTH = 256 << 8 };
    Table *table = ASSERT_MADE(um_new(Table, .n = n_rows));
    Table *gaps = ASSERT_MADE(um_new(Table, .n = n_rows));
    for (int i = 0; i < n_rows; i++) {
        table->rows[i] = (Row){LENGTH / 8, um_new_array(int, LENGTH / 8)};
        gaps->rows[i] = (Row){LENGTH, um_new_array(int, LENGTH)};
    }
    ASSERT_OK(um_delete(gaps));
    return table;
}

TidyTest(hints, many_ranges_go_in_batches) {
    if (CUDART_VERSION < 13000) cr_skip_test("CUDA 12 has no batch call");
    Table *table = scattered_table(300);
    cr_assert_leq(prefetch(table), 2);
    cr_assert_eq(cuda_double_calls("cudaMemPrefetchAsync"), 0);
    ASSERT_OK(um_delete(table));
}

TidyTest(hints, each_reaches_the_driver_in_its_terms) {
    use_platform("two_apart");
    ASSERT_CUDA(cudaSetDevice(1));
    Table *table = new_table(10, 5000);
    static const int terms[][3] = {
        {UM_PREFER_DEVICE, cudaMemAdviseSetPreferredLocation, 1},
        {UM_PREFER_HOST, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId},
        {UM_NO_ADVICE, cudaMemAdviseUnsetPreferredLocation, 1},
        {UM_NO_ADVICE, cudaMemAdviseUnsetReadMostly, 1}};
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
        const size_t first = hint_count();
        ASSERT_OK(um_advise(table, (um_advice)terms[i][0]));
        assert_hinted(first, table, terms[i][1], terms[i][2]);
    }
    ASSERT_OK(um_prefetch(table, UM_TO_DEVICE));
    assert_hinted(0, table, 0, 1);

    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    size_t count = 0, first = hint_count();
    ASSERT_OK(um_prefetch(table, UM_TO_HOST, .stream = stream));
    assert_hinted(first, table, 0, cudaCpuDeviceId);
    for (const cuda_double_hint *hints = cuda_double_hints(&count); first < count; first++)
        cr_assert_eq(hints[first].stream, stream);
    ASSERT_OK(um_delete(table));
}

TidyTest(hints, the_programs_own_managed_memory_is_covered_to_its_ends) {
    void *own = NULL;
    ASSERT_CUDA(cudaMallocManaged(&own, 10000 * sizeof(int), cudaMemAttachGlobal));
    Table *table = ASSERT_MADE(um_new(Table, .n = 1));
    table->rows[0] = (Row){10000, own};
    prefetch(table);
    ASSERT_OK(um_delete(table));
}

static void set_rights(const void *start, size_t size, int rights) {
    const size_t skew = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    cr_assert_eq(mprotect((char *)start - skew, skew + size, rights), 0);
}

static void set_bulk_rights(const Table *table, int rights) {
    for (const Row *row = table->rows; row < table->rows + table->n; row++)
        set_rights(row->v, (size_t)row->n * sizeof(int), rights);
}

/* Crashes if a walk reads the bulk, or if a link shares a page with it. */
static void walk_with_bulk_closed(Table *table) {
    set_bulk_rights(table, PROT_NONE);
    ASSERT_OK(um_check(table));
    ASSERT_OK(um_prefetch(table, UM_TO_DEVICE));
    ASSERT_OK(um_advise(table, UM_PREFER_DEVICE));
    ASSERT_OK(um_delete(ASSERT_MADE(um_pages_of(table))));
    ASSERT_OK(um_launch(advance, 0, table));
    ASSERT_OK(um_delete(table));
}

TidyTest(hints, a_walk_never_touches_the_bulk) {
    walk_with_bulk_closed(new_table(200, 4));
}

TidyTest(hints, nor_that_of_a_clone) {
    Table *table = new_table(200, 100), *clone = ASSERT_MADE(um_clone(table));
    ASSERT_OK(um_delete(table));
    walk_with_bulk_closed(clone);
}

static void run_hot_loop(um_pages *pages, Table *table, cudaStream_t stream) {
    ASSERT_OK(um_advise(pages, UM_PREFER_DEVICE));
    ASSERT_OK(um_prefetch(pages, UM_TO_DEVICE));
    ASSERT_OK(um_prefetch(pages, UM_TO_DEVICE, .stream = stream));
    ASSERT_OK(um_launch_with(advance, IN_STREAM(stream, 100), table));
    ASSERT_OK(um_prefetch(pages, UM_TO_HOST, .stream = stream));
}

TidyTest(hints, with_pages_a_loop_makes_no_walk_wait_or_allocation) {
    set_variable("UM_CHECK", "args");
    Table *table = new_table(100, 1000);
    um_pages *pages = ASSERT_MADE(um_pages_of(table));
    cudaStream_t stream = new_stream(cudaStreamDefault);
    run_hot_loop(pages, table, stream);

    const cuda_double_totals before = cuda_double_total();
    const size_t requests = resource_requests(RESOURCE_MEMORY), first = hint_count();
    Row *rows = table->rows;
    set_rights(rows, 100 * sizeof(Row), PROT_NONE);
    set_rights(table, sizeof *table, PROT_NONE);
    for (int i = 0; i < 50; i++) run_hot_loop(pages, table, stream);
    set_rights(table, sizeof *table, PROT_READ | PROT_WRITE);
    set_rights(rows, 100 * sizeof(Row), PROT_READ | PROT_WRITE);

    const cuda_double_totals after = cuda_double_total();
    cr_assert_eq(resource_requests(RESOURCE_MEMORY), requests);
    cr_assert(after.allocations == before.allocations && after.events == before.events);
    cr_assert(after.waits == before.waits && after.pending_kernels == 51);
    assert_hinted(first, table, 0, 0);
    ASSERT_OK(um_sync());
    assert_values(table, 51);
    ASSERT_OK(um_delete(pages));
    ASSERT_OK(um_delete(table));
}

static void assert_harmless(Table *table, um_pages *pages) {
    if (table) ASSERT_OK(um_prefetch(table, UM_TO_DEVICE));
    if (table) ASSERT_OK(um_advise(table, UM_PREFER_DEVICE));
    ASSERT_OK(um_prefetch(pages, UM_TO_HOST));
    ASSERT_OK(um_advise(pages, UM_NO_ADVICE));
    EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
    ASSERT_OK(um_delete(pages));
    ASSERT_OK(um_delete(table));
}

static void assert_no_use_for_hints(void) {
    Table *table = new_table(3, 5);
    assert_harmless(table, ASSERT_MADE(um_pages_of(table)));
    cr_assert_eq(cuda_double_total().hint_calls, 0);
}

TidyTest(hints, without_concurrent_access_they_do_nothing) {
    use_platform("no_concurrent");
    assert_no_use_for_hints();
}

TidyTest(hints, on_pinned_memory_they_do_nothing) {
    set_variable("UM_SPACE", "pinned");
    assert_no_use_for_hints();
}

TidyTest(hints, one_that_the_driver_turns_down_leaves_no_error) {
    static const char *const calls[] = {"cudaMemAdvise", "cudaMemPrefetchAsync"};
    static const cudaError_t errors[] = {cudaErrorNotSupported, cudaErrorInvalidDevice};
    use_platform("old_driver");
    for (int i = 0; i < 4; i++) {
        Table *table = new_table(3, 5);
        fail_calls(calls[i / 2], errors[i % 2]);
        assert_harmless(table, ASSERT_MADE(um_pages_of(table)));
        cr_assert_str_eq(cuda_double_failed_call(), calls[i / 2]);
    }
}

TidyTest(hints, stale_pages_are_harmless) {
    Table *table = new_table(3, 2 << 20);
    um_pages *pages = ASSERT_MADE(um_pages_of(table));
    ASSERT_OK(um_delete(table));
    cr_assert_gt(um_trim(), 0);
    assert_harmless(NULL, pages);
}
