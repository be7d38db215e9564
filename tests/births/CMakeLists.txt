# Objects that kernels make and delete: the same tests for both kinds of kernel file, and on the double.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
set(tests allocators.c empty_pointers.c growth.c hooks.c idle.c making.c mirrors.c ownership.c
    regressions.c remains.c spares.c stage.c)
set(libraries um_test_support)
if(UM_CUDA)
    list(APPEND tests streams.c)
    list(APPEND libraries CUDA::cudart_static)
endif()
um_add_test(births SOURCES ${tests} HEADERS world.h PLAIN_C kernels.c LIBRARIES ${libraries})
target_compile_options(test_births PRIVATE -O0)
um_add_ctest(births_watched WATCHED COMMAND test_births ENVIRONMENT UM_BACKEND=host LABELS once)

um_add_ctest(births_all_mapped COMMAND test_births --filter deleting/refuses_an_owner_inside*
    ENVIRONMENT MALLOC_MMAP_THRESHOLD_=0 UM_BACKEND=host LABELS once)

# Its blocks touch, where those of the C library's malloc have a word between them.
find_library(UM_TEST_LIBRARY_jemalloc jemalloc)
mark_as_advanced(UM_TEST_LIBRARY_jemalloc)
if(UM_TEST_LIBRARY_jemalloc AND NOT UM_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    um_add_ctest(births_jemalloc COMMAND test_births --filter deleting/* LABELS once
        ENVIRONMENT "LD_PRELOAD=${UM_TEST_LIBRARY_jemalloc}" UM_BACKEND=host)
endif()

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
