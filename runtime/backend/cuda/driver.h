/* The driver's functions, found through cudart so that nothing links libcuda, and CUDA's errors. */
#ifndef UM_BACKEND_CUDA_DRIVER_H
#define UM_BACKEND_CUDA_DRIVER_H

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "backend/platform.h"

struct CUgreenCtx_st; /* which the first headers of CUDA 12 lack */

/* These never touch cudart's last error, so they also serve where "not yet" is a usual answer. */
typedef struct driver_calls {
    CUresult (*get_context)(CUcontext *context);
    CUresult (*set_context)(CUcontext context);
    CUresult (*get_context_id)(CUcontext context, unsigned long long *id);
    CUresult (*get_primary_state)(CUdevice device, unsigned *flags, int *is_active);
    CUresult (*retain_primary)(CUcontext *context, CUdevice device);
    CUresult (*query_event)(CUevent event);
    CUresult (*query_stream)(CUstream stream);
    CUresult (*is_capturing)(CUstream stream, CUstreamCaptureStatus *status);
    CUresult (*get_pointer_attributes)(unsigned count, CUpointer_attribute *attributes,
                                       void **values, CUdeviceptr address);
    /* NULL in a driver that lacks them. */
    CUresult (*record_context)(CUcontext context, CUevent event);
    CUresult (*get_green_context)(CUstream stream, struct CUgreenCtx_st **green);
    CUresult (*write_value)(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags);
    /* For the code of SOURCES. */
    CUresult (*load_module)(CUmodule *module, const void *image);
    CUresult (*unload_module)(CUmodule module);
    CUresult (*get_function)(CUfunction *function, CUmodule module, const char *name);
    CUresult (*get_global)(CUdeviceptr *address, size_t *size, CUmodule module, const char *name);
    CUresult (*get_limit)(size_t *value, CUlimit which);
    CUresult (*set_limit)(CUlimit which, size_t value);
    CUresult (*launch)(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                       unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                       CUstream stream, void **arguments, void **extra);
} driver_calls;

extern driver_calls driver;

/* Starts CUDA. */
cudaError_t driver_load(int *device_count);

/* Takes a cudaError_t or a CUresult, which number their errors alike. */
platform_error cuda_outcome(int code);

error_meaning cuda_explain(platform_error error);
const char *cuda_cure(platform_error refusal);

#endif
