cmake_minimum_required(VERSION 3.22)
project(troubleshooting C)

if(NOT TARGET um::um)
    find_package(um REQUIRED)
endif()

add_executable(troubleshooting fault.c hang.c heap.c main.c objects.c rows.c twin.c)
um_generate(troubleshooting HEADERS stories.h SOURCES kernels.c)
# Without NDEBUG, a launch checks all that its arguments lead to. With -g, um-watch gives lines.
target_compile_options(troubleshooting PRIVATE -UNDEBUG -g)
