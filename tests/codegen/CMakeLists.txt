um_add_test(codegen_shapes SOURCES tables_test.c kernels_test.c HEADERS shapes.h
    KERNELS shapes_kernels.c shapes_more_kernels.c shapes_globals.cu LIBRARIES um_test_support)

# Generated code is held to more warnings than the project's own.
set(strict -Wshadow -Wcast-qual -Wconversion -Wmissing-prototypes -Wstrict-prototypes -Wundef
    -Wredundant-decls -Wwrite-strings -Wcast-align -Wdouble-promotion -Wvla)
set(UM_NO_NVCC ON)
um_add_test(codegen_expressions SOURCES expressions_test.c HEADERS expressions.h)
foreach(program test_codegen_shapes test_codegen_expressions)
    get_target_property(generated ${program} UM_GENERATED_SOURCES)
    list(FILTER generated INCLUDE REGEX "\\.um\\.c$")
    set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS "${strict}")
endforeach()

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
function(add_script_test name)
    um_add_ctest(codegen_${name} ${ARGN}
        COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py"
        ENVIRONMENT "UMGEN=$<TARGET_FILE:umgen>" "CC=${CMAKE_C_COMPILER}" "NVCC=${UM_NVCC}"
            "CMAKE=${CMAKE_COMMAND}" "LIBUM=$<TARGET_FILE:um>" "SANITIZE=${UM_SANITIZE}")
endfunction()
add_script_test(errors)
add_script_test(command_line)
add_script_test(headers)
add_script_test(suggest)
add_script_test(suggest_sources)
add_script_test(suggest_sidecars LABELS once)
add_script_test(counted_by)
add_script_test(limits)
add_script_test(compilers LABELS once)
add_script_test(descriptions)
add_script_test(plain LABELS once)
add_script_test(slips LABELS once)
add_script_test(cmake LABELS once)
add_script_test(macros)
add_script_test(reading LABELS once)
add_script_test(sources LABELS once)
add_script_test(kernel_files LABELS once)
add_script_test(host_calls LABELS once)

set(scale "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/scale.py")
set(tools $<TARGET_FILE:umgen> "${PROJECT_SOURCE_DIR}/include")
add_custom_target(umgen_scale USES_TERMINAL VERBATIM COMMAND ${scale} structs ${tools})
add_custom_target(calls_scale USES_TERMINAL VERBATIM
    COMMAND ${scale} calls ${tools} "${CMAKE_C_COMPILER}" ${UM_CUDA_INCLUDE_DIRS})

if(UM_SANITIZE MATCHES "address" AND CMAKE_C_COMPILER_ID STREQUAL "Clang")
    add_subdirectory(fuzz)
endif()
