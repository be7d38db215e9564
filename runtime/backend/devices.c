/* Chooses the platform, and answers questions about its devices. */
#include <pthread.h>

#include "backend/cuda/cuda.h"
#include "backend/explain.h"
#include "backend/failure.h"
#include "backend/host/host.h"
#include "backend/host_access.h"
#include "base/error.h"
#include "base/exit.h"
#include "base/settings.h"

static atomic_bool is_ready;
static platform_error cuda_refusal;

static void warn_of_refusal(void) {
    const char *cure = cuda_platform->cure(cuda_refusal);
    if (!cure) return;
    const error_meaning meaning = cuda_platform->explain(cuda_refusal);
    text_say("um: CUDA failed to start, so kernels run on the CPU: %s (%s); %s. UM_BACKEND=host "
             "silences this",
             meaning.words, meaning.name, cure);
}

static void choose(void) {
    const settings *wishes = settings_get();
    if (wishes->complaint) return;
    if (wishes->backend != BACKEND_HOST) {
        cuda_refusal = cuda_platform ? cuda_platform->open(&backend_is_exclusive) : PLATFORM_UNABLE;
        if (cuda_refusal == PLATFORM_OK)
            platform = cuda_platform;
        else if (wishes->backend == BACKEND_CUDA)
            return;
        else if (cuda_platform)
            warn_of_refusal();
    }
    if (platform != cuda_platform) {
        host_platform.open(&backend_is_exclusive);
        platform = &host_platform;
    }
    watch_for_exit();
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
    const char *cure = cuda_platform->cure(cuda_refusal);
    return fail(UM_ERROR_DEVICE,
                "UM_BACKEND=cuda, but no GPU answers: %s (%s); %s, or unset the variable to run on "
                "the CPU",
                meaning.words, meaning.name, cure ? cure : "check the driver with nvidia-smi");
}

const char *um_backend(void) {
    (void)has_platform();
    return platform->name;
}

um_status backend_enter(int *device) {
    if (!has_platform()) return fail_without_platform();
    *device = 0;
    if (is_in_twin()) return UM_OK;
    const platform_error error = platform->enter(device);
    return check_on_device(*device, error, "use the device");
}

um_status backend_can_reach(int device, int owner, um_space space, bool *can) {
    *can = device == owner || space == UM_SPACE_PINNED;
    if (*can) return UM_OK;
    return check_on_device(owner, platform->can_reach(device, owner, space, can),
                           "find out which peers reach the memory");
}
