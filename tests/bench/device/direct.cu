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

__global__ void malloc_kernel(size_t n, uint64_t **blocks) {
    const size_t i = thread_index();
    if (i >= n) return;
    blocks[i] = static_cast<uint64_t *>(malloc(32));
    if (blocks[i]) *blocks[i] = i;
}

__global__ void free_kernel(size_t n, uint64_t **blocks, uint32_t *wrong) {
    const size_t i = thread_index();
    if (i >= n) return;
    if (!blocks[i] || *blocks[i] != i) atomicAdd(wrong, 1);
    free(blocks[i]);
}

} // namespace

void direct_sum_flat(size_t n, const uint32_t *offsets, const float *values, float *sums) {
    sum_flat_kernel<<<blocks_for(n), block>>>(n, offsets, values, sums);
}

void direct_add_one(size_t n, uint32_t *counts) {
    add_one_kernel<<<blocks_for(n), block>>>(n, counts);
}

void direct_malloc(size_t n, uint64_t **blocks) {
    malloc_kernel<<<blocks_for(n), block>>>(n, blocks);
}

void direct_free(size_t n, uint64_t **blocks, uint32_t *wrong) {
    free_kernel<<<blocks_for(n), block>>>(n, blocks, wrong);
}
