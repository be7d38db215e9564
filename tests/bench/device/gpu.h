/* The parts of the baselines that only a real GPU has. */
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include <cuda_runtime_api.h>

#include "device/device.h"

#define REQUIRE_CUDA(call) gpu_require(call, __FILE__, __LINE__)
void gpu_require(cudaError_t error, const char *file, int line);

extern const device_calls gpu_calls;

/* All the pinned memory of the process, whoever allocated it, to within 64 KiB a mapping. */
double gpu_pinned_bytes(void);

#endif
