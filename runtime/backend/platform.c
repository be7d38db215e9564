#include "backend/platform.h"

static const platform_calls no_platform = {.name = "none"};

const platform_calls *_Atomic platform = &no_platform;
bool platform_is_exclusive;
atomic_uint backend_epochs[MAX_DEVICES];
_Thread_local bool is_in_twin;

bool backend_is_gone(void) {
    return platform->is_gone && platform->is_gone();
}

bool backend_in_kernel(void) {
    return is_in_twin;
}

void backend_run_twin(const um_kernel *kernel, const void *arguments, size_t first, size_t end) {
    is_in_twin = true;
    kernel->run(arguments, first, end);
    is_in_twin = false;
}
