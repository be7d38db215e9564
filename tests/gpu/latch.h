/* Keeps a kernel running for as long as a test needs, and never for ever. */
#ifndef UM_GPU_LATCH_H
#define UM_GPU_LATCH_H

#include "kernels.um.h"
#include "support/assertions.h"
#include "table.um.h"

enum { HOLD_MS = 8000, SOON_MS = 300 };

/* An address that no process has mapped. */
#define NOWHERE ((uintptr_t)64)

static inline int *latch_make(void) {
    return ASSERT_MADE(um_new_in(UM_SPACE_PINNED, int));
}

static inline void latch_open(int *latch) {
    __atomic_store_n(latch, 1, __ATOMIC_RELEASE);
}

static inline void latch_finish(int *latch) {
    latch_open(latch);
    ASSERT_OK(um_sync(.timeout_ms = HOLD_MS));
    ASSERT_OK(um_delete(latch));
}

/* How messages name a launch of this file. The text lasts until the next use. */
#define LAUNCH_NAME(kernel, count, line) launch_name(#kernel, count, __FILE_NAME__, line)

static inline const char *launch_name(const char *kernel, int count, const char *file, int line) {
    static char name[128];
    snprintf(name, sizeof name, "kernel %s (launch %d at %s:%d)", kernel, count, file, line);
    return name;
}

#endif
