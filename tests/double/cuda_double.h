/* A strict double of the CUDA runtime: what tests control and observe, beside CUDA's own calls.
 *
 * It grants only what CUDA promises. Memory is dirty and aligned to just 256 bytes. Queued work
 * runs only once a wait or a query asks for it. A documented mistake gets its error code, and one
 * that CUDA leaves undefined aborts. The host crashes on memory that is closed to it, and a kernel
 * that crashes leaves a sticky error. Every call is thread-safe.
 *
 * The variable CUDA_DOUBLE, read at the first call, names one of the platforms in platforms.c.
 * With CUDA_DOUBLE_DEVICE, the main thread starts on that device, as if it had chosen it. */
#ifndef UM_DOUBLE_CUDA_DOUBLE_H
#define UM_DOUBLE_CUDA_DOUBLE_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>

/* ---- The machine ---- */

/* How much memory the device has; 8 GiB at first. */
void cuda_double_set_memory(int device, size_t bytes);

/* The driver lacks this entry point. */
void cuda_double_hide(const char *symbol);

/* From now on every query finds its work done, as on a very fast GPU. So the number of calls that a
 * polling loop makes no longer depends on timing. */
void cuda_double_outrun_queries(void);

/* ---- Kernels ---- */

typedef void cuda_double_kernel(const void *arguments);

typedef struct cuda_double_shape {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} cuda_double_shape;

/* Queues a kernel, which runs once, on a thread of its own, with a copy of the arguments. It leaves
 * the last error alone. */
cudaError_t cuda_double_launch(cuda_double_shape shape, cuda_double_kernel *kernel,
                               const void *arguments, size_t size);

/* What cuModuleLoadData takes, in place of a fat binary. A kernel's parameters reach it one after
 * the other, each at the next multiple of 8 bytes. */
typedef struct cuda_double_code {
    const char *variable; /* the name of its one variable, which is device memory */
    size_t variable_size;
    struct CUfunc_st {
        const char *name; /* NULL ends the list */
        cuda_double_kernel *run;
        size_t parameter_sizes[4];
    } kernels[8];
} cuda_double_code;

/* ---- Failures ---- */

typedef struct cuda_double_failure {
    const char *call;  /* NULL for every call */
    size_t skip;       /* so many of them succeed first */
    bool is_lasting;   /* all later ones fail too */
    cudaError_t error; /* cudaSuccess ends the failures */
} cuda_double_failure;

void cuda_double_fail(cuda_double_failure planned);

/* The first call that has failed since then, or NULL. */
const char *cuda_double_failed_call(void);

/* ---- What happened ---- */

/* How often a call was made; NULL counts all. */
size_t cuda_double_calls(const char *call);

typedef struct cuda_double_totals {
    size_t allocations, device_bytes, pinned_bytes, managed_bytes; /* live */
    size_t events;                                                 /* live */
    size_t pending_kernels;
    size_t waits, hint_calls; /* so far; a query counts as a wait */
    size_t errors;            /* calls that gave one, other than "not ready" */
} cuda_double_totals;

cuda_double_totals cuda_double_total(void);

bool cuda_double_has_context(int device);
bool cuda_double_is_open_to_host(const void *address);

typedef struct cuda_double_hint {
    const char *start;
    size_t size;
    enum cudaMemoryAdvise advice; /* 0 for a prefetch */
    int location;                 /* a device, or cudaCpuDeviceId */
    cudaStream_t stream;
    unsigned long long allocation; /* with which the hint ends; never that of another */
} cuda_double_hint;

/* Every range that was accepted, oldest first. The list lasts until the next hint. */
const cuda_double_hint *cuda_double_hints(size_t *count);

#endif
