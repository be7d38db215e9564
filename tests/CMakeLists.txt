# Whatever the kind of build, tests keep their assertions and get the deep launch check.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-UNDEBUG>)
add_compile_definitions(_GNU_SOURCE)
include_directories("${CMAKE_CURRENT_SOURCE_DIR}")

# With AddressSanitizer, only the runtime and the sequences run long enough to repay optimising.
if(UM_SANITIZE MATCHES address AND TARGET umgen)
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-O0>)
    target_compile_options(umgen_objects PRIVATE -O0)
    target_compile_options(umgen_device PRIVATE -O0)
endif()

# um_add_ctest(<name> [WATCHED] COMMAND ... [LABELS ...] [ENVIRONMENT VAR=value ...]
#              [TIMEOUT seconds])
#
# Adds any command to ctest, labelled with its folder under tests. Exit status 77 means skipped.
# WATCHED runs it under um-watch, unless the build has a sanitizer, and fails it for a note.
function(um_add_ctest name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "WATCHED" "TIMEOUT" "COMMAND;LABELS;ENVIRONMENT")
    if(NOT arg_TIMEOUT)
        set(arg_TIMEOUT 300)
    endif()
    file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/tests" "${CMAKE_CURRENT_SOURCE_DIR}")
    string(REGEX REPLACE "/.*" "" folder "${folder}")
    list(PREPEND arg_LABELS ${folder})
    if(arg_WATCHED AND TARGET um-watch)
        list(POP_FRONT arg_COMMAND program)
        if(TARGET "${program}")
            set(program $<TARGET_FILE:${program}>)
        endif()
        list(PREPEND arg_COMMAND um-watch "${program}")
    endif()
    add_test(NAME ${name} COMMAND ${arg_COMMAND})
    if(arg_WATCHED)
        set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION " um_[a-z_]+ note: ")
    endif()
    set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" ENVIRONMENT "${arg_ENVIRONMENT}"
        TIMEOUT ${arg_TIMEOUT} SKIP_RETURN_CODE 77)
endfunction()

# um_add_test(<name> [WATCHED] SOURCES ... [HEADERS ...] [KERNELS ...] [PLAIN_C ...]
#             [LIBRARIES ...] [LABELS ...] [ENVIRONMENT VAR=value ...] [TIMEOUT seconds])
#
# Builds the Criterion program test_<name> and adds it to ctest as <name>. HEADERS, KERNELS and PLAIN_C
# (as its SOURCES) go to um_generate, which links um::um; without them the program links only
# Criterion and LIBRARIES.
function(um_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "WATCHED" "TIMEOUT"
        "SOURCES;HEADERS;KERNELS;PLAIN_C;LIBRARIES;LABELS;ENVIRONMENT")
    add_executable(test_${name} ${arg_SOURCES})
    target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} test_runner)
    if(arg_HEADERS)
        um_generate(test_${name} HEADERS ${arg_HEADERS} SOURCES ${arg_PLAIN_C} KERNELS ${arg_KERNELS})
    endif()
    if(arg_WATCHED)
        set(watched WATCHED)
    endif()
    um_add_ctest(${name} ${watched} COMMAND test_${name} LABELS ${arg_LABELS}
        ENVIRONMENT ${arg_ENVIRONMENT} TIMEOUT "${arg_TIMEOUT}")
endfunction()

add_subdirectory(support)

# A cross build has the tests of the host back end that need nothing but Criterion.
if(CMAKE_CROSSCOMPILING)
    foreach(folder behaviour births memory pack threads gpu)
        add_subdirectory(${folder})
    endforeach()
    return()
endif()

# A folder may use the targets of those above it.
add_subdirectory(behaviour)
add_subdirectory(double)
add_subdirectory(faults)
add_subdirectory(platforms)
add_subdirectory(bench)
add_subdirectory(births)
add_subdirectory(codegen)
add_subdirectory(docs)
add_subdirectory(examples)
add_subdirectory(gpu)
add_subdirectory(install)
add_subdirectory(libraries)
add_subdirectory(memory)
add_subdirectory(mpi)
add_subdirectory(pack)
add_subdirectory(property)
add_subdirectory(sequences)
add_subdirectory(show)
add_subdirectory(sources)
add_subdirectory(threads)
add_subdirectory(tools)
add_subdirectory(watch)
