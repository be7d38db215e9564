/* Waiting by polling, so that every wait can time out and say what it waits for. */
#ifndef UM_BACKEND_WAIT_H
#define UM_BACKEND_WAIT_H

#include "backend/platform.h"

/* One wait, which may have several steps. */
typedef struct waiter {
    int64_t timeout_ms; /* or UM_NO_NUMBER_, for that of UM_TIMEOUT_MS */
    int64_t began_ns;   /* at the first pause */
    bool has_spoken;
    bool flushes; /* what kernels have printed */
} waiter;

#define NEW_WAITER ((struct waiter){.timeout_ms = UM_NO_NUMBER_})

/* Passes a little time, or fails once there is none left. */
um_status waiter_pause(waiter *waiter);

/* Evaluates `poll` into `error` until it is no longer PLATFORM_BUSY. A timeout returns from the
 * enclosing function. */
#define POLL(waiter, error, poll)                                                                  \
    while (((error) = (poll)) == PLATFORM_BUSY) TRY(waiter_pause(waiter))

um_status wait_for_launches(waiter *waiter, host_wait wait);
um_status wait_for_event(waiter *waiter, int device, platform_event *event);

/* For all of the device's work, by whoever queued it. */
um_status wait_for_device(waiter *waiter, int device);

/* Whether all of that is done, or gets done within a moment. False if in doubt. */
bool device_is_idle(int device);

/* Rises with each wait_for_device that begins. */
uint64_t wait_moment(int device);

/* Whether a wait_for_device that began after that moment has succeeded. */
bool has_waited_since(int device, uint64_t moment);

/* The outcome of a wait, to which a device that has gone at exit is no failure. */
um_status check_wait(int device, platform_error error);

#endif
