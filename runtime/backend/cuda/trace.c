/* Named ranges for profilers. */
#include "backend/backend.h"

#if UM_CUDA && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

/* NVTX finds its tool on first use, and other threads must not read its tables meanwhile. */
static void find_tool(void) {
    nvtxInitialize(NULL);
}

void backend_trace_begin(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_tool);
    nvtxRangePushA(name);
}

void backend_trace_end(void) {
    nvtxRangePop();
}
#else
void backend_trace_begin(const char *name) {
    (void)name;
}

void backend_trace_end(void) {}
#endif
