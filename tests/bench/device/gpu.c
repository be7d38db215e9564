#include "device/gpu.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"

void gpu_require(cudaError_t error, const char *file, int line) {
    if (error != cudaSuccess) bench_fail(file, line, cudaGetErrorString(error));
}

static const char *name(void) {
    static char text[sizeof(struct cudaDeviceProp)];
    if (text[0]) return text;
    struct cudaDeviceProp properties;
    int version = 0;
    REQUIRE_CUDA(cudaGetDeviceProperties(&properties, 0));
    REQUIRE_CUDA(cudaRuntimeGetVersion(&version));
    snprintf(text, sizeof text, "%s, CUDA %d.%d", properties.name, version / 1000,
             version % 1000 / 10);
    return text;
}

static void start(void) {
    REQUIRE_CUDA(cudaFree(NULL));
}

static void finish(void) {
    REQUIRE_CUDA(cudaStreamSynchronize(NULL));
}

static void *allocate(size_t size) {
    void *memory = NULL;
    REQUIRE_CUDA(cudaMalloc(&memory, size));
    return memory;
}

static void release(void *memory) {
    REQUIRE_CUDA(cudaFree(memory));
}

static void *allocate_pinned(size_t size) {
    void *memory = NULL;
    REQUIRE_CUDA(cudaHostAlloc(&memory, size, cudaHostAllocDefault));
    return memory;
}

static void release_pinned(void *memory) {
    REQUIRE_CUDA(cudaFreeHost(memory));
}

static void clear(void *memory, size_t size) {
    REQUIRE_CUDA(cudaMemset(memory, 0, size));
    finish();
}

static void begin_upload(void *to, const void *from, size_t size) {
    REQUIRE_CUDA(cudaMemcpy(to, from, size, cudaMemcpyHostToDevice));
}

static void queue_upload(void *to, const void *from, size_t size) {
    REQUIRE_CUDA(cudaMemcpyAsync(to, from, size, cudaMemcpyHostToDevice, NULL));
}

static void upload(void *to, const void *from, size_t size) {
    queue_upload(to, from, size);
    finish();
}

static cudaEvent_t marks[DEVICE_MARKS];

static void queue_download(void *to, const void *from, size_t size, size_t mark) {
    if (!marks[mark]) REQUIRE_CUDA(cudaEventCreateWithFlags(&marks[mark], cudaEventDisableTiming));
    REQUIRE_CUDA(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, NULL));
    REQUIRE_CUDA(cudaEventRecord(marks[mark], NULL));
}

static void await_mark(size_t mark) {
    REQUIRE_CUDA(cudaEventSynchronize(marks[mark]));
}

static void download(void *to, const void *from, size_t size) {
    REQUIRE_CUDA(cudaMemcpy(to, from, size, cudaMemcpyDeviceToHost));
}

const device_calls gpu_calls = {.name = name,
                                .start = start,
                                .allocate = allocate,
                                .release = release,
                                .allocate_pinned = allocate_pinned,
                                .release_pinned = release_pinned,
                                .clear = clear,
                                .upload = upload,
                                .download = download,
                                .begin_upload = begin_upload,
                                .queue_upload = queue_upload,
                                .queue_download = queue_download,
                                .await_mark = await_mark,
                                .wait = finish};

static bool is_pinned(uintptr_t address) {
    struct cudaPointerAttributes attributes;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address comes from a text file. */
    REQUIRE_CUDA(cudaPointerGetAttributes(&attributes, (const void *)address));
    return attributes.type == cudaMemoryTypeHost;
}

double gpu_pinned_bytes(void) {
    enum { STEP = 64 * 1024 };
    FILE *maps = fopen("/proc/self/maps", "re");
    REQUIRE(maps);
    char *line = NULL;
    size_t room = 0, steps = 0;
    while (getline(&line, &room, maps) > 0) {
        char *rest = NULL;
        const uintptr_t first = strtoumax(line, &rest, 16);
        const uintptr_t end = strtoumax(rest + 1, &rest, 16);
        if (strncmp(rest, " rw", 3) != 0) continue;
        for (uintptr_t address = first; address < end; address += STEP) steps += is_pinned(address);
    }
    free(line);
    fclose(maps);
    return (double)steps * STEP;
}
