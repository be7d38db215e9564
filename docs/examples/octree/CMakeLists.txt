cmake_minimum_required(VERSION 3.22)
project(octree C)

# The target is there already when um is built in the same tree.
if(NOT TARGET um::um)
    find_package(um REQUIRED)
endif()

add_executable(octree main.c check.c)
target_link_libraries(octree PRIVATE m)
um_generate(octree HEADERS octree.h SOURCES gravity.c)
