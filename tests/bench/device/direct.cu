#include "device/direct.h"

#include "graphs/graphs.h"

namespace {

constexpr unsigned block = 256;

unsigned blocks_for(size_t n) {
    return static_cast<unsigned>((n + block - 1) / block);
}

__device__ size_t thread_index() {
    return size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__global__ void sum_flat_kernel(size_t n, const uint32_t *offsets, const float *values,
                                float *sums) {
    const size_t i = thread_index();
    if (i < n) sums[i] = weighted_sum(values + offsets[i], int(offsets[i + 1] - offsets[i]));
}

__global__ void add_one_kernel(size_t n, uint32_t *counts) {
    const size_t i = thread_index();
    if (i < n) counts[i]++;
}

} // namespace

void direct_sum_flat(size_t n, const uint32_t *offsets, const float *values, float *sums) {
    sum_flat_kernel<<<blocks_for(n), block>>>(n, offsets, values, sums);
}

void direct_add_one(size_t n, uint32_t *counts) {
    add_one_kernel<<<blocks_for(n), block>>>(n, counts);
}
