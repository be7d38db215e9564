cmake_minimum_required(VERSION 3.22)

# <um/um.h> holds the one copy of the version.
file(STRINGS include/um/um.h version_lines REGEX "^#define UM_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers . version)

project(um VERSION ${version} LANGUAGES C
    DESCRIPTION "Pointer-rich C structs on a CUDA GPU")

include(GNUInstallDirs)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# An optional part is on where its package is found. Asking for it without the package is an error.
macro(um_optional_part name help package)
    if(NOT DEFINED ${name})
        find_package(${package} QUIET ${ARGN})
    endif()
    option(${name} "${help}" ${${package}_FOUND})
    if(${name})
        find_package(${package} REQUIRED ${ARGN})
    endif()
endmacro()

um_optional_part(UM_CUDA "Build the cuda back end" CUDAToolkit 12)
um_optional_part(UM_MPI "Build um::mpi" MPI COMPONENTS C)
option(UM_MANAGED "Use managed memory; without it, pinned memory is the default space" ON)
option(UM_WERROR "Treat warnings as errors" OFF)
set(UM_SANITIZE "" CACHE STRING "The value for -fsanitize, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_TESTING "Build the tests" ON)
    option(UM_EXAMPLES "Build the examples" ${BUILD_TESTING})
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    # bin and lib can be copied together to another machine, such as one with a GPU.
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
    set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
    set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wpedantic>")
if(UM_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>)
endif()
if(UM_SANITIZE)
    set(sanitize -fsanitize=${UM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitize}>")
    add_link_options(${sanitize})
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
    enable_testing()
endif()

add_subdirectory(codegen)
add_subdirectory(runtime)

if(PROJECT_IS_TOP_LEVEL AND UM_EXAMPLES)
    add_subdirectory(docs/examples)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
    add_subdirectory(tests)
endif()
