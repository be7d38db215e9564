/* Ordinary CUDA kernels, and code of a program's own .cu file. */
#ifndef UM_GPU_GLOBALS_H
#define UM_GPU_GLOBALS_H

#include "kernels.h"

typedef struct Dial {
    int step UM_DEFAULT(10);
    int turns;
} Dial;
UM_TYPE(Dial);

/* One block reverses its values through dynamic shared memory. */
UM_GLOBAL void reverse(int *values UM_LEN(n), int n);

/* Each thread of a three-dimensional grid writes its own number. */
UM_GLOBAL void number_threads(int *numbers);

UM_GLOBAL void sum_row(Row row, int *sum UM_ONE);
UM_GLOBAL void global_poke(uintptr_t address);
UM_GLOBAL void global_hold(uintptr_t latch, int limit_ms);

#ifdef __cplusplus
extern "C" {
#endif

/* These launch with <<<>>>, behind um's back. */
void own_poke(uintptr_t address);
void own_fill_later(struct CUstream_st *stream, const int *latch, int limit_ms, int *values, int n);

/* Takes a Row of 0 to n - 1 through um's calls, with kernels of both kinds. Returns its sum
 * after one increment, or -1. */
int sum_from_cuda_file(int n);

/* Constructs a Dial of 3 turns in a kernel and one of 2 on the host; returns all their steps. */
int construct_from_cuda_file(void);

#ifdef __cplusplus
}
#endif

#endif
