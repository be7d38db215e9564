#include "backend/cuda/driver.h"

#include <string.h>

driver_calls driver;
static bool has_no_driver;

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

cudaError_t driver_load(int *device_count) {
    static const struct {
        const char *name;
        int version;
        bool is_needed;
        void *function;
    } wanted[] = {
        {"cuCtxGetCurrent", 12000, true, &driver.get_context},
        {"cuCtxSetCurrent", 12000, true, &driver.set_context},
        {"cuCtxGetId", 12000, true, &driver.get_context_id},
        {"cuDevicePrimaryCtxGetState", 12000, true, &driver.get_primary_state},
        {"cuDevicePrimaryCtxRetain", 12000, true, &driver.retain_primary},
        {"cuEventQuery", 12000, true, &driver.query_event},
        {"cuStreamQuery", 12000, true, &driver.query_stream},
        {"cuStreamIsCapturing", 12000, true, &driver.is_capturing},
        {"cuPointerGetAttributes", 12000, true, &driver.get_pointer_attributes},
        {"cuStreamWriteValue64", 12000, false, &driver.write_value},
        {"cuStreamGetGreenCtx", 12040, false, &driver.get_green_context},
        {"cuCtxRecordEvent", 12050, false, &driver.record_context},
        {"cuModuleLoadData", 12000, true, &driver.load_module},
        {"cuModuleUnload", 12000, true, &driver.unload_module},
        {"cuModuleGetFunction", 12000, true, &driver.get_function},
        {"cuModuleGetGlobal", 12000, true, &driver.get_global},
        {"cuCtxGetLimit", 12000, true, &driver.get_limit},
        {"cuCtxSetLimit", 12000, true, &driver.set_limit},
        {"cuLaunchKernel", 12000, true, &driver.launch},
    };
    int driver_version = 0;
    cudaError_t error = cudaDriverGetVersion(&driver_version);
    has_no_driver = !error && driver_version == 0;
    if (!error) error = cudaGetDeviceCount(device_count);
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

const char *cuda_cure(platform_error refusal) {
    if (has_no_driver || refusal == cudaErrorStubLibrary || refusal == cudaErrorNoDevice)
        return NULL;
    if (refusal == cudaErrorInsufficientDriver)
        return "update the driver, or build um with an older toolkit; um-doctor gives both "
               "versions";
    if (refusal == cudaErrorMemoryAllocation)
        return "under AddressSanitizer set ASAN_OPTIONS=protect_shadow_gap=0, and otherwise lift "
               "`ulimit -v`";
    if (refusal == cudaErrorInitializationError)
        return "fork before the first CUDA call, or else check the driver with nvidia-smi";
    if (refusal >= cudaErrorMpsConnectionFailed && refusal <= cudaErrorMpsMaxConnectionsReached)
        return "restart the MPS daemon, or unset CUDA_MPS_PIPE_DIRECTORY";
    return "check the driver with nvidia-smi";
}
