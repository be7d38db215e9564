cmake_minimum_required(VERSION 3.22)
project(plugin C)

if(NOT TARGET um::um)
    find_package(um REQUIRED)
endif()

add_library(scale MODULE scale.c)
um_generate(scale HEADERS scale.h KERNELS kernels.c)
