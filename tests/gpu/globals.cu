#include "globals.um.h"
#include "table.um.h"

static __device__ void spin(const volatile int *latch, int limit_ms) {
    uint64_t start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (!*latch && now - start < limit_ms * 1000000ull);
}

UM_GLOBAL void reverse(int *values, int n) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[n - 1 - threadIdx.x];
}

UM_GLOBAL void number_threads(int *numbers) {
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const int number = block * blockDim.x * blockDim.y * blockDim.z + thread;
    numbers[number] = number + 1;
}

UM_GLOBAL void sum_row(Row row, int *sum) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < row.n) atomicAdd(sum, row.v[i]);
}

UM_GLOBAL void global_poke(uintptr_t address) {
    *(volatile int *)address = 1;
}

UM_GLOBAL void global_hold(uintptr_t latch, int limit_ms) {
    spin((const int *)latch, limit_ms);
}

static __global__ void fill_later(const int *latch, int limit_ms, int *values, int n) {
    spin(latch, limit_ms);
    for (int i = 0; i < n; i++) values[i] = -1;
}

void own_poke(uintptr_t address) {
    global_poke<<<1, 1>>>(address);
}

void own_fill_later(cudaStream_t stream, const int *latch, int limit_ms, int *values, int n) {
    fill_later<<<1, 1, 0, stream>>>(latch, limit_ms, values, n);
}

int sum_from_cuda_file(int n) {
    Row *row = um_new(Row, .n = n);
    int *sum = um_new(int);
    if (!row || !sum) return -1;
    for (int i = 0; i < n; i++) row->v[i] = i;
    Row *clone = um_clone(row);
    Row *mirror = clone ? um_mirror(clone) : nullptr;
    if (!mirror || um_check(row) || um_launch(increment_row, n, um_by_value(mirror)) ||
        um_pull(mirror))
        return -1;
    sum_row<<<1, n>>>(*clone, sum);
    if (um_sync(.timeout_ms = 8000)) return -1;
    const int result = *sum;
    return um_delete(mirror) || um_delete(clone) || um_delete(sum) || um_delete(row) ? -1 : result;
}

static __global__ void construct_here(Dial *dial) {
    um_construct(dial, .turns = 3);
}

int construct_from_cuda_file(void) {
    Dial *there = um_new(Dial, .step = 0);
    Dial here;
    if (!there || um_construct(&here, .turns = 2)) return -1;
    construct_here<<<1, 1>>>(there);
    if (um_sync()) return -1;
    const int result = there->step * there->turns + here.step * here.turns;
    return um_delete(there) ? -1 : result;
}
