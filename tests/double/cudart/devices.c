/* Devices, what they can do, and their contexts. */
#include <stdio.h>
#include <stdlib.h>

#include "state.h"

context contexts[MOST_DEVICES] = {{.memory = (size_t)8 << 30}, {.memory = (size_t)8 << 30}};
_Thread_local int current_device;
_Thread_local context *bound_context;

__attribute__((constructor)) static void choose_first_device(void) {
    const char *number = getenv("CUDA_DOUBLE_DEVICE");
    if (!number) return;
    current_device = (int)strtol(number, NULL, 10);
    if (!is_device(current_device)) misuse("CUDA_DOUBLE_DEVICE=%s names no device", number);
}

bool is_device(int device) {
    return device >= 0 && device < this_platform()->device_count;
}

int device_of(const context *owner) {
    return (int)(owner - contexts);
}

void context_start(context *owner) {
    static unsigned long long last_id;
    if (owner->id != 0) return;
    owner->id = ++last_id;
    owner->legacy = stream_new(owner, cudaStreamDefault);
}

static cudaError_t set_device(int device) {
    if (!is_device(device)) return cudaErrorInvalidDevice;
    current_device = device;
    bound_context = &contexts[device];
    context_start(bound_context);
    return cudaSuccess;
}

static cudaError_t synchronize(const context *owner) {
    CHECK(capture_refuse_context(owner));
    point_list all = points_of_context(owner);
    const cudaError_t result = queue_wait(owner, all);
    points_clear(&all);
    return result;
}

/* A fault outlasts it: only a new process is promised to work again. */
static cudaError_t reset(context *owner) {
    if (owner->id == 0) return cudaSuccess;
    owner->is_resetting = true;
    (void)synchronize(owner);
    owner->is_resetting = false;
    streams_lose(owner);
    events_lose(owner);
    memory_free_all(owner);
    for (int other = 0; other < MOST_DEVICES; other++)
        owner->reaches[other] = contexts[other].reaches[device_of(owner)] = false;
    owner->id = 0;
    return cudaSuccess;
}

static int attribute_of(enum cudaDeviceAttr attribute) {
    const platform *machine = this_platform();
    switch (attribute) {
    case cudaDevAttrManagedMemory:
        return !machine->lacks_managed;
    case cudaDevAttrConcurrentManagedAccess:
        return !machine->lacks_concurrent_access;
    case cudaDevAttrPageableMemoryAccess:
        return machine->reads_pageable;
    case cudaDevAttrIntegrated:
        return machine->is_integrated;
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrCanMapHostMemory:
        return 1;
    case cudaDevAttrPageableMemoryAccessUsesHostPageTables:
    case cudaDevAttrDirectManagedMemAccessFromHost:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrMemoryPoolsSupported:
    case cudaDevAttrKernelExecTimeout:
    case cudaDevAttrComputeCapabilityMinor:
        return 0;
    case cudaDevAttrComputeCapabilityMajor:
    case cudaDevAttrMultiProcessorCount:
        return 8;
    case cudaDevAttrMaxThreadsPerBlock:
        return 1024;
    case cudaDevAttrMaxGridDimX:
        return INT32_MAX;
    default:
        misuse("device attribute %d is not modelled", (int)attribute);
    }
}

static cudaError_t describe(struct cudaDeviceProp *properties, int device) {
    if (!is_device(device)) return cudaErrorInvalidDevice;
    *properties = (struct cudaDeviceProp){
        .totalGlobalMem = contexts[device].memory,
        .major = attribute_of(cudaDevAttrComputeCapabilityMajor),
        .multiProcessorCount = attribute_of(cudaDevAttrMultiProcessorCount),
        .maxThreadsPerBlock = attribute_of(cudaDevAttrMaxThreadsPerBlock),
        .unifiedAddressing = attribute_of(cudaDevAttrUnifiedAddressing),
        .canMapHostMemory = attribute_of(cudaDevAttrCanMapHostMemory),
        .managedMemory = attribute_of(cudaDevAttrManagedMemory),
        .concurrentManagedAccess = attribute_of(cudaDevAttrConcurrentManagedAccess),
        .pageableMemoryAccess = attribute_of(cudaDevAttrPageableMemoryAccess),
    };
    (void)snprintf(properties->name, sizeof properties->name, "Double %s %d", this_platform()->name,
                   device);
    return cudaSuccess;
}

static bool can_peer(int device, int peer) {
    return device != peer && this_platform()->has_peers;
}

static cudaError_t set_peer_access(int peer, bool is_on) {
    if (!is_device(peer) || !can_peer(current_device, peer)) return cudaErrorInvalidDevice;
    if (bound_context->reaches[peer] == is_on)
        return is_on ? cudaErrorPeerAccessAlreadyEnabled : cudaErrorPeerAccessNotEnabled;
    context_start(&contexts[peer]);
    bound_context->reaches[peer] = is_on;
    return cudaSuccess;
}

static cudaError_t report_memory(size_t *available, size_t *total) {
    CHECK(PUT(total, bound_context->memory));
    const size_t unused = bound_context->memory - bound_context->memory_used;
    return PUT(available, this_platform()->is_integrated ? unused / 64 : unused);
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    return CALL(NEEDS_NOTHING, PUT(driverVersion, this_platform()->driver_version));
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    return CALL(NEEDS_NOTHING, PUT(runtimeVersion, CUDART_VERSION));
}

cudaError_t cudaGetDeviceCount(int *count) {
    return CALL(NEEDS_DRIVER, PUT(count, this_platform()->device_count));
}

cudaError_t cudaGetDevice(int *device) {
    return CALL(NEEDS_DRIVER, PUT(device, current_device));
}

cudaError_t cudaSetDevice(int device) {
    return CALL(NEEDS_DRIVER, set_device(device));
}

cudaError_t cudaDeviceSynchronize(void) {
    return CALL(NEEDS_NO_CAPTURE, synchronize(bound_context));
}

cudaError_t cudaDeviceReset(void) {
    return CALL(NEEDS_DRIVER, reset(&contexts[current_device]));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    return CALL(NEEDS_DRIVER,
                is_device(device) ? PUT(value, attribute_of(attr)) : cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    return CALL(NEEDS_DRIVER, describe(prop, device));
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice) {
    return CALL(NEEDS_DRIVER, is_device(device) && is_device(peerDevice)
                                  ? PUT(canAccessPeer, can_peer(device, peerDevice))
                                  : cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned flags) {
    return CALL(NEEDS_NO_CAPTURE,
                flags ? cudaErrorInvalidValue : set_peer_access(peerDevice, true));
}

cudaError_t cudaDeviceDisablePeerAccess(int peerDevice) {
    return CALL(NEEDS_NO_CAPTURE, set_peer_access(peerDevice, false));
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    return CALL(NEEDS_CONTEXT, report_memory(free, total));
}

void cuda_double_set_memory(int device, size_t bytes) {
    pthread_mutex_lock(&state_lock);
    if (bytes < contexts[device].memory_used) misuse("more than %zu bytes are in use", bytes);
    contexts[device].memory = bytes;
    pthread_mutex_unlock(&state_lock);
}

bool cuda_double_has_context(int device) {
    pthread_mutex_lock(&state_lock);
    const bool has_one = contexts[device].id != 0;
    pthread_mutex_unlock(&state_lock);
    return has_one;
}
