if(NOT UM_CUDA)
    return()
endif()
if(CUDAToolkit_VERSION VERSION_LESS 12.5)
    message(STATUS "Tests on the CUDA double are left out: it needs CUDA 12.5's headers or later")
    return()
endif()

add_library(cuda_double SHARED
    cudart/calls.c cudart/capture.c cudart/copies.c cudart/devices.c cudart/driver.c
    cudart/error_names.c cudart/events.c cudart/hints.c cudart/kernels.c cudart/memory.c
    cudart/pages.c cudart/platforms.c cudart/queue.c cudart/streams.c)
target_include_directories(cuda_double PUBLIC .)
target_include_directories(cuda_double SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda_double PUBLIC Threads::Threads)

add_library(agreement_objects OBJECT agreement/agreement.c agreement/main.c)
target_include_directories(agreement_objects PRIVATE .)
target_include_directories(agreement_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(agreement_objects PRIVATE PkgConfig::Criterion)

um_add_test(double_strictness SOURCES strictness.c agreement/store_double.c LIBRARIES cuda_double)
um_add_test(agreement_double SOURCES agreement/store_double.c
    LIBRARIES agreement_objects cuda_double)

add_custom_command(OUTPUT store_gpu.o
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -Xcompiler=-fPIC -c -o store_gpu.o
        "${CMAKE_CURRENT_SOURCE_DIR}/agreement/store_gpu.cu"
    DEPENDS agreement/store_gpu.cu agreement/store.h VERBATIM)
um_add_test(agreement_gpu SOURCES store_gpu.o
    LIBRARIES agreement_objects CUDA::cudart_static stdc++ LABELS once)
set_target_properties(test_agreement_gpu PROPERTIES LINKER_LANGUAGE C)
