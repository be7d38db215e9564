/* Turns a platform's errors into messages, and keeps the first fault for all later calls. */
#ifndef UM_BACKEND_FAILURE_H
#define UM_BACKEND_FAILURE_H

#include "backend/platform.h"

/* `attempt` completes "could not ...". */
um_status fail_on_device(int device, platform_error error, const char *attempt);

static inline um_status check_on_device(int device, platform_error error, const char *attempt) {
    return error == PLATFORM_OK ? UM_OK : fail_on_device(device, error, attempt);
}

extern atomic_bool has_faulted;

#endif
