cmake_minimum_required(VERSION 3.22)
project(fetching C)
include(CTest)

include(FetchContent)
FetchContent_Declare(um GIT_REPOSITORY "${UM_URL}" GIT_TAG main)
FetchContent_MakeAvailable(um)

add_subdirectory(particles)
