# One program, test_libraries, tries um on whichever of these libraries are installed.

find_program(APT_GET apt-get)
set(UM_TEST_DATA "${PROJECT_BINARY_DIR}/data" CACHE PATH "Where fetch-data keeps the tests' data")
if(APT_GET OR EXISTS "${UM_TEST_DATA}")
    um_add_ctest(libraries_data COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fetch-data" "${UM_TEST_DATA}")
    set_tests_properties(libraries_data PROPERTIES FIXTURES_SETUP data)
    set(data_variable "UM_TEST_DATA=${UM_TEST_DATA}")
endif()

function(skip name reason)
    um_add_ctest(${name} COMMAND sh -c "echo '${reason}' && exit 77")
endfunction()

# Adds a folder's tests to the program, if the library is there.
macro(try_library folder package library)
    cmake_parse_arguments(arg "" "" "SOURCES;HEADERS;KERNELS;PLAIN_C" ${ARGN})
    find_library(UM_TEST_LIBRARY_${folder} NAMES ${library})
    mark_as_advanced(UM_TEST_LIBRARY_${folder})
    if(UM_TEST_LIBRARY_${folder})
        list(APPEND libraries ${UM_TEST_LIBRARY_${folder}})
        list(APPEND sources ${arg_SOURCES})
        list(APPEND headers ${arg_HEADERS})
        list(APPEND kernels ${arg_KERNELS})
        list(APPEND plain_c ${arg_PLAIN_C})
    else()
        skip(libraries_${folder} "It needs ${package}.")
    endif()
endmacro()

find_package(ZLIB)
if(NOT ZLIB_FOUND)
    skip(libraries "It needs zlib1g-dev.")
    return()
endif()

set(sources copies.c recipes/test.c)
set(headers recipes/shapes.h)
set(kernels recipes/kernels.c)
set(example "${PROJECT_SOURCE_DIR}/docs/examples/svm")
try_library(svm libsvm-dev svm SOURCES svm/test.c "${example}/samples.c"
    HEADERS "${example}/classify.h" PLAIN_C "${example}/classify.c")
try_library(cxsparse libsuitesparse-dev cxsparse
    SOURCES cxsparse/test.c HEADERS cxsparse/sparse.h KERNELS cxsparse/kernels.c)
try_library(cjson libcjson-dev cjson
    SOURCES cjson/test.c HEADERS cjson/json.h KERNELS cjson/kernels.c)
try_library(mujoco libmujoco-dev mujoco
    SOURCES mujoco/test.c HEADERS mujoco/robot.h KERNELS mujoco/kernels.c)
try_library(bwa libbwa-dev bwa
    SOURCES bwa/test.c HEADERS bwa/genome.h KERNELS bwa/kernels.c)
try_library(gsl libgsl-dev gsl
    SOURCES gsl/arrays.c gsl/splines.c HEADERS gsl/numerics.h KERNELS gsl/kernels.c)
try_library(yaml libyaml-dev yaml
    SOURCES yaml/test.c HEADERS yaml/document.h KERNELS yaml/kernels.c)
# The shared igraph brings 50 MB of LAPACK and ICU, which a copy of the program would need too.
try_library(igraph libigraph-dev "libigraph.a;igraph"
    SOURCES igraph/test.c HEADERS igraph/network.h KERNELS igraph/kernels.c)

um_add_test(libraries WATCHED SOURCES ${sources} HEADERS ${headers} KERNELS ${kernels}
    PLAIN_C ${plain_c}
    LIBRARIES um_test_support ${libraries} ZLIB::ZLIB Threads::Threads m
    ENVIRONMENT ${data_variable})
target_include_directories(test_libraries PRIVATE "${example}")
set_tests_properties(libraries PROPERTIES FIXTURES_REQUIRED data)

# A program of its own, which needs no data and is built for the double too.
if(UM_TEST_LIBRARY_cjson)
    um_add_test(cjson_growth WATCHED SOURCES cjson/growth.c HEADERS cjson/growth.h
        PLAIN_C cjson/growth_kernel.c LIBRARIES um_test_support ${UM_TEST_LIBRARY_cjson})
endif()
if(UM_TEST_LIBRARY_cjson AND TARGET um_on_double)
    um_add_test(cjson_growth_on_double SOURCES cjson/growth.c ENVIRONMENT UM_BACKEND=cuda
        LIBRARIES um_test_support um_on_double ${UM_TEST_LIBRARY_cjson})
    um_generate_for_double(test_cjson_growth_on_double
        HEADERS cjson/growth.h SOURCES cjson/growth_kernel.c)
endif()

if(TARGET svm-digits AND data_variable)
    um_add_ctest(svm_example WATCHED
        COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/svm/try-example" $<TARGET_FILE:svm-digits>
            "${UM_TEST_DATA}/digits.csv.gz")
    set_tests_properties(svm_example PROPERTIES FIXTURES_REQUIRED data)
else()
    skip(svm_example "It needs libsvm-dev, and the digits in UM_TEST_DATA.")
endif()
