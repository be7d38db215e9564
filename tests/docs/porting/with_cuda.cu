/* The CUDA samples of docs/porting.md. They are compiled, and never run. */
#include <stdlib.h>

#include "jagged.um.h"

__global__ void scale_by_blocks(Jagged *jagged, float factor) {
    float *row = jagged->rows[blockIdx.x];
    for (int k = threadIdx.x; k < jagged->lengths[blockIdx.x]; k += blockDim.x) row[k] *= factor;
}

void scale_with_cuda_malloc(Jagged *host) {
    const int n = host->n_rows;
    Jagged twin = *host, *device;
    float **rows = (float **)malloc(n * sizeof *rows);
    for (int i = 0; i < n; i++) {
        const size_t size = host->lengths[i] * sizeof(float);
        cudaMalloc(&rows[i], size);
        cudaMemcpy(rows[i], host->rows[i], size, cudaMemcpyHostToDevice);
    }
    cudaMalloc(&twin.rows, n * sizeof *rows);
    cudaMemcpy(twin.rows, rows, n * sizeof *rows, cudaMemcpyHostToDevice);
    cudaMalloc(&twin.lengths, n * sizeof(int));
    cudaMemcpy(twin.lengths, host->lengths, n * sizeof(int), cudaMemcpyHostToDevice);
    cudaMalloc(&device, sizeof twin);
    cudaMemcpy(device, &twin, sizeof twin, cudaMemcpyHostToDevice);

    scale_by_blocks<<<n, 128>>>(device, 2);

    for (int i = 0; i < n; i++) {
        const size_t size = host->lengths[i] * sizeof(float);
        cudaMemcpy(host->rows[i], rows[i], size, cudaMemcpyDeviceToHost);
        cudaFree(rows[i]);
    }
    cudaFree(twin.lengths);
    cudaFree(twin.rows);
    cudaFree(device);
    free(rows);
}

void scale_with_a_mirror(Jagged *host) {
    Jagged *device = um_mirror(host);
    scale_by_blocks<<<host->n_rows, 128>>>(device, 2);
    um_pull(device);
    um_delete(device);
}

void scale_with_a_checked_launch(Jagged *device, unsigned n_rows) {
    um_shape shape = {0};
    shape.grid.x = n_rows;
    shape.block.x = 128;
    um_launch_with(scale_by_blocks, shape, device, 2);
}

#if UM_MANAGED
void scale_with_cuda_malloc_managed(int n) {
    Jagged *jagged;
    cudaMallocManaged(&jagged, sizeof *jagged);
    jagged->n_rows = n;
    cudaMallocManaged(&jagged->lengths, n * sizeof(int));
    cudaMallocManaged(&jagged->rows, n * sizeof(float *));
    for (int i = 0; i < n; i++) {
        jagged->lengths[i] = i + 1;
        cudaMallocManaged(&jagged->rows[i], (i + 1) * sizeof(float));
        for (int k = 0; k <= i; k++) jagged->rows[i][k] = 0;
    }

    scale_by_blocks<<<n, 128>>>(jagged, 2);
    cudaDeviceSynchronize();

    for (int i = 0; i < n; i++) cudaFree(jagged->rows[i]);
    cudaFree(jagged->rows);
    cudaFree(jagged->lengths);
    cudaFree(jagged);
}
#endif
