# umgen's sources again, this time with the counters that guide the fuzzer.
get_target_property(sources umgen_objects SOURCES)
list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/codegen/")
add_executable(fuzz_words fuzz_words.c ${sources})
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
    set_property(TARGET fuzz_words APPEND PROPERTY ${property}
        $<TARGET_PROPERTY:umgen_objects,${property}>)
endforeach()
target_compile_definitions(fuzz_words PRIVATE "UM_INCLUDE_DIR=\"${PROJECT_SOURCE_DIR}/include\"")
target_compile_options(fuzz_words PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_words PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_words PRIVATE umgen_device "${UM_LIBCLANG_LIBRARY}")

um_add_ctest(codegen_fuzz COMMAND fuzz_words -seed=1 -runs=100 -max_len=96 -len_control=0 LABELS fuzz)
