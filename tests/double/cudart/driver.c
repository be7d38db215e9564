/* The driver's entry points. They share the runtime's error numbers, but neither set its last error
 * nor create a context. */
#include <cuda.h>
#include <string.h>

#include "state.h"

#define DRIVER_CALL(result) ((CUresult)QUIET_CALL(NEEDS_DRIVER, result))
/* For calls that need a live context on this thread. */
#define CONTEXT_CALL(result)                                                                       \
    DRIVER_CALL(check_context(bound_context) != cudaSuccess ? check_context(bound_context)         \
                                                            : (result))

static cudaError_t check_context(const context *owner) {
    if (!owner) return cudaErrorDeviceUninitialized;
    if (owner < contexts || owner >= contexts + MOST_DEVICES) misuse("that is not a context");
    return owner->id == 0 ? cudaErrorContextIsDestroyed : owner->fault;
}

static cudaError_t bind(context *owner) {
    bound_context = owner;
    current_device = owner ? device_of(owner) : 0;
    return cudaSuccess;
}

static cudaError_t get_id(const context *owner, unsigned long long *id) {
    CHECK(check_context(owner));
    return PUT(id, owner->id);
}

static cudaError_t record_context(const context *owner, CUevent event) {
    CHECK(check_context(owner));
    return event_record_context(owner, event);
}

static cudaError_t query_event(CUevent event) {
    CHECK(capture_refuse_unsafe());
    return event_query(event);
}

static cudaError_t query_stream(CUstream handle) {
    CHECK(capture_refuse_unsafe());
    return stream_query(stream_of(handle));
}

/* The double has no green contexts. */
static cudaError_t find_green_context(CUstream handle, CUgreenCtx *green) {
    CHECK(capture_refuse_stream(stream_of(handle)));
    return PUT(green, NULL);
}

static cudaError_t write_word(CUstream handle, CUdeviceptr address, uint64_t value,
                              unsigned flags) {
    if (this_platform()->is_old) return cudaErrorNotSupported;
    if (flags > CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER) return cudaErrorInvalidValue;
    return queue_word(stream_of(handle), (uint64_t *)(uintptr_t)address, value);
}

static cudaError_t describe_pointer(unsigned count, const CUpointer_attribute *attributes,
                                    void **data, CUdeviceptr address) {
    const allocation *found = allocation_at((const void *)(uintptr_t)address);
    const allocation block = found ? *found : (allocation){0};
    for (unsigned i = 0; i < count; i++) switch (attributes[i]) {
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
            *(CUdeviceptr *)data[i] = (uintptr_t)block.start;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
            *(size_t *)data[i] = block.size;
            break;
        case CU_POINTER_ATTRIBUTE_BUFFER_ID:
            *(unsigned long long *)data[i] = block.id;
            break;
        default:
            misuse("pointer attribute %d is not modelled", (int)attributes[i]);
        }
    return cudaSuccess;
}

/* A module is its code itself. */
static cudaError_t get_function(CUfunction *found, cuda_double_code *code, const char *name) {
    for (CUfunction next = code->kernels; next->name; next++)
        if (strcmp(next->name, name) == 0) return PUT(found, next);
    return cudaErrorSymbolNotFound;
}

static cudaError_t launch_function(CUfunction function, cuda_double_shape shape, void **given) {
    _Alignas(16) char bytes[4096];
    size_t size = 0;
    for (size_t k = 0; k < 4 && function->parameter_sizes[k]; k++) {
        memcpy(bytes + size, given[k], function->parameter_sizes[k]);
        size += (function->parameter_sizes[k] + 7) / 8 * 8;
    }
    return kernel_launch(shape, function->run, bytes, size);
}

/* Each has the name of the real one, by which tests count it or make it fail. */
#undef cuStreamWriteValue64

CUresult cuCtxGetCurrent(CUcontext *pctx) {
    return DRIVER_CALL(PUT(pctx, bound_context));
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    return DRIVER_CALL(bind(ctx));
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId) {
    return DRIVER_CALL(get_id(ctx ? ctx : bound_context, ctxId));
}

CUresult cuCtxRecordEvent(CUcontext hCtx, CUevent hEvent) {
    return DRIVER_CALL(record_context(hCtx, hEvent));
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active) {
    *flags = 0;
    return DRIVER_CALL(is_device(dev) ? PUT(active, contexts[dev].id != 0)
                                      : cudaErrorInvalidDevice);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    return DRIVER_CALL(is_device(dev) ? (context_start(&contexts[dev]), PUT(pctx, &contexts[dev]))
                                      : cudaErrorInvalidDevice);
}

CUresult cuEventQuery(CUevent hEvent) {
    return DRIVER_CALL(query_event(hEvent));
}

CUresult cuStreamQuery(CUstream hStream) {
    return CONTEXT_CALL(query_stream(hStream));
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus) {
    return CONTEXT_CALL(
        capture_status(stream_of(hStream), (enum cudaStreamCaptureStatus *)captureStatus));
}

CUresult cuStreamGetGreenCtx(CUstream hStream, CUgreenCtx *phCtx) {
    return CONTEXT_CALL(find_green_context(hStream, phCtx));
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr addr, cuuint64_t value, unsigned flags) {
    return CONTEXT_CALL(write_word(stream, addr, value, flags));
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr) {
    return DRIVER_CALL(describe_pointer(numAttributes, attributes, data, ptr));
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    return CONTEXT_CALL(PUT(module, (CUmodule)image));
}

CUresult cuModuleUnload(CUmodule hmod) {
    return CONTEXT_CALL(hmod ? cudaSuccess : cudaErrorInvalidResourceHandle);
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    return CONTEXT_CALL(get_function(hfunc, (cuda_double_code *)hmod, name));
}

#undef cuModuleGetGlobal
CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name) {
    const cuda_double_code *code = (const cuda_double_code *)hmod;
    const CUresult result =
        CONTEXT_CALL(strcmp(name, code->variable) == 0 ? cudaSuccess : cudaErrorSymbolNotFound);
    if (bytes) *bytes = code->variable_size;
    return result ? result : (CUresult)cudaMalloc((void **)dptr, code->variable_size);
}

CUresult cuCtxGetLimit(size_t *pvalue, CUlimit limit) {
    if (limit != CU_LIMIT_STACK_SIZE) misuse("limit %d is not modelled", (int)limit);
    return CONTEXT_CALL(
        PUT(pvalue, bound_context->stack_bytes ? bound_context->stack_bytes : 1024));
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
    if (limit != CU_LIMIT_STACK_SIZE) misuse("limit %d is not modelled", (int)limit);
    return CONTEXT_CALL((bound_context->stack_bytes = value, cudaSuccess));
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra) {
    if (extra) misuse("a launch's extra options are not modelled");
    const cuda_double_shape shape = {
        {gridDimX, gridDimY, gridDimZ}, {blockDimX, blockDimY, blockDimZ}, sharedMemBytes, hStream};
    return CONTEXT_CALL(launch_function(f, shape, kernelParams));
}

typedef void entry_point(void);
#define ENTRY(name, since)                                                                         \
    { #name, since, (entry_point *)(name), false }

static struct entry {
    const char *name;
    unsigned since;
    entry_point *address;
    bool is_hidden;
} entries[] = {
    ENTRY(cuCtxGetCurrent, 4000),
    ENTRY(cuCtxSetCurrent, 4000),
    ENTRY(cuCtxGetId, 12000),
    ENTRY(cuCtxRecordEvent, 12050),
    ENTRY(cuDevicePrimaryCtxGetState, 7000),
    ENTRY(cuDevicePrimaryCtxRetain, 7000),
    ENTRY(cuCtxGetLimit, 3010),
    ENTRY(cuCtxSetLimit, 3010),
    ENTRY(cuLaunchKernel, 4000),
    ENTRY(cuModuleGetFunction, 2000),
    ENTRY(cuModuleGetGlobal, 3020),
    ENTRY(cuModuleLoadData, 2000),
    ENTRY(cuModuleUnload, 2000),
    ENTRY(cuEventQuery, 2000),
    ENTRY(cuStreamGetGreenCtx, 12040),
    ENTRY(cuStreamQuery, 2000),
    ENTRY(cuStreamIsCapturing, 10000),
    ENTRY(cuStreamWriteValue64, 11070),
    ENTRY(cuPointerGetAttributes, 7000),
};

static struct entry *entry_named(const char *symbol) {
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        if (strcmp(symbol, entries[i].name) == 0) return &entries[i];
    return NULL;
}

static cudaError_t look_up(const char *symbol, void **address, unsigned version,
                           enum cudaDriverEntryPointQueryResult *status) {
    const unsigned installed = (unsigned)this_platform()->driver_version;
    if (!address || version > installed) return cudaErrorInvalidValue;
    const struct entry *entry = entry_named(symbol);
    enum cudaDriverEntryPointQueryResult outcome = cudaDriverEntryPointSuccess;
    if (!entry || entry->is_hidden || entry->since > (this_platform()->is_old ? 12000 : installed))
        outcome = cudaDriverEntryPointSymbolNotFound;
    else if (entry->since > version)
        outcome = cudaDriverEntryPointVersionNotSufficent;
    *address = NULL;
    if (outcome == cudaDriverEntryPointSuccess) memcpy(address, &entry->address, sizeof *address);
    if (status) *status = outcome;
    return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned cudaVersion, unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus) {
    if (flags > cudaEnableLegacyStream) misuse("per-thread entry points are not modelled");
    return CALL(NEEDS_DRIVER, look_up(symbol, funcPtr, cudaVersion, driverStatus));
}

void cuda_double_hide(const char *symbol) {
    struct entry *entry = entry_named(symbol);
    if (!entry) misuse("there is no %s to hide", symbol);
    pthread_mutex_lock(&state_lock);
    entry->is_hidden = true;
    pthread_mutex_unlock(&state_lock);
}
