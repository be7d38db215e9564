#include "backend/platform.h"

static platform_error enter_nothing(int *device) {
    *device = 0;
    return PLATFORM_UNABLE;
}

static const platform_calls no_platform = {.name = "none", .enter = enter_nothing};

const platform_calls *_Atomic platform = &no_platform;
bool backend_is_exclusive;
atomic_uint backend_epochs[MAX_DEVICES];
_Alignas(64) atomic_uint running_twins;
const backend_settler *_Atomic backend_news_taker;
atomic_bool backend_has_news;
static _Thread_local um_guest *twin; /* its own, while the thread runs one */

bool backend_is_gone(void) {
    return platform->is_gone && platform->is_gone();
}

bool backend_in_kernel(void) {
    return twin;
}

um_guest *backend_guest(void) {
    return twin && twin->nursery ? twin : NULL;
}

void backend_run_twin(const um_kernel *kernel, um_guest guest, const void *arguments, size_t first,
                      size_t end) {
    running_twins++;
    twin = &guest;
    kernel->run(arguments, first, end);
    twin = NULL;
    running_twins--;
}
