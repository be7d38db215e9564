/* The machines that the double can be. */
#include <stdlib.h>
#include <string.h>

#include "state.h"

enum { NEW = CUDART_VERSION, TOO_OLD = (NEW / 1000 - 1) * 1000 };

static const platform platforms[] = {
    {"discrete", 1, NEW, .complaint = cudaSuccess},
    {"no_concurrent", 1, NEW, .lacks_concurrent_access = true}, /* Windows, WSL, Jetson */
    {"pageable", 1, NEW, .reads_pageable = true},               /* HMM, Grace Hopper */
    {"two_peers", 2, NEW, .has_peers = true},
    {"two_apart", 2, NEW, .has_peers = false},
    {"old_driver", 1, NEW, .is_old = true},
    {"integrated", 1, NEW, .is_integrated = true}, /* DGX Spark, with a full page cache */
    {"deaf", 1, NEW, .rejects_hints = true},
    {"too_old_driver", 1, TOO_OLD, .complaint = cudaErrorInsufficientDriver},
    {"mps_down", 1, NEW, .complaint = cudaErrorMpsConnectionFailed},
    {"under_asan", 1, NEW, .complaint = cudaErrorMemoryAllocation},
    {"stub_driver", 0, NEW, .complaint = cudaErrorStubLibrary},
    {"no_managed", 1, NEW, .lacks_managed = true, .lacks_concurrent_access = true}, /* vGPU */
    {"no_driver", 0, 0, .complaint = cudaErrorInsufficientDriver},
    {"no_device", 0, NEW, .complaint = cudaErrorNoDevice},
};

const platform *this_platform(void) {
    static const platform *chosen;
    if (chosen) return chosen;
    const char *name = getenv("CUDA_DOUBLE");
    if (!name) name = platforms[0].name;
    for (size_t i = 0; i < sizeof platforms / sizeof *platforms; i++)
        if (strcmp(name, platforms[i].name) == 0) return chosen = &platforms[i];
    misuse("CUDA_DOUBLE=%s names no platform", name);
}
