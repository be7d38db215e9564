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
target_link_libraries(agreement_objects PRIVATE test_runner)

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

# um_add_runtime_on_double(<name> [sources...])
#
# Builds um's runtime as a shared library that calls the double in place of cudart.
function(um_add_runtime_on_double name)
    add_library(${name} SHARED ${ARGN})
    target_link_libraries(${name} PRIVATE um_objects um_cuda_objects start_kernel_objects
        PUBLIC cuda_double)
    target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/include")
    target_compile_definitions(${name} INTERFACE UM_MANAGED=$<BOOL:${UM_MANAGED}>)
endfunction()

# um_generate_for_double(<target> HEADERS ... KERNELS ...)
#
# As um_generate, except that it links no um and that the kernels start on the double.
function(um_generate_for_double target)
    add_library(${target}_types OBJECT)
    um_generate(${target}_types ${ARGN} NO_NVCC)
    target_compile_definitions(${target}_types PRIVATE UM_START_KERNEL=cuda_double_start_kernel)
    get_target_property(generated ${target}_types UM_GENERATED_DIR)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_types>)
    target_include_directories(${target} PRIVATE "${generated}" .)
    add_dependencies(${target} ${target}_types)
endfunction()

add_library(start_kernel_objects OBJECT start_kernel.c)
target_link_libraries(start_kernel_objects PRIVATE um_internals cuda_double)
set_target_properties(start_kernel_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The behavioural suite on each platform. Only its generated code and kernels are compiled again.
if(NOT TARGET behaviour_objects)
    return()
endif()
um_add_runtime_on_double(um_on_double)
get_target_property(sources behaviour_fixtures UM_GENERATED_SOURCES)
add_executable(test_behaviour_on_double ${sources})
list(FILTER sources INCLUDE REGEX "\\.um\\.c$")
set_source_files_properties(${sources} PROPERTIES GENERATED ON)
add_dependencies(test_behaviour_on_double behaviour_fixtures)
target_compile_definitions(test_behaviour_on_double PRIVATE
    UM_START_KERNEL=cuda_double_start_kernel)
target_link_libraries(test_behaviour_on_double PRIVATE
    behaviour_objects um_test_support um_on_double)

function(add_behaviour_on platform)
    um_add_ctest(behaviour_${platform} COMMAND test_behaviour_on_double --filter "!(huge)/*"
        ENVIRONMENT CUDA_DOUBLE=${platform} ${ARGN})
endfunction()

add_behaviour_on(discrete LABELS once)
add_behaviour_on(no_concurrent LABELS once)
add_behaviour_on(pageable LABELS once)
add_behaviour_on(two_peers LABELS once)
