#ifndef PEAK_H
#define PEAK_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The index of the largest of n numbers in device memory; -1 on failure. */
long peak_of(const double *on_gpu, int n, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
