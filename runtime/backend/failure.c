#include "backend/failure.h"

#include <pthread.h>

#include "backend/blame.h"
#include "backend/journal.h"
#include "base/error.h"

atomic_bool has_faulted;

static struct {
    pthread_mutex_t lock;
    int device;
    unsigned epoch;
    uint64_t moment;
    text cause;
} fault = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A fault may outlast a reset. It is another one only if a launch has been queued since. */
static void keep_first_fault(int device, error_meaning meaning) {
    pthread_mutex_lock(&fault.lock);
    const bool is_in_force =
        atomic_load(&has_faulted) && fault.epoch == backend_epoch(fault.device);
    if (!is_in_force && (!fault.cause.chars || fault.moment != journal_now())) {
        text_release(&fault.cause);
        blame_fault(&fault.cause, device);
        const char *last_words = platform->last_words ? platform->last_words(device) : "";
        text_add(&fault.cause, ": %s (%s); the GPU is lost to this process%s",
                 *last_words ? last_words : meaning.words, meaning.name,
                 *last_words ? "" : ", so run it under compute-sanitizer to find the line");
    }
    if (!is_in_force) {
        fault.moment = journal_now();
        fault.device = device;
        fault.epoch = backend_epoch(device);
        atomic_store(&has_faulted, true);
    }
    pthread_mutex_unlock(&fault.lock);
}

/* After a reset, it is for the driver to say whether the device works again. */
um_status backend_refuse_fault(void) {
    if (!atomic_load_explicit(&has_faulted, memory_order_relaxed)) return UM_OK;
    um_status status = UM_OK;
    pthread_mutex_lock(&fault.lock);
    if (fault.epoch == backend_epoch(fault.device))
        status = fail(UM_ERROR_KERNEL, "%s", text_chars(&fault.cause));
    else
        atomic_store(&has_faulted, false);
    pthread_mutex_unlock(&fault.lock);
    return status;
}

static um_status fail_with_code(int device, platform_error error, const char *attempt) {
    const error_meaning meaning = platform->explain(error);
    if (meaning.status != UM_ERROR_KERNEL)
        return fail(meaning.status, "could not %s on device %d: %s (%s)", attempt, device,
                    meaning.words, meaning.name);
    keep_first_fault(device, meaning);
    (void)backend_refuse_fault();
    return UM_ERROR_KERNEL;
}

um_status fail_on_device(int device, platform_error error, const char *attempt) {
    switch (error) {
    case PLATFORM_CAPTURING:
        return fail(UM_ERROR_UNSUPPORTED,
                    "cannot %s during a stream capture; make this call before or after the "
                    "capture, and capture launches under UM_CHECK=args",
                    attempt);
    case PLATFORM_GONE:
        return fail(UM_ERROR_DEVICE,
                    "could not %s: the process is exiting, and CUDA has shut down; make this call "
                    "before main returns",
                    attempt);
    case PLATFORM_FORKED:
        return fail(UM_ERROR_UNSUPPORTED,
                    "this process was forked while its parent was using the %s back end, and a "
                    "child cannot take that over; fork before the first um call, or exec",
                    platform->name);
    case PLATFORM_NO_MEMORY:
        return fail_no_memory();
    default:
        return fail_with_code(device, error, attempt);
    }
}
