/* Kernels as a CUDA programmer writes them, started with <<<>>>. */
#ifndef BENCH_DIRECT_H
#define BENCH_DIRECT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void direct_sum_flat(size_t n, const uint32_t *offsets, const float *values, float *sums);
void direct_add_one(size_t n, uint32_t *counts);

/* Blocks of 32 bytes that start with their index. The second counts those that do not. */
void direct_malloc(size_t n, uint64_t **blocks);
void direct_free(size_t n, uint64_t **blocks, uint32_t *wrong);

#ifdef __cplusplus
}
#endif

#endif
