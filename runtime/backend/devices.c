/* Chooses the platform, and answers questions about its devices. */
#include <pthread.h>

#include "backend/explain.h"
#include "backend/failure.h"
#include "backend/gate.h"
#include "backend/platform.h"
#include "base/error.h"
#include "base/settings.h"

const platform_calls *platform = &host_platform;
bool platform_is_exclusive;
atomic_uint backend_epochs[MAX_DEVICES];

static atomic_bool is_ready;
static platform_error cuda_refusal;
static _Thread_local bool is_in_kernel;

static void choose(void) {
    const settings *wishes = settings_get();
    if (wishes->complaint) return;
    if (wishes->backend != BACKEND_HOST) {
        cuda_refusal =
            cuda_platform ? cuda_platform->open(&platform_is_exclusive) : PLATFORM_UNABLE;
        if (cuda_refusal == PLATFORM_OK)
            platform = cuda_platform;
        else if (wishes->backend == BACKEND_CUDA)
            return;
    }
    if (platform == &host_platform) host_platform.open(&platform_is_exclusive);
    if (wishes->explain) explain_crashes();
    atomic_store_explicit(&is_ready, true, memory_order_release);
}

static bool has_platform(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (atomic_load_explicit(&is_ready, memory_order_acquire)) return true;
    pthread_once(&once, choose);
    return atomic_load(&is_ready);
}

static um_status fail_without_platform(void) {
    const char *complaint = settings_get()->complaint;
    if (complaint) return fail(UM_ERROR_ARGUMENT, "%s", complaint);
    if (!cuda_platform)
        return fail(UM_ERROR_DEVICE, "UM_BACKEND=cuda, but this um was built without CUDA; unset "
                                     "the variable, or build um with -DUM_CUDA=ON");
    const error_meaning meaning = cuda_platform->explain(cuda_refusal);
    return fail(UM_ERROR_DEVICE,
                "UM_BACKEND=cuda, but no GPU answers: %s (%s); check the driver with nvidia-smi, "
                "or unset the variable to run on the CPU",
                meaning.words, meaning.name);
}

const char *um_backend(void) {
    return has_platform() ? platform->name : "none";
}

um_status backend_enter(int *device) {
    if (!has_platform()) return fail_without_platform();
    *device = 0;
    if (is_in_kernel) return UM_OK;
    const platform_error error = platform->enter(device);
    return check_on_device(*device, error, "use the device");
}

int backend_enter_quickly(host_wait wait) {
    int device;
    const bool is_entered = atomic_load_explicit(&is_ready, memory_order_acquire) &&
                            !is_in_kernel && gate_is_clear(wait) &&
                            platform->enter(&device) == PLATFORM_OK;
    return is_entered ? device : -1;
}

bool backend_is_gone(void) {
    return atomic_load_explicit(&is_ready, memory_order_acquire) && platform->is_gone();
}

um_status backend_can_reach(int device, int owner, um_space space, bool *can) {
    *can = device == owner || space == UM_SPACE_PINNED;
    if (*can) return UM_OK;
    return check_on_device(owner, platform->can_reach(device, owner, space, can),
                           "find out which peers reach the memory");
}

bool backend_in_kernel(void) {
    return is_in_kernel;
}

void backend_run_twin(const um_kernel *kernel, const void *arguments, size_t first, size_t end) {
    is_in_kernel = true;
    kernel->run(arguments, first, end);
    is_in_kernel = false;
}
