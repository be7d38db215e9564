/* Prefetch and advice: checked and recorded. */
#include <unistd.h>

#include "state.h"

static cuda_double_hint *hints;
static size_t hint_count;

/* Only within one allocation is a hint promised to work. */
static cudaError_t check_range(const void *start, size_t size) {
    if (!start || size == 0 || this_platform()->rejects_hints) return cudaErrorInvalidValue;
    const allocation *block = allocation_at(start);
    if (!block) return this_platform()->reads_pageable ? cudaSuccess : cudaErrorInvalidValue;
    return block->type == cudaMemoryTypeManaged && allocation_holds(block, start, size)
               ? cudaSuccess
               : cudaErrorInvalidValue;
}

static cudaError_t check_location(int location) {
    if (location == cudaCpuDeviceId) return cudaSuccess;
    return is_device(location) && !this_platform()->lacks_concurrent_access
               ? cudaSuccess
               : cudaErrorInvalidDevice;
}

static void record(cuda_double_hint hint) {
    if ((hint_count & (hint_count - 1)) == 0)
        hints = must_resize(hints, (2 * hint_count + 1) * sizeof *hints);
    const allocation *block = allocation_at(hint.start);
    hint.allocation = block ? block->id : 0;
    hints[hint_count++] = hint;
}

static cudaError_t check_prefetch(const void *start, size_t size, int location, const stream *in) {
    CHECK(capture_refuse_stream(in));
    if (this_platform()->lacks_concurrent_access) return cudaErrorInvalidDevice;
    CHECK(check_location(location));
    return check_range(start, size);
}

static cudaError_t prefetch(const void *start, size_t size, int location, cudaStream_t handle) {
    totals.hint_calls++;
    CHECK(check_prefetch(start, size, location, stream_of(handle)));
    record((cuda_double_hint){start, size, .location = location, .stream = handle});
    return cudaSuccess;
}

static cudaError_t advise(const void *start, size_t size, enum cudaMemoryAdvise advice,
                          int location) {
    totals.hint_calls++;
    CHECK(check_range(start, size));
    if (advice < cudaMemAdviseSetReadMostly || advice > cudaMemAdviseUnsetAccessedBy)
        return cudaErrorInvalidValue;
    if (advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy)
        CHECK(check_location(location));
    record((cuda_double_hint){start, size, advice, .location = location});
    return cudaSuccess;
}

/* A hint stays with its pages until another undoes it, whatever lies there meanwhile. */
static int attribute_of_page(uintptr_t page, uintptr_t size, const allocation *block,
                             enum cudaMemRangeAttribute attribute) {
    int read_mostly = 0, preferred = cudaInvalidDeviceId, prefetched = cudaInvalidDeviceId;
    for (const cuda_double_hint *at = hints; at < hints + hint_count; at++) {
        const uintptr_t start = (uintptr_t)at->start;
        if (at->allocation != block->id || start >= page + size || start + at->size <= page)
            continue;
        if (at->advice == 0) prefetched = at->location;
        if (at->advice == cudaMemAdviseSetReadMostly) read_mostly = 1;
        if (at->advice == cudaMemAdviseUnsetReadMostly) read_mostly = 0;
        if (at->advice == cudaMemAdviseSetPreferredLocation) preferred = at->location;
        if (at->advice == cudaMemAdviseUnsetPreferredLocation) preferred = cudaInvalidDeviceId;
    }
    if (attribute == cudaMemRangeAttributeReadMostly) return read_mostly;
    if (attribute == cudaMemRangeAttributePreferredLocation) return preferred;
    if (attribute == cudaMemRangeAttributeLastPrefetchLocation) return prefetched;
    misuse("range attribute %d is not modelled", (int)attribute);
}

static cudaError_t read_back(int *value, size_t value_size, enum cudaMemRangeAttribute attribute,
                             const void *start, size_t size) {
    const allocation *block = allocation_at(start);
    if (value_size != sizeof *value || size == 0 || !block ||
        block->type != cudaMemoryTypeManaged || !allocation_holds(block, start, size))
        return cudaErrorInvalidValue;
    const uintptr_t step = (uintptr_t)getpagesize(), first = (uintptr_t)start / step * step;
    *value = attribute_of_page(first, step, block, attribute);
    for (uintptr_t page = first + step; page < (uintptr_t)start + size; page += step)
        if (attribute_of_page(page, step, block, attribute) != *value)
            return PUT(value,
                       attribute == cudaMemRangeAttributeReadMostly ? 0 : cudaInvalidDeviceId);
    return cudaSuccess;
}

cudaError_t cudaMemRangeGetAttribute(void *data, size_t dataSize,
                                     enum cudaMemRangeAttribute attribute, const void *devPtr,
                                     size_t count) {
    return CALL(NEEDS_CONTEXT, read_back(data, dataSize, attribute, devPtr, count));
}

const cuda_double_hint *cuda_double_hints(size_t *count) {
    pthread_mutex_lock(&state_lock);
    const cuda_double_hint *list = hints;
    *count = hint_count;
    pthread_mutex_unlock(&state_lock);
    return list;
}

#if CUDART_VERSION < 13000

cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, int dstDevice,
                                 cudaStream_t stream) {
    return CALL(NEEDS_NO_CAPTURE, prefetch(devPtr, count, dstDevice, stream));
}

cudaError_t cudaMemAdvise(const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
                          int device) {
    return CALL(NEEDS_NO_CAPTURE, advise(devPtr, count, advice, device));
}

#else

static int number_of(struct cudaMemLocation location) {
    if (location.type == cudaMemLocationTypeHost) return cudaCpuDeviceId;
    return location.type == cudaMemLocationTypeDevice && location.id >= 0 ? location.id
                                                                          : cudaInvalidDeviceId;
}

typedef struct batch {
    void *const *starts;
    const size_t *sizes;
    size_t count;
    const struct cudaMemLocation *locations;
    const size_t *firsts;
    size_t location_count;
} batch;

static int location_in(batch all, size_t index) {
    size_t which = all.location_count - 1;
    while (all.firsts[which] > index) which--;
    return number_of(all.locations[which]);
}

static cudaError_t prefetch_batch(batch all, cudaStream_t handle) {
    totals.hint_calls++;
    const stream *in = stream_of(handle);
    if (this_platform()->is_old) return cudaErrorCallRequiresNewerDriver;
    if (stream_is_legacy(in) || all.location_count == 0 || all.firsts[0] != 0 ||
        all.firsts[all.location_count - 1] >= all.count)
        return cudaErrorInvalidValue;
    for (size_t i = 1; i < all.location_count; i++)
        if (all.firsts[i] <= all.firsts[i - 1]) return cudaErrorInvalidValue;
    for (size_t i = 0; i < all.count; i++)
        CHECK(check_prefetch(all.starts[i], all.sizes[i], location_in(all, i), in));
    for (size_t i = 0; i < all.count; i++)
        record((cuda_double_hint){all.starts[i], all.sizes[i], .location = location_in(all, i),
                                  .stream = handle});
    return cudaSuccess;
}

cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, struct cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
    return CALL(NEEDS_NO_CAPTURE, flags ? cudaErrorInvalidValue
                                        : prefetch(devPtr, count, number_of(location), stream));
}

cudaError_t cudaMemAdvise(const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation location) {
    return CALL(NEEDS_NO_CAPTURE, advise(devPtr, count, advice, number_of(location)));
}

/* NOLINTBEGIN(readability-non-const-parameter): CUDA's signature */
cudaError_t cudaMemPrefetchBatchAsync(void **dptrs, size_t *sizes, size_t count,
                                      struct cudaMemLocation *prefetchLocs, size_t *prefetchLocIdxs,
                                      size_t numPrefetchLocs, unsigned long long flags,
                                      cudaStream_t stream) {
    /* NOLINTEND(readability-non-const-parameter) */
    const batch all = {dptrs, sizes, count, prefetchLocs, prefetchLocIdxs, numPrefetchLocs};
    return CALL(NEEDS_NO_CAPTURE, flags ? cudaErrorInvalidValue : prefetch_batch(all, stream));
}

#endif
