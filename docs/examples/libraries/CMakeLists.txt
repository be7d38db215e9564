cmake_minimum_required(VERSION 3.22)
project(cuda_libraries C)

if(NOT TARGET um::um)
    find_package(um REQUIRED)
endif()

get_target_property(um_has_cuda um::um UM_CUDA)
if(um_has_cuda)
    find_package(CUDAToolkit QUIET)
endif()
if(NOT um_has_cuda OR UM_NO_NVCC OR NOT TARGET CUDA::cublas OR NOT TARGET CUDA::cusparse)
    message(STATUS "The libraries example is left out: it needs nvcc, cuBLAS and cuSPARSE")
    return()
endif()

add_executable(cuda-libraries main.c host.c)
target_link_libraries(cuda-libraries PRIVATE CUDA::cublas CUDA::cusparse stdc++ m)
# With NDEBUG a launch checks only its arguments. The deep check waits, which a capture cannot.
target_compile_definitions(cuda-libraries PRIVATE NDEBUG)
um_generate(cuda-libraries HEADERS batch.h SOURCES correct.c KERNELS peak.cu)
