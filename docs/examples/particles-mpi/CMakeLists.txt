cmake_minimum_required(VERSION 3.22)
project(particles-mpi C)

# The targets are there already when um is built in the same tree.
if(NOT TARGET um::um)
    find_package(um REQUIRED COMPONENTS mpi)
elseif(NOT TARGET um::mpi)
    return()
endif()

# The model and its kernels are those of the example next door.
set(model "${CMAKE_CURRENT_SOURCE_DIR}/../particles")
add_executable(particles-mpi main.c checkpoint.c exchange.c gpu.c
    "${model}/tally.c" "${model}/world.c")
target_include_directories(particles-mpi PRIVATE "${model}")
target_link_libraries(particles-mpi PRIVATE um::mpi)
um_generate(particles-mpi HEADERS "${model}/world.h" ranks.h SOURCES border.c "${model}/transport.c")

get_target_property(um_has_cuda um::um UM_CUDA)
if(um_has_cuda)
    find_package(CUDAToolkit QUIET)
endif()
if(um_has_cuda AND CUDAToolkit_FOUND)
    target_compile_definitions(particles-mpi PRIVATE WITH_CUDA)
    target_link_libraries(particles-mpi PRIVATE CUDA::cudart_static)
endif()
