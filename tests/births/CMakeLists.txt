# Objects that kernels make and delete: the same tests for both kinds of kernel file, and on the double.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
set(tests allocators.c making.c mirrors.c ownership.c regressions.c stage.c)
set(libraries um_test_support)
if(UM_CUDA)
    list(APPEND tests streams.c)
    list(APPEND libraries CUDA::cudart_static)
endif()
um_add_test(births SOURCES ${tests} HEADERS world.h PLAIN_C kernels.c LIBRARIES ${libraries})
target_compile_options(test_births PRIVATE -O0)
um_add_ctest(births_watched WATCHED COMMAND test_births ENVIRONMENT UM_BACKEND=host LABELS once)

if(UM_CUDA AND UM_NVCC AND NOT UM_NO_NVCC)
    um_add_test(births_by_nvcc SOURCES ${tests} HEADERS world.h KERNELS kernels.c
        LIBRARIES ${libraries} LABELS once)
    target_compile_options(test_births_by_nvcc PRIVATE $<$<COMPILE_LANGUAGE:C>:-O0>)
endif()

if(TARGET um_on_double)
    um_add_test(births_on_double SOURCES ${tests} platforms.c
        LIBRARIES um_test_support um_on_double LABELS double)
    um_generate_for_double(test_births_on_double HEADERS world.h KERNELS kernels.c)
    target_compile_options(test_births_on_double PRIVATE -O0)
    um_add_ctest(births_no_concurrent COMMAND test_births_on_double
        ENVIRONMENT CUDA_DOUBLE=no_concurrent LABELS double once)
endif()
