/* Thrust takes a mirror's arrays as it takes any device pointers. */
#include "peak.h"

#include <cstdio>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>

long peak_of(const double *on_gpu, int n, cudaStream_t stream) try {
    return thrust::max_element(thrust::cuda::par.on(stream), on_gpu, on_gpu + n) - on_gpu;
} catch (const std::exception &failure) {
    fprintf(stderr, "Thrust: %s\n", failure.what());
    return -1;
}
