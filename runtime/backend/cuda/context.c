#include "backend/cuda/context.h"

#include <pthread.h>

#include "base/exit.h"
#include "base/stack.h"

int cuda_device_count;
device_facts cuda_devices[MAX_DEVICES];

/* The context in which um's memory of a device lives. Its id is never that of another. */
static struct {
    _Atomic(CUcontext) context; /* NULL until the device is entered, and after a reset */
    _Atomic unsigned long long id;
} homes[MAX_DEVICES];

static pthread_mutex_t homes_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int home_count;
static bool is_forked;

/* What this thread's last entry found. */
static _Thread_local struct {
    bool is_set;
    unsigned long long id;
    int device;
} current;

static void note_fork(void) {
    is_forked = true;
}

static cudaError_t learn_device(int device) {
#if UM_MANAGED
    int has_managed = 0;
    int is_concurrent = 0;
    int is_integrated = 0;
    cudaError_t error = cudaDeviceGetAttribute(&has_managed, cudaDevAttrManagedMemory, device);
    if (!error)
        error = cudaDeviceGetAttribute(&is_concurrent, cudaDevAttrConcurrentManagedAccess, device);
    if (!error) error = cudaDeviceGetAttribute(&is_integrated, cudaDevAttrIntegrated, device);
    cuda_devices[device] = (device_facts){has_managed, is_concurrent, is_integrated};
    return error;
#else
    (void)device;
    return cudaSuccess;
#endif
}

static void restore_last_error(cudaError_t found) {
    if (found == cudaSuccess) (void)cudaGetLastError();
}

static platform_error open_cuda(void *is_exclusive) {
    const cudaError_t last_error = cudaPeekAtLastError();
    int count = 0;
    cudaError_t error = driver_load(&count);
    cuda_device_count = count < MAX_DEVICES ? count : MAX_DEVICES;
    for (int device = 0; !error && device < cuda_device_count; device++) {
        error = learn_device(device);
        const device_facts *facts = &cuda_devices[device];
        *(bool *)is_exclusive |= facts->has_managed && !facts->has_concurrent_access;
    }
    restore_last_error(last_error);
    if (!error) pthread_atfork(NULL, NULL, note_fork);
    return (platform_error)error;
}

platform_error cuda_open(bool *is_exclusive) {
    return with_ample_stack(open_cuda, is_exclusive);
}

static bool has_home(int device) {
    return atomic_load(&homes[device].context) != NULL;
}

/* Under the lock. A NULL context stands for the primary one. */
static CUresult set_home(int device, CUcontext context) {
    unsigned long long id = 0;
    CUresult result = context ? CUDA_SUCCESS : driver.retain_primary(&context, device);
    if (!result) result = driver.get_context_id(context, &id);
    if (result) return result;
    atomic_store(&homes[device].id, id);
    atomic_store(&homes[device].context, context);
    atomic_fetch_add(&home_count, 1);
    return CUDA_SUCCESS;
}

/* The program may be running kernels on a device that um has never been called on. */
platform_error cuda_join(int device) {
    if (device >= cuda_device_count) return PLATFORM_UNABLE;
    if (has_home(device)) return PLATFORM_OK;
    unsigned flags = 0;
    int is_active = 0;
    CUresult result = driver.get_primary_state(device, &flags, &is_active);
    if (!result && !is_active) return PLATFORM_UNABLE;
    pthread_mutex_lock(&homes_lock);
    if (!result && !has_home(device)) result = set_home(device, NULL);
    pthread_mutex_unlock(&homes_lock);
    return cuda_outcome((int)result);
}

/* Such a context has only part of its device's processors, and sees only part of its work. */
static bool is_in_green_context(void) {
    struct CUgreenCtx_st *green = NULL;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    /* To ask about the legacy stream would break the capture of a blocking one, which a green
     * context does not have. */
    return driver.get_green_context && driver.is_capturing(NULL, &status) == CUDA_SUCCESS &&
           driver.get_green_context(NULL, &green) == CUDA_SUCCESS && green;
}

bool cuda_is_current(int device) {
    CUcontext context = NULL;
    return driver.get_context(&context) == CUDA_SUCCESS && context &&
           context == atomic_load(&homes[device].context);
}

static bool was_reset(int device) {
    CUcontext context = atomic_load(&homes[device].context);
    if (!context) return false;
    unsigned long long id = 0;
    const CUresult result = driver.get_context_id(context, &id);
    if (result == CUDA_SUCCESS) return id != atomic_load(&homes[device].id);
    return result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_CONTEXT;
}

static bool was_any_reset(void) {
    for (int device = 0; device < cuda_device_count; device++)
        if (was_reset(device)) return true;
    return false;
}

static void note_resets(void) {
    for (int device = 0; device < cuda_device_count; device++) {
        if (!was_reset(device)) continue;
        atomic_store(&homes[device].context, NULL);
        atomic_fetch_sub(&home_count, 1);
        atomic_fetch_add(&backend_epochs[device], 1);
    }
}

/* Finds the thread's context, and has cudart make it if there is none, or a reset has destroyed it.
 * No call fails on the way for a new thread, since compute-sanitizer counts each as an error. */
static int find_context(int *device, CUcontext *context) {
    int code = (int)cudaGetDevice(device);
    if (!code) code = (int)driver.get_context(context);
    if (!code && (!*context || driver.get_context_id(NULL, &current.id) != CUDA_SUCCESS)) {
        code = (int)cudaSetDevice(*device);
        if (!code) code = (int)driver.get_context(context);
        if (!code) code = (int)driver.get_context_id(NULL, &current.id);
    }
    return code || *device < MAX_DEVICES ? code : cudaErrorInvalidDevice;
}

static platform_error enter_anew(void *entered) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (cuda_is_gone()) return PLATFORM_GONE;
    const cudaError_t last_error = cudaPeekAtLastError();
    int device = 0;
    CUcontext context = NULL;
    pthread_mutex_lock(&homes_lock);
    note_resets();
    int code = find_context(&device, &context);
    if (!code && !has_home(device))
        code = (int)set_home(device, is_in_green_context() ? NULL : context);
    pthread_mutex_unlock(&homes_lock);
    restore_last_error(last_error);
    current.is_set = !code;
    *(int *)entered = current.device = device;
    if (code) return cuda_outcome(code);
    pthread_once(&once, watch_for_exit); /* CUDA has registered its own handlers by now */
    return PLATFORM_OK;
}

platform_error cuda_enter(int *device) {
    if (is_forked) return PLATFORM_FORKED;
    unsigned long long id = 0;
    const bool is_unchanged =
        current.is_set && driver.get_context_id(NULL, &id) == CUDA_SUCCESS && id == current.id &&
        (atomic_load_explicit(&home_count, memory_order_relaxed) == 1 || !was_any_reset());
    *device = current.device;
    return is_unchanged ? PLATFORM_OK : with_ample_stack(enter_anew, device);
}

int cuda_device_at_hand(void) {
    if (current.is_set) return current.device;
    int device = 0;
    while (device + 1 < cuda_device_count && !has_home(device)) device++;
    return device;
}

bool cuda_is_gone(void) {
    if (is_forked) return true;
    if (!atomic_load_explicit(&is_exiting, memory_order_relaxed)) return false;
    int device = 0;
    return cudaGetDevice(&device) != cudaSuccess || was_any_reset();
}

platform_error visit_begin(visit *visit, int device) {
    if (is_forked) return PLATFORM_FORKED;
    CUresult result = driver.get_context(&visit->before);
    if (result) return cuda_outcome((int)result);
    visit->context = atomic_load(&homes[device].context);
    if (visit->context != visit->before) {
        result =
            visit->context ? driver.set_context(visit->context) : CUDA_ERROR_CONTEXT_IS_DESTROYED;
        if (result) return cuda_outcome((int)result);
    }
    visit->last_error = cudaPeekAtLastError();
    visit->mode = cudaStreamCaptureModeRelaxed;
    (void)cudaThreadExchangeStreamCaptureMode(&visit->mode);
    return PLATFORM_OK;
}

platform_error visit_end(visit *visit, int code) {
    (void)cudaThreadExchangeStreamCaptureMode(&visit->mode);
    restore_last_error(visit->last_error);
    if (visit->context != visit->before) (void)driver.set_context(visit->before);
    return cuda_outcome(code);
}
