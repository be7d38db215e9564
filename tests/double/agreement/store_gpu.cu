/* The agreement tests' kernel on a GPU. */
#include "store.h"

static __device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __global__ void store(store_job job) {
    const unsigned long long end = nanoseconds() + MOST_WAIT_SECONDS * 1000000000ULL;
    while (job.gate && !*job.gate && nanoseconds() < end) continue;
    *job.to = job.value;
}

cudaError_t launch_store(cudaStream_t stream, unsigned threads, store_job job) {
    void *arguments[] = {&job};
    return cudaLaunchKernel(store, dim3(1), dim3(threads), arguments, 0, stream);
}
