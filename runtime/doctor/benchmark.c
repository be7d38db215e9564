/* Times a hot loop, in which the host and then a kernel update every value of a graph. */
#include <stdlib.h>

#include "base/clock.h"
#include "doctor.h"

enum { HEIGHT = 1024, WIDTH = 8192, COUNT = HEIGHT * WIDTH, ROUNDS = 7 };

typedef struct loop {
    sample *table, *mirror;
    um_pages *pages;
} loop;

/* Each does the device's half of a round, and returns whether it has failed. */

static bool visit_in_place(loop *loop) {
    return um_launch(sample_advance, COUNT, loop->table) || um_sync();
}

static bool visit_with_prefetch(loop *loop) {
    if (!loop->pages) loop->pages = um_pages_of(loop->table);
    return !loop->pages || um_prefetch(loop->pages, UM_TO_DEVICE) ||
           um_launch(sample_advance, COUNT, loop->table) || um_prefetch(loop->pages, UM_TO_HOST) ||
           um_sync();
}

static bool visit_on_mirror(loop *loop) {
    if (!loop->mirror) loop->mirror = um_mirror(loop->table);
    return !loop->mirror || um_push(loop->mirror) ||
           um_launch(sample_advance, COUNT, loop->mirror) || um_pull(loop->mirror);
}

typedef struct method {
    const char *name;
    um_space space;
    bool (*visit)(loop *loop);
} method;

static int compare_times(const void *a, const void *b) {
    const double first = *(const double *)a;
    const double second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Returns why it has failed, or NULL. The first round warms up. */
static const char *time_rounds(const method *method, loop *loop, double times[ROUNDS]) {
    for (int round = 0; round <= ROUNDS; round++) {
        const int64_t start = now_ns();
        sample_advance_here(loop->table);
        if (method->visit(loop)) return um_last_error();
        if (round > 0) times[round - 1] = (double)(now_ns() - start) / 1e6;
    }
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return sample_has_advanced(loop->table, 2 * (ROUNDS + 1)) ? NULL : "the values are wrong";
}

static bool run_method(const method *method) {
    if (!begin_row(method->name, method->space)) return true;
    double times[ROUNDS] = {0};
    loop loop = {.table = sample_make(method->space, HEIGHT, WIDTH)};
    const char *failure = loop.table ? time_rounds(method, &loop, times) : um_last_error();
    if (failure)
        printf("FAILED: %s\n", failure);
    else
        printf("%8.2f ms (%.2f to %.2f)\n", times[ROUNDS / 2], times[0], times[ROUNDS - 1]);
    (void)um_delete(loop.pages);
    (void)um_delete(loop.mirror);
    (void)um_delete(loop.table);
    return !failure;
}

bool run_benchmark(void) {
    static const method methods[] = {
        {"demand paging", UM_SPACE_MANAGED, visit_in_place},
        {"with um_prefetch", UM_SPACE_MANAGED, visit_with_prefetch},
        {"on a mirror", UM_SPACE_PINNED, visit_on_mirror},
        {"pinned, in place", UM_SPACE_PINNED, visit_in_place},
    };
    printf("hot loop on the %s back end: the host and then a kernel update %zu MiB; median of %d "
           "rounds:\n",
           um_backend(), COUNT * sizeof(unsigned) >> 20, ROUNDS);
    bool is_well = true;
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        is_well &= run_method(&methods[i]);
    return is_well;
}
