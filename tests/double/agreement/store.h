/* The one kernel of the agreement tests, on the double and on a GPU. */
#ifndef UM_DOUBLE_AGREEMENT_STORE_H
#define UM_DOUBLE_AGREEMENT_STORE_H

#include <cuda_runtime_api.h>

enum { MOST_WAIT_SECONDS = 3 };

/* Waits until *gate is set, unless it is NULL or the time is up; then stores value. */
typedef struct store_job {
    int *to;
    int value;
    volatile int *gate;
} store_job;

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t launch_store(cudaStream_t stream, unsigned threads, store_job job);

#ifdef __cplusplus
}
#endif

#endif
