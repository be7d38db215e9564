/* Objects that kernels make: the making, their way home, and a long run. */
#include <stdlib.h>
#include <string.h>

#include "cases/cases.h"
#include "device/direct.h"
#include "device/gpu.h"
#include "plain.um.h"

static Crowd *mirror_crowd(Crowd *host, size_t n) {
    *host = (Crowd){n, BENCH_ARRAY(Body *, n)};
    Crowd *mirror = um_mirror(host, .allocate = malloc, .release = free);
    REQUIRE(mirror);
    REQUIRE_OK(um_reserve(mirror, 80 * n));
    return mirror;
}

static void fill(Crowd *mirror, size_t n) {
    REQUIRE_OK(um_launch(make_body, n, mirror));
    REQUIRE_OK(um_sync());
}

static void verify_and_free(Crowd *host) {
    for (size_t i = 0; i < host->n; i++) {
        const Body *each = host->bodies[i];
        REQUIRE(each && each->id == i && each->at[0] == 0 && each->at[2] == 1);
        free(host->bodies[i]);
        host->bodies[i] = NULL;
    }
    /* The next large request would make malloc join those blocks, at the cost of whoever made it.
     */
    free(BENCH_ARRAY(char, 1 << 16));
}

void case_births(void) {
    if (!bench_has_gpu()) {
        report_skipped("it needs a GPU");
        return;
    }
    const size_t n = bench_size(1000000, 1000);
    series by_um = {.name = "um_new"}, by_cuda = {.name = "CUDA's malloc", .keeps_first = true};
    REQUIRE_CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, (size_t)256 << 20));
    Crowd host, *mirror = mirror_crowd(&host, n);
    for (size_t round = bench_rounds(8); round > 0; round--) {
        TIMED(&by_um, fill(mirror, n));
        REQUIRE_OK(um_pull(mirror));
        verify_and_free(&host);
        REQUIRE_OK(um_push(mirror));
    }
    uint64_t **blocks = device()->allocate(n * sizeof *blocks);
    uint32_t *wrong = device()->allocate(sizeof *wrong), wrong_count = 0;
    device()->clear(wrong, sizeof *wrong);
    for (size_t round = 0; round < 3; round++) {
        const size_t count = round == 0 ? 1 : n; /* the first sets the heap up */
        if (round > 0) series_start(&by_cuda);
        direct_malloc(count, blocks);
        device()->wait();
        if (round > 0) series_stop(&by_cuda);
        direct_free(count, blocks, wrong);
        device()->download(&wrong_count, wrong, sizeof *wrong);
        REQUIRE(wrong_count == 0);
    }
    report_ratio(TABLE_GPU, "A million objects of 32 bytes, made in a kernel", &by_um, &by_cuda,
                 1.0 / 500);
    device()->release(blocks);
    device()->release(wrong);
    REQUIRE_OK(um_delete(mirror));
    free(host.bodies);
}

/* ---- Coming home ---- */

/* What a kernel leaves that takes its objects from one array: those, and the number of each. */
typedef struct pool {
    size_t size;
    char *on_device, *pinned;
} pool;

static pool pool_make(size_t n) {
    const size_t size = n * (sizeof(Body) + sizeof(uint32_t));
    const pool made = {size, device()->allocate(size), device()->allocate_pinned(size)};
    Body *bodies = (Body *)made.pinned;
    for (size_t i = 0; i < n; i++) {
        bodies[i] = (Body){.id = i, .at[2] = 1};
        ((uint32_t *)(bodies + n))[i] = (uint32_t)i;
    }
    device()->upload(made.on_device, made.pinned, size);
    memset(made.pinned, 0, size);
    return made;
}

static void pull_by_hand(const pool *from, Crowd *to) {
    device()->download(from->pinned, from->on_device, from->size);
    const Body *bodies = (const Body *)from->pinned;
    const uint32_t *numbers = (const uint32_t *)(bodies + to->n);
    for (size_t i = 0; i < to->n; i++) {
        to->bodies[i] = malloc(sizeof(Body));
        REQUIRE(to->bodies[i]);
        *to->bodies[i] = bodies[numbers[i]];
    }
}

void case_homecoming(void) {
    const size_t n = bench_size(1000000, 1000);
    series by_um = {.name = "um_pull"}, by_hand = {.name = "one copy and a malloc loop"};
    const pool flat = pool_make(n);
    Crowd host, *mirror = mirror_crowd(&host, n);
    for (size_t round = bench_rounds(8); round > 0; round--) {
        fill(mirror, n);
        TIMED(&by_um, REQUIRE_OK(um_pull(mirror)));
        verify_and_free(&host);
        REQUIRE_OK(um_push(mirror));
        TIMED(&by_hand, pull_by_hand(&flat, &host));
        verify_and_free(&host);
    }
    report_ratio(TABLE_GPU, "The same, pulled into malloc memory", &by_um, &by_hand, 2);
    device()->release(flat.on_device);
    device()->release_pinned(flat.pinned);
    REQUIRE_OK(um_delete(mirror));
    free(host.bodies);
}

/* ---- A long run ---- */

static void run_steps(Track *mirror, size_t n, size_t first, size_t end) {
    for (size_t step = first; step < end; step++)
        REQUIRE_OK(um_launch(replace_track, n, mirror, step));
    REQUIRE_OK(um_sync());
}

/* Together the steps ask for 300 times the room, with no wait between them. */
void case_steps(void) {
    const size_t n = bench_size(4096, 16), steps = bench_size(10000, 20), warm_up = steps / 10;
    Track *host = BENCH_ARRAY(Track, n);
    Track *mirror = um_mirror(host, .count = n, .allocate = malloc, .release = free);
    REQUIRE(mirror);
    run_steps(mirror, n, 0, warm_up);
    device_used_bytes();
    const double before = device_used_bytes();
    run_steps(mirror, n, warm_up, warm_up + steps);
    report_amount("Growth over 10,000 steps that make and delete 4,096 arrays each",
                  (device_used_bytes() - before) / 1024, "KiB", 64);
    REQUIRE_OK(um_pull(mirror));
    REQUIRE_OK(um_delete(mirror));
    for (size_t i = 0; i < n; i++) {
        REQUIRE(host[i].points[0] == (float)(warm_up + steps));
        free(host[i].points);
    }
    free(host);
}
