#include "backend/cuda/memory.h"

#include <pthread.h>

#include "backend/cuda/context.h"
#include "backend/cuda/streams.h"
#include "base/settings.h"
#include "base/stack.h"

typedef struct ledger {
    unsigned epoch;
    size_t held[UM_SPACE_DEVICE + 1];
    size_t budget; /* the most that has been seen free, with um's device memory added back */
    void *sample;  /* device memory by which to ask whether a peer can reach this device */
} ledger;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ledger ledgers[MAX_DEVICES];

static ledger *lock_ledger(int device) {
    pthread_mutex_lock(&lock);
    const unsigned epoch = backend_epoch(device);
    if (ledgers[device].epoch != epoch) ledgers[device] = (ledger){.epoch = epoch};
    return &ledgers[device];
}

static void unlock_ledger(void) {
    pthread_mutex_unlock(&lock);
}

#if UM_MANAGED
/* Managed pages that the GPU has not touched still count as free to the driver, so um's own are
 * held against the budget as well. */
static int check_room(int device, size_t size) {
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    const cudaError_t error = cudaMemGetInfo(&free_bytes, &total_bytes);
    if (error) return (int)error;
    ledger *ledger = lock_ledger(device);
    const size_t on_device = ledger->held[UM_SPACE_DEVICE];
    /* Where the GPU has the host's memory, the driver counts the page cache as used. */
    if (cuda_devices[device].is_integrated) free_bytes = total_bytes - on_device;
    if (ledger->budget < free_bytes + on_device) ledger->budget = free_bytes + on_device;
    const bool fits =
        size <= free_bytes && on_device + ledger->held[UM_SPACE_MANAGED] + size <= ledger->budget;
    unlock_ledger();
    return fits ? cudaSuccess : PLATFORM_OVERSUBSCRIBED;
}

static int allocate_managed(int device, size_t size, void **start) {
    if (!cuda_devices[device].has_managed) return PLATFORM_UNABLE;
    const int code = settings_get()->oversubscribe ? cudaSuccess : check_room(device, size);
    return code ? code : (int)cudaMallocManaged(start, size, cudaMemAttachGlobal);
}
#endif

static int allocate_in(int device, um_space space, size_t size, void **start) {
#if UM_MANAGED
    if (space == UM_SPACE_MANAGED) return allocate_managed(device, size, start);
#endif
    (void)device;
    if (space == UM_SPACE_DEVICE) return (int)cudaMalloc(start, size);
    return (int)cudaHostAlloc(start, size, cudaHostAllocPortable | cudaHostAllocMapped);
}

typedef struct allocation {
    int device;
    um_space space;
    size_t size;
    void *start;
} allocation;

static platform_error allocate(void *arguments) {
    allocation *asked = arguments;
    RETURN_FROM_VISIT(asked->device,
                      allocate_in(asked->device, asked->space, asked->size, &asked->start));
}

platform_error cuda_allocate(int device, um_space space, size_t size, char **memory) {
    allocation asked = {device, space, size, NULL};
    const platform_error error = with_ample_stack(allocate, &asked);
    if (error) return error;
    lock_ledger(device)->held[space] += size;
    unlock_ledger();
    *memory = asked.start;
    return PLATFORM_OK;
}

static platform_error release(void *arguments) {
    const allocation *doomed = arguments;
    cudaError_t (*const how)(void *) = doomed->space == UM_SPACE_PINNED ? cudaFreeHost : cudaFree;
    RETURN_FROM_VISIT(doomed->device, stream_is_any_capturing(doomed->device)
                                          ? PLATFORM_CAPTURING
                                          : (int)how(doomed->start));
}

bool cuda_free(int device, um_space space, char *memory, size_t size) {
    if (with_ample_stack(release, &(allocation){device, space, size, memory})) return false;
    lock_ledger(device)->held[space] -= size;
    unlock_ledger();
    return true;
}

static um_space space_of(const struct cudaPointerAttributes *attributes, const void *address) {
    if (attributes->type == cudaMemoryTypeManaged) return UM_SPACE_MANAGED;
    if (attributes->type == cudaMemoryTypeDevice) return UM_SPACE_DEVICE;
    /* Registered memory may have another address on the device. */
    const bool is_mapped =
        attributes->type == cudaMemoryTypeHost && attributes->devicePointer == address;
    return is_mapped ? UM_SPACE_PINNED : UM_SPACE_DEFAULT;
}

static int identify(const void *address, foreign_memory *found) {
    struct cudaPointerAttributes attributes;
    const cudaError_t error = cudaPointerGetAttributes(&attributes, address);
    if (error) return (int)error;
    found->space = space_of(&attributes, address);
    if (found->space == UM_SPACE_DEFAULT) return cudaSuccess;
    found->device = attributes.device;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&found->start, &found->size};
    return (int)driver.get_pointer_attributes(2, asked, answers, (CUdeviceptr)(uintptr_t)address);
}

platform_error cuda_identify(const void *address, foreign_memory *found) {
    found->device = cuda_device_at_hand();
    RETURN_FROM_VISIT(found->device, identify(address, found));
}

static platform_error take_sample(int owner, void **sample) {
    RETURN_FROM_VISIT(owner, cudaMalloc(sample, 1));
}

static platform_error look_from(int device, const void *address,
                                struct cudaPointerAttributes *seen) {
    RETURN_FROM_VISIT(device, cudaPointerGetAttributes(seen, address));
}

/* CUDA says whether the program has enabled peer access only about an address. */
platform_error cuda_can_reach(int device, int owner, um_space space, bool *can) {
    if (space == UM_SPACE_MANAGED) {
        *can = cuda_devices[device].has_managed;
        return PLATFORM_OK;
    }
    ledger *ledger = lock_ledger(owner);
    platform_error error = ledger->sample ? PLATFORM_OK : take_sample(owner, &ledger->sample);
    const void *sample = ledger->sample;
    unlock_ledger();
    struct cudaPointerAttributes seen = {0};
    if (!error) error = look_from(device, sample, &seen);
    *can = seen.devicePointer != NULL;
    return error;
}
