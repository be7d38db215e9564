/* Stands for this folder in a build without CUDA. */
#include "backend/cuda/cuda.h"

const platform_calls *const cuda_platform = NULL;

/* Generated code names these, but only the cuda platform has them called. */
int um_impl_load_sources(um_source_module *module, struct CUstream_st *stream) {
    (void)module, (void)stream;
    return PLATFORM_NO_CODE;
}

int um_impl_start_source(const um_kernel *kernel, const um_grid *grid, const void *arguments) {
    (void)kernel, (void)grid, (void)arguments;
    return PLATFORM_NO_CODE;
}
