#include <mpi.h>

#include "ranks.h"

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>

bool pick_gpu(void) {
    MPI_Comm node;
    int rank_on_node, n_gpus;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node);
    MPI_Comm_free(&node);
    /* With no GPU, um runs the kernels on the CPU. */
    if (cudaGetDeviceCount(&n_gpus) != cudaSuccess || n_gpus == 0) return true;
    const cudaError_t error = cudaSetDevice(rank_on_node % n_gpus);
    if (error != cudaSuccess) fprintf(stderr, "cudaSetDevice: %s\n", cudaGetErrorString(error));
    return error == cudaSuccess;
}
#else
bool pick_gpu(void) {
    return true;
}
#endif
