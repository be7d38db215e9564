cmake_minimum_required(VERSION 3.22)
project(particles C)

# The target is there already when um is built in the same tree.
if(NOT TARGET um::um)
    find_package(um REQUIRED)
endif()

add_executable(particles main.c tally.c world.c)
um_generate(particles HEADERS world.h SOURCES transport.c)
