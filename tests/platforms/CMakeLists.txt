if(NOT UM_SANITIZE)
    add_executable(neighbours neighbours.c)
    um_generate(neighbours HEADERS ../support/everyday.h)
    target_compile_options(neighbours PRIVATE -fsanitize=thread)
    target_link_options(neighbours PRIVATE -fsanitize=thread)
    um_add_ctest(pinned_neighbours_draw_no_race COMMAND neighbours LABELS plain once
        ENVIRONMENT UM_BACKEND=host UM_THREADS=1)
endif()

if(NOT TARGET cuda_double)
    return()
endif()

um_add_test(platforms
    SOURCES rig.c blame.c capture.c deletes.c drivers.c foreign.c hints.c modules.c
        no_concurrent.c out_of_memory.c pinned.c placement.c process.c reset.c small_stack.c
        two_gpus.c
    LIBRARIES um_test_support um_with_faults)
um_generate_for_double(test_platforms HEADERS ../support/table.h types.h
    KERNELS ../support/table.c kernels.c)
# Optimising the tests would take longer than it saves.
target_compile_options(test_platforms PRIVATE -O0)

# What only the real driver shows.
add_library(counting STATIC)
um_generate(counting HEADERS ../support/table.h counting.h KERNELS ../support/table.c)
foreach(name green_context driver_stack)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE counting CUDA::cudart_static)
    um_add_ctest(${name} COMMAND ${name} LABELS once)
endforeach()

find_file(UM_NVTX_MEMORY_HEADER nvtx3/nvToolsExtMem.h PATHS ${CUDAToolkit_INCLUDE_DIRS}
    NO_DEFAULT_PATH)
if(NOT UM_NVTX_MEMORY_HEADER)
    message(STATUS "Tests of NVTX are left out: this CUDA toolkit lacks its memory extension")
    return()
endif()
add_library(nvtx_tool SHARED nvtx_tool.c)
target_include_directories(nvtx_tool SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(nvtx_tool PRIVATE ${CMAKE_DL_LIBS})
target_sources(test_platforms PRIVATE tools.c)
target_link_libraries(test_platforms PRIVATE nvtx_tool)
