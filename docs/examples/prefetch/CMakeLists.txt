cmake_minimum_required(VERSION 3.22)
project(prefetch C)

if(NOT TARGET um::um)
    find_package(um REQUIRED)
endif()

add_executable(prefetch main.c)
target_link_libraries(prefetch PRIVATE m)
# With NDEBUG a launch checks only its arguments, and so leaves the pages where they are.
target_compile_definitions(prefetch PRIVATE NDEBUG)
um_generate(prefetch HEADERS field.h SOURCES conduct.c)
