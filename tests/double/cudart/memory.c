/* Device, pinned and managed allocations. */
#include <stdlib.h>

#include "state.h"

static const size_t most_host_bytes = (size_t)16 << 30;

static allocation *allocations;
static bool is_gpu_busy;

allocation *allocation_at(const void *address) {
    allocation *block = allocations;
    while (block && !allocation_holds(block, address, 1)) block = block->next;
    return block;
}

bool allocation_holds(const allocation *block, const void *start, size_t size) {
    const size_t offset = (uintptr_t)start - (uintptr_t)block->start;
    return offset <= block->size && size <= block->size - offset;
}

static bool is_used_by_device(const allocation *block) {
    for (const context *user = contexts; user < contexts + MOST_DEVICES; user++) {
        const bool reaches = block->type == cudaMemoryTypeManaged || user == block->owner ||
                             user->reaches[device_of(block->owner)];
        if (reaches && user->running_kernels > 0) return true;
    }
    return block->is_in_copy;
}

static page_access access_due(const allocation *block) {
    if (is_lost) return ACCESS_NONE;
    const bool is_closed = block->type == cudaMemoryTypeManaged
                               ? is_gpu_busy && this_platform()->lacks_concurrent_access
                               : block->type == cudaMemoryTypeDevice;
    if (!is_closed) return ACCESS_ALL;
    return is_used_by_device(block) ? ACCESS_DEVICE : ACCESS_NONE;
}

void memory_protect(void) {
    for (allocation *block = allocations; block; block = block->next) {
        const page_access due = access_due(block);
        if (due != block->access) pages_protect(block->start, block->size, due);
        block->access = due;
    }
}

void memory_set_busy(bool is_busy) {
    if (is_gpu_busy == is_busy) return;
    is_gpu_busy = is_busy;
    memory_protect();
}

static size_t *total_of(enum cudaMemoryType type) {
    if (type == cudaMemoryTypeDevice) return &totals.device_bytes;
    return type == cudaMemoryTypeHost ? &totals.pinned_bytes : &totals.managed_bytes;
}

/* With concurrent access, managed pages take no room on the card until they migrate. */
static bool fills_card(enum cudaMemoryType type) {
    return type == cudaMemoryTypeDevice ||
           (type == cudaMemoryTypeManaged && this_platform()->lacks_concurrent_access);
}

static cudaError_t allocate(void **result, size_t size, enum cudaMemoryType type) {
    static unsigned long long last_id;
    if (!result) return cudaErrorInvalidValue;
    if (size == 0) return PUT(result, NULL);
    const size_t room = fills_card(type) ? bound_context->memory - bound_context->memory_used
                                         : most_host_bytes - *total_of(type);
    char *start = size <= room ? pages_map(size) : NULL;
    if (!start) return cudaErrorMemoryAllocation;

    allocation *block = must_allocate(sizeof *block);
    *block = (allocation){start, size, type, bound_context, ++last_id, .next = allocations};
    allocations = block;
    totals.allocations++;
    *total_of(type) += size;
    if (fills_card(type)) bound_context->memory_used += size;
    memory_protect();
    return PUT(result, start);
}

static void release(allocation **link) {
    allocation *block = *link;
    *link = block->next;
    totals.allocations--;
    *total_of(block->type) -= block->size;
    if (fills_card(block->type)) block->owner->memory_used -= block->size;
    pages_unmap(block->start, block->size);
    free(block);
}

/* It waits for nothing: CUDA says only that it may. */
static cudaError_t free_at(const void *start, bool is_pinned) {
    if (!start) return cudaSuccess;
    allocation **link = &allocations;
    while (*link && (*link)->start != start) link = &(*link)->next;
    if (!*link || ((*link)->type == cudaMemoryTypeHost) != is_pinned) return cudaErrorInvalidValue;
    release(link);
    return cudaSuccess;
}

void memory_free_all(const context *owner) {
    for (allocation **link = &allocations; *link;)
        if ((*link)->owner == owner)
            release(link);
        else
            link = &(*link)->next;
}

static cudaError_t allocate_pinned(void **result, size_t size, unsigned flags) {
    if (flags & cudaHostAllocWriteCombined) misuse("write-combined memory is not modelled");
    if (flags & ~(unsigned)(cudaHostAllocPortable | cudaHostAllocMapped))
        return cudaErrorInvalidValue;
    return allocate(result, size, cudaMemoryTypeHost);
}

static cudaError_t allocate_managed(void **result, size_t size, unsigned flags) {
    if (this_platform()->lacks_managed) return cudaErrorNotSupported;
    if (flags == cudaMemAttachHost) misuse("attached memory is not modelled");
    if (size == 0 || flags != cudaMemAttachGlobal) return cudaErrorInvalidValue;
    return allocate(result, size, cudaMemoryTypeManaged);
}

static struct cudaPointerAttributes attributes_of(const void *address) {
    const allocation *block = allocation_at(address);
    void *same = (void *)address;
    if (!block)
        return (struct cudaPointerAttributes){.type = cudaMemoryTypeUnregistered,
                                              .device = cudaInvalidDeviceId,
                                              .devicePointer =
                                                  this_platform()->reads_pageable ? same : NULL,
                                              .hostPointer = same};
    const bool is_on_card = block->type == cudaMemoryTypeDevice;
    const bool is_reached = !is_on_card || block->owner == bound_context ||
                            bound_context->reaches[device_of(block->owner)];
    return (struct cudaPointerAttributes){.type = block->type,
                                          .device = device_of(block->owner),
                                          .devicePointer = is_reached ? same : NULL,
                                          .hostPointer = is_on_card ? NULL : same};
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return CALL(NEEDS_NO_CAPTURE, allocate(devPtr, size, cudaMemoryTypeDevice));
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags) {
    return CALL(NEEDS_NO_CAPTURE, allocate_pinned(pHost, size, flags));
}

cudaError_t cudaMallocHost(void **ptr, size_t size) {
    return CALL(NEEDS_NO_CAPTURE, allocate_pinned(ptr, size, cudaHostAllocDefault));
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags) {
    return CALL(NEEDS_NO_CAPTURE, allocate_managed(devPtr, size, flags));
}

cudaError_t cudaFree(void *devPtr) {
    return CALL(NEEDS_NO_CAPTURE, free_at(devPtr, false));
}

cudaError_t cudaFreeHost(void *ptr) {
    return CALL(NEEDS_NO_CAPTURE, free_at(ptr, true));
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr) {
    return CALL(NEEDS_CONTEXT, PUT(attributes, attributes_of(ptr)));
}

bool cuda_double_is_open_to_host(const void *address) {
    pthread_mutex_lock(&state_lock);
    const allocation *block = allocation_at(address);
    const bool is_open = block && block->access == ACCESS_ALL;
    pthread_mutex_unlock(&state_lock);
    return is_open;
}
