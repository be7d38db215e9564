/* Kernels of SOURCES, against the same through nvcc with its defaults. Both run on one mirror, and
 * each one's results are held against the host's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases/cases.h"
#include "plain.um.h"

typedef enum workload { TRIAD, RESONANCES, HISTOGRAM } workload;

enum { LAUNCHES = 10, SAMPLE_STEP = 997 };

static Work *work_make(size_t n) {
    Work *work = BENCH_ARRAY(Work, 1);
    work->n = n;
    work->in = BENCH_ARRAY(double, n);
    work->other = BENCH_ARRAY(double, n);
    work->out = BENCH_ARRAY(double, n);
    for (size_t i = 0; i < n; i++) {
        work->in[i] = (double)(i * UINT64_C(0x9e3779b97f4a7c15) >> 40) / (1 << 21);
        work->other[i] = (double)(i % 5) / 4;
    }
    for (int k = 0; k < POLES; k++)
        work->poles[k] = (Pole){k / 3.0, 0.2 + k / 50.0, 1 + k, k / 7.0};
    return work;
}

static void clear_results(Work *work) {
    memset(work->out, 0, work->n * sizeof *work->out);
    memset(work->bins, 0, sizeof work->bins);
    memset(work->counts, 0, sizeof work->counts);
}

static void run(workload which, bool is_by_nvcc, Work *mirror, size_t n) {
    for (int k = 0; k < LAUNCHES; k++) {
        if (which == TRIAD)
            REQUIRE_OK(is_by_nvcc ? um_launch(triad_by_nvcc, n, mirror, n, 3)
                                  : um_launch(triad, n, mirror, 3));
        else if (which == RESONANCES)
            REQUIRE_OK(is_by_nvcc ? um_launch(resonances_by_nvcc, n, mirror, n)
                                  : um_launch(resonances, n, mirror));
        else
            REQUIRE_OK(is_by_nvcc ? um_launch(histogram_by_nvcc, n, mirror, n)
                                  : um_launch(histogram, n, mirror));
    }
    REQUIRE_OK(um_sync());
}

/* The tally's terms are quarters, so its sums are exact in any order. */
static void verify(workload which, Work *work) {
    Work *got = memcpy(BENCH_ARRAY(Work, 1), work, sizeof *work);
    for (size_t i = 0; which != HISTOGRAM && i < work->n; i += SAMPLE_STEP) {
        const double result = work->out[i];
        if (which == TRIAD)
            triad(i, work, 3);
        else
            resonances(i, work);
        REQUIRE(fabs(result - work->out[i]) <= 1e-10 * (1 + fabs(work->out[i])));
    }
    clear_results(work);
    for (size_t i = 0; which == HISTOGRAM && i < work->n; i++) histogram(i, work);
    for (size_t k = 0; k < BINS; k++)
        REQUIRE(got->bins[k] == LAUNCHES * work->bins[k] &&
                got->counts[k] == LAUNCHES * work->counts[k]);
    clear_results(work);
    free(got);
}

static void compare(workload which, size_t n, const char *title) {
    series timed[] = {{.name = "SOURCES", .operations = LAUNCHES},
                      {.name = "nvcc", .operations = LAUNCHES}};
    Work *work = work_make(n), *mirror = um_mirror(work);
    REQUIRE(mirror);
    for (int is_by_nvcc = 0; is_by_nvcc < 2; is_by_nvcc++) {
        run(which, is_by_nvcc, mirror, n);
        REQUIRE_OK(um_pull(mirror));
        verify(which, work);
        REQUIRE_OK(um_push(mirror));
    }
    for (size_t round = bench_rounds(16); round > 0; round--)
        for (int is_by_nvcc = 0; is_by_nvcc < 2; is_by_nvcc++)
            TIMED(&timed[is_by_nvcc], run(which, is_by_nvcc, mirror, n));
    report_ratio(TABLE_GPU, title, &timed[0], &timed[1], 1.1);
    REQUIRE_OK(um_delete(mirror));
    free(work->in);
    free(work->other);
    free(work->out);
    free(work);
}

void case_sources(void) {
    if (!bench_has_gpu()) {
        report_skipped("it needs a GPU");
        return;
    }
    compare(TRIAD, bench_size(1 << 25, 1000), "Plain C: a triad over 768 MiB");
    compare(RESONANCES, bench_size(1 << 22, 1000), "Plain C: sin, exp and complex numbers");
    compare(HISTOGRAM, bench_size(1 << 24, 1000), "Plain C: a tally by atomics");
}
