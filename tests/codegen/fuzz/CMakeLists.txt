# The counters that guide the fuzzer do nothing in umgen itself.
target_compile_options(umgen_objects PRIVATE -fsanitize=fuzzer-no-link)

add_executable(fuzz_words fuzz_words.c)
target_compile_definitions(fuzz_words PRIVATE "UM_INCLUDE_DIR=\"${PROJECT_SOURCE_DIR}/include\"")
target_compile_options(fuzz_words PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_words PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_words PRIVATE umgen_objects)

um_add_ctest(codegen_fuzz COMMAND fuzz_words -seed=1 -runs=100 -max_len=96 -len_control=0 LABELS fuzz)
