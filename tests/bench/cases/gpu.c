/* The cases whose baselines exist only on a real GPU. */
#include <stdlib.h>

#include "cases/cases.h"
#include "device/direct.h"
#include "device/gpu.h"
#include "graphs/objects.h"
#include "graphs/rig.h"

enum { MIB = 1 << 20 };

static bool is_skipped(void) {
    if (!bench_has_gpu()) report_skipped("it needs a GPU");
    return !bench_has_gpu();
}

static void finish(void) {
    REQUIRE_CUDA(cudaGetLastError());
    device()->wait();
}

/* ---- The same kernel on three layouts ---- */

static void sum_flat_often(const rig *set, size_t times) {
    const float *values = jagged_flat_values(set->host, set->device_flat);
    for (size_t i = 0; i < times; i++)
        direct_sum_flat(set->host->n_rows, set->device_flat, values, set->device_sums);
    finish();
}

static void sum_mirror_often(const rig *set, const Jagged *mirror, size_t times) {
    for (size_t i = 0; i < times; i++)
        REQUIRE_OK(um_launch(sum_rows, set->host->n_rows, mirror, set->device_sums));
    REQUIRE_OK(um_sync());
}

void case_kernel(void) {
    if (is_skipped()) return;
    const size_t times = bench_size(200, 2);
    series flat = {.name = "<<<>>> on offsets and values", .operations = times};
    series mirrored = {.name = "um_launch on the mirror", .operations = times};
    series packed = {.name = "um_launch on the dense mirror", .operations = times};
    rig set = rig_make(jagged_rows());
    rig_add_flat(&set);
    rig_push_by_hand(&set, 1);
    Jagged *mirror = um_mirror(set.host);
    Jagged *dense = um_mirror(set.host, .dense = true);
    for (size_t round = bench_rounds(16); round > 0; round--) {
        TIMED(&flat, sum_flat_often(&set, times));
        rig_verify_sums(&set);
        TIMED(&mirrored, sum_mirror_often(&set, mirror, times));
        rig_verify_sums(&set);
        TIMED(&packed, sum_mirror_often(&set, dense, times));
        rig_verify_sums(&set);
    }
    report_ratio(TABLE_GPU, "Jagged array: a kernel that sums each row", &mirrored, &flat,
                 NO_TARGET);
    report_ratio(TABLE_GPU, "Jagged array: the same kernel with .dense", &packed, &flat, 1.05);
    REQUIRE_OK(um_delete(dense));
    REQUIRE_OK(um_delete(mirror));
    rig_free(&set);
}

/* ---- Launches of a kernel that does next to nothing ---- */

enum { COUNTERS = 256 };

static void launch_directly(uint32_t *counts, size_t times) {
    for (size_t i = 0; i < times; i++) direct_add_one(COUNTERS, counts);
    finish();
}

static void launch_with_um(uint32_t *counts, size_t times) {
    for (size_t i = 0; i < times; i++) REQUIRE_OK(um_launch(add_one, COUNTERS, counts));
    REQUIRE_OK(um_sync());
}

void case_launch(void) {
    if (is_skipped()) return;
    const size_t times = bench_size(2000, 3), rounds = bench_rounds(22);
    series direct = {.name = "<<<>>>", .operations = times};
    series checked = {.name = "um_launch under args", .operations = times};
    uint32_t counts[COUNTERS] = {0};
    uint32_t *mirror = um_mirror(&counts[0], .count = COUNTERS);
    REQUIRE(mirror);
    for (size_t round = 0; round < rounds; round++) {
        TIMED(&direct, launch_directly(mirror, times));
        TIMED(&checked, launch_with_um(mirror, times));
    }
    REQUIRE_OK(um_pull(mirror));
    for (size_t i = 0; i < COUNTERS; i++) REQUIRE(counts[i] == 2 * rounds * times);
    report_ratio(TABLE_GPU, "A launch", &checked, &direct, 1.3);
    REQUIRE_OK(um_delete(mirror));
}

/* ---- CUDA's own pool ---- */

static int by_address(const void *a, const void *b) {
    const uintptr_t left = *(const uintptr_t *)a, right = *(const uintptr_t *)b;
    return (left > right) - (left < right);
}

static void cycle_pool(void **slots, size_t n, cudaStream_t stream) {
    for (size_t i = 0; i < n; i++) REQUIRE_CUDA(cudaMallocAsync(&slots[i], sizeof(Object), stream));
    for (size_t i = 0; i < n; i++) REQUIRE_CUDA(cudaFreeAsync(slots[i], stream));
}

static void verify_apart(void **slots, size_t n) {
    qsort(slots, n, sizeof *slots, by_address);
    REQUIRE(slots[0]);
    for (size_t i = 1; i < n; i++)
        REQUIRE((uintptr_t)slots[i] - (uintptr_t)slots[i - 1] >= sizeof(Object));
}

void case_pool(void) {
    if (is_skipped()) return;
    const size_t n = objects_live(), cycles = 10;
    series pooled = {.name = "cudaMallocAsync and cudaFreeAsync", .operations = n};
    series made = {.name = "um_new and um_delete", .operations = n * cycles};
    cudaMemPool_t pool = NULL;
    cudaStream_t stream = NULL;
    uint64_t keep_all = UINT64_MAX;
    REQUIRE_CUDA(cudaDeviceGetDefaultMemPool(&pool, 0));
    REQUIRE_CUDA(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
    REQUIRE_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    void **addresses = BENCH_ARRAY(void *, n);
    Object **slots = BENCH_ARRAY(Object *, n);
    for (size_t round = bench_rounds(12); round > 0; round--) {
        TIMED(&pooled, cycle_pool(addresses, n, stream));
        REQUIRE_CUDA(cudaStreamSynchronize(stream));
        verify_apart(addresses, n);
        TIMED(&made, objects_cycle(WITH_UM, slots, n, cycles));
    }
    report_ratio(TABLE_GPU, "64 bytes: allocate and free", &made, &pooled, 0.05);
    free(slots);
    free(addresses);
    REQUIRE_CUDA(cudaStreamDestroy(stream));
}

/* ---- Pinned stages ---- */

static void verify_pinned_count(void) {
    const size_t size = (size_t)8 * MIB;
    const double before = gpu_pinned_bytes();
    char *known = device()->allocate_pinned(size);
    REQUIRE(gpu_pinned_bytes() - before >= (double)size);
    device()->release_pinned(known);
}

void case_stages(void) {
    if (is_skipped()) return;
    device()->start();
    const double before = gpu_pinned_bytes();
    const size_t n = bench_size(1 << 30, 1 << 16) / sizeof(uint64_t);
    Array array = {n, BENCH_ARRAY(uint64_t, n)};
    Array *mirror = um_mirror(&array);
    REQUIRE_OK(um_push(mirror));
    REQUIRE_OK(um_launch(invert_array, n, mirror));
    REQUIRE_OK(um_pull(mirror));
    for (size_t i = 0; i < n; i++) REQUIRE(array.words[i] == UINT64_MAX);
    const double pinned = gpu_pinned_bytes() - before;
    verify_pinned_count();
    report_amount("Pinned stages, after a push and a pull of 1 GiB", pinned / MIB, "MiB", 128);
    REQUIRE_OK(um_delete(mirror));
    free(array.words);
}
