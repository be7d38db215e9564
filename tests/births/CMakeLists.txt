# Objects that kernels make and delete: the same tests for both kinds of kernel file, and on the double.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
set(tests making.c mirrors.c stage.c)
um_add_test(births SOURCES ${tests} HEADERS world.h PLAIN_C kernels.c LIBRARIES um_test_support
    LABELS threads)
target_compile_options(test_births PRIVATE -O0)

if(UM_CUDA AND UM_NVCC AND NOT UM_NO_NVCC)
    um_add_test(births_by_nvcc SOURCES ${tests} HEADERS world.h KERNELS kernels.c
        LIBRARIES um_test_support LABELS once)
    target_compile_options(test_births_by_nvcc PRIVATE $<$<COMPILE_LANGUAGE:C>:-O0>)
endif()
