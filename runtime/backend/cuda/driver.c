#include "backend/cuda/driver.h"

#include <string.h>

driver_calls driver;

/* `version` is the release whose form of the function is wanted. */
static void *find(const char *name, int version) {
    void *address = NULL;
#if CUDART_VERSION >= 12050
    (void)cudaGetDriverEntryPointByVersion(name, &address, (unsigned)version,
                                           cudaEnableLegacyStream, NULL);
#else
    (void)version;
    (void)cudaGetDriverEntryPoint(name, &address, cudaEnableLegacyStream, NULL);
#endif
    return address;
}

cudaError_t driver_load(void) {
    static const struct {
        const char *name;
        int version;
        bool is_needed;
        void *function;
    } wanted[] = {
        {"cuCtxGetCurrent", 12000, true, &driver.get_context},
        {"cuCtxSetCurrent", 12000, true, &driver.set_context},
        {"cuCtxGetId", 12000, true, &driver.get_context_id},
        {"cuEventQuery", 12000, true, &driver.query_event},
        {"cuStreamQuery", 12000, true, &driver.query_stream},
        {"cuStreamIsCapturing", 12000, true, &driver.is_capturing},
        {"cuPointerGetAttributes", 12000, true, &driver.get_pointer_attributes},
        {"cuStreamWriteValue64", 12000, false, &driver.write_value},
        {"cuCtxRecordEvent", 12050, false, &driver.record_context},
    };
    int driver_version = 0;
    const cudaError_t error = cudaDriverGetVersion(&driver_version);
    if (error) return error;
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        void *address =
            wanted[i].version <= driver_version ? find(wanted[i].name, wanted[i].version) : NULL;
        if (!address && wanted[i].is_needed) return cudaErrorInsufficientDriver;
        memcpy(wanted[i].function, &address, sizeof address);
    }
    return cudaSuccess;
}

platform_error cuda_outcome(int code) {
    switch (code) {
    case cudaErrorNotReady:
        return PLATFORM_BUSY;
    case cudaErrorCudartUnloading:
        return PLATFORM_GONE;
    case cudaErrorStreamCaptureUnsupported:
    case cudaErrorStreamCaptureImplicit:
        return PLATFORM_CAPTURING;
    default:
        return code;
    }
}

/* The errors of a kernel that last until the process ends. Not every release names them all. */
static bool is_fault(platform_error error) {
    static const platform_error faults[] = {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (faults[i] == error) return true;
    return false;
}

static um_status status_of(platform_error error) {
    switch (error) {
    case cudaErrorMemoryAllocation:
        return UM_ERROR_MEMORY;
    case cudaErrorInvalidValue:
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidResourceHandle:
    case cudaErrorLaunchOutOfResources:
        return UM_ERROR_ARGUMENT;
    default:
        return is_fault(error) ? UM_ERROR_KERNEL : UM_ERROR_DEVICE;
    }
}

error_meaning cuda_explain(platform_error error) {
    const cudaError_t code = (cudaError_t)error;
    return (error_meaning){status_of(error), cudaGetErrorName(code), cudaGetErrorString(code)};
}
