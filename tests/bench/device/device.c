#include "device/device.h"

#include <stdint.h>
#include <string.h>

#include "harness/harness.h"
#include "harness/process.h"

#if BENCH_CUDA
#include "device/gpu.h"
#endif

static const char *name(void) {
    return "host back end";
}

static void finish_launches(void) {
    REQUIRE_OK(um_sync());
}

/* From um, because the host back end refuses to launch on other memory. */
static void *allocate(size_t size) {
    uint64_t *words = um_new_array_in(UM_SPACE_PINNED, uint64_t, size / sizeof *words + 1);
    REQUIRE(words);
    return words;
}

static void release(void *memory) {
    REQUIRE_OK(um_delete(memory));
}

static void clear(void *memory, size_t size) {
    memset(memory, 0, size);
}

static void copy(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}

static void copy_and_mark(void *to, const void *from, size_t size, size_t mark) {
    REQUIRE(mark < DEVICE_MARKS);
    copy(to, from, size);
}

static void await_mark(size_t mark) {
    REQUIRE(mark < DEVICE_MARKS);
}

static const device_calls stand_in = {.name = name,
                                      .start = finish_launches,
                                      .allocate = allocate,
                                      .release = release,
                                      .allocate_pinned = allocate,
                                      .release_pinned = release,
                                      .clear = clear,
                                      .upload = copy,
                                      .download = copy,
                                      .begin_upload = copy,
                                      .queue_upload = copy,
                                      .queue_download = copy_and_mark,
                                      .await_mark = await_mark,
                                      .wait = finish_launches};

const device_calls *device(void) {
    static const device_calls *chosen;
#if BENCH_CUDA
    if (!chosen && bench_has_gpu()) chosen = &gpu_calls;
#endif
    if (!chosen) chosen = &stand_in;
    return chosen;
}

const char *device_name(void) {
    return device()->name();
}

double device_used_bytes(void) {
    size_t free_bytes = 0, total = 0;
#if BENCH_CUDA
    if (bench_has_gpu()) REQUIRE_CUDA(cudaMemGetInfo(&free_bytes, &total));
#endif
    return process_resident_bytes() + (double)(total - free_bytes);
}
