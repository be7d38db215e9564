/* CUDA's devices and contexts: which is current, which has been reset, and visits to one. */
#ifndef UM_BACKEND_CUDA_CONTEXT_H
#define UM_BACKEND_CUDA_CONTEXT_H

#include "backend/cuda/driver.h"

typedef struct device_facts {
    bool has_managed, has_concurrent_access, is_integrated;
} device_facts;

/* Set by cuda_open. */
extern int cuda_device_count;
extern device_facts cuda_devices[MAX_DEVICES];

platform_error cuda_open(bool *is_exclusive);
platform_error cuda_enter(int *device);
bool cuda_is_gone(void);
platform_error cuda_join(int device);
bool cuda_is_current(int device);

/* The thread's device; on a worker, which has none, one that has a context already. */
int cuda_device_at_hand(void);

/* During a visit the device is current, and no thread's capture bars this one's calls. */
typedef struct visit {
    CUcontext context, before;
    enum cudaStreamCaptureMode mode;
    cudaError_t last_error;
} visit;

/* One that fails to begin is not ended. */
platform_error visit_begin(visit *visit, int device);

/* Puts the thread back as it was, and gives the cuda_outcome of `code`. */
platform_error visit_end(visit *visit, int code);

/* Returns, from the enclosing function, the outcome of a call made during a visit. */
#define RETURN_FROM_VISIT(device, call)                                                            \
    do {                                                                                           \
        visit visit;                                                                               \
        const platform_error refusal = visit_begin(&visit, device);                                \
        return refusal ? refusal : visit_end(&visit, (int)(call));                                 \
    } while (0)

#endif
