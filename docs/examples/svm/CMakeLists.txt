cmake_minimum_required(VERSION 3.22)
project(svm_digits C)

if(NOT TARGET um::um)
    find_package(um REQUIRED)
endif()

find_package(ZLIB)
find_library(SVM_LIBRARY svm)
if(NOT ZLIB_FOUND OR NOT SVM_LIBRARY)
    message(STATUS "The svm example is left out: it needs libsvm-dev and zlib1g-dev")
    return()
endif()

add_executable(svm-digits main.c samples.c)
target_link_libraries(svm-digits PRIVATE ${SVM_LIBRARY} ZLIB::ZLIB m)
um_generate(svm-digits HEADERS classify.h SOURCES classify.c)
