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

#ifdef __cplusplus
}
#endif

#endif
