#include "backend/platform.h"

static const platform_calls no_platform = {.name = "none"};

const platform_calls *_Atomic platform = &no_platform;
bool backend_is_exclusive;
atomic_uint backend_epochs[MAX_DEVICES];
_Alignas(64) atomic_uint running_twins;
static _Thread_local bool is_in_kernel;

bool backend_is_gone(void) {
    return platform->is_gone && platform->is_gone();
}

bool backend_in_kernel(void) {
    return is_in_kernel;
}

void backend_run_twin(const um_kernel *kernel, const void *arguments, size_t first, size_t end) {
    running_twins++;
    is_in_kernel = true;
    kernel->run(arguments, first, end);
    is_in_kernel = false;
    running_twins--;
}
