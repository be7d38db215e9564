#include "backend/survey.h"

#if UM_CUDA
#include <cuda_runtime_api.h>

static const char *say(int is_so) {
    return is_so ? "yes" : "no";
}

static const char *managed_access(const struct cudaDeviceProp *device) {
    if (!device->managedMemory) return "no; use UM_SPACE=pinned, or mirrors";
    if (device->concurrentManagedAccess) return "yes, paged on demand; hints apply";
    return "yes, but closed to the host while any kernel runs; hints do nothing";
}

static void print_peers(FILE *out, int device, int count) {
    for (int peer = 0; peer < count; peer++) {
        int is_reachable = 0;
        if (peer != device && cudaDeviceCanAccessPeer(&is_reachable, device, peer) == cudaSuccess)
            fprintf(out, "  peer access to device %d: %s\n", peer, say(is_reachable));
    }
}

static void print_device(FILE *out, int number, int count) {
    struct cudaDeviceProp device;
    const cudaError_t error = cudaGetDeviceProperties(&device, number);
    if (error) {
        fprintf(out, "device %d: %s\n", number, cudaGetErrorString(error));
        return;
    }
    fprintf(out, "device %d: %s, compute capability %d.%d, %.1f GiB\n", number, device.name,
            device.major, device.minor, (double)device.totalGlobalMem / (1 << 30));
    fprintf(out, "  managed memory: %s\n", managed_access(&device));
    fprintf(out, "  reads pinned memory in place: %s\n", say(device.canMapHostMemory));
    fprintf(out, "  reads malloc memory: %s\n",
            device.pageableMemoryAccess ? "yes, but um refuses it, since other GPUs do not" : "no");
    print_peers(out, number, count);
}

bool survey_print(FILE *out) {
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
    fprintf(out, "CUDA: built with %d.%d, ", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    if (driver == 0) {
        fprintf(out, "no driver\ndevices: none\n");
        return false;
    }
    fprintf(out, "driver for %d.%d\n", driver / 1000, driver % 1000 / 10);
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error) fprintf(out, "devices: none (%s)\n", cudaGetErrorString(error));
    for (int device = 0; !error && device < count; device++) print_device(out, device, count);
    return error != cudaErrorNoDevice && error != cudaErrorStubLibrary;
}
#else
bool survey_print(FILE *out) {
    fprintf(out, "CUDA: not in this build\ndevices: none\n");
    return false;
}
#endif

#if UM_CUDA && UM_MANAGED
static int current_device(void) {
    int device = 0;
    (void)cudaGetDevice(&device);
    return device;
}

bool survey_takes_hints(void) {
    int is_so = 0;
    (void)cudaDeviceGetAttribute(&is_so, cudaDevAttrConcurrentManagedAccess, current_device());
    return is_so;
}

static bool range_has(const void *start, size_t size, enum cudaMemRangeAttribute what, int wanted) {
    int found = 0;
    return cudaMemRangeGetAttribute(&found, sizeof found, what, start, size) == cudaSuccess &&
           found == wanted;
}

bool survey_finds_advice(const void *start, size_t size, um_advice advice) {
    int place = advice == UM_PREFER_HOST ? cudaCpuDeviceId : cudaInvalidDeviceId;
    if (advice == UM_PREFER_DEVICE) place = current_device();
    return range_has(start, size, cudaMemRangeAttributeReadMostly, advice == UM_READ_MOSTLY) &&
           range_has(start, size, cudaMemRangeAttributePreferredLocation, place);
}

bool survey_finds_prefetch(const void *start, size_t size, um_destination destination) {
    return range_has(start, size, cudaMemRangeAttributeLastPrefetchLocation,
                     destination == UM_TO_HOST ? cudaCpuDeviceId : current_device());
}
#else
bool survey_takes_hints(void) {
    return false;
}

bool survey_finds_advice(const void *start, size_t size, um_advice advice) {
    (void)start, (void)size, (void)advice;
    return false;
}

bool survey_finds_prefetch(const void *start, size_t size, um_destination destination) {
    (void)start, (void)size, (void)destination;
    return false;
}
#endif
