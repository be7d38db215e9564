set(UM_NO_NVCC ON)
include_directories(SYSTEM "${UM_XXHASH_INCLUDE_DIR}")
set(stored "UM_TEST_IMAGE=${CMAKE_CURRENT_SOURCE_DIR}/version1.um")

um_add_test(pack
    SOURCES archive.c images.c trips.c bad_graphs_test.c bad_images_test.c trips_test.c
        version1_test.c
    HEADERS version1.h shapes.h KERNELS rules.c LIBRARIES um_test_support
    ENVIRONMENT "${stored}")
um_add_ctest(pack_slow COMMAND test_pack --filter "@(bad_images|version1)/*" LABELS once
    ENVIRONMENT "${stored}" UM_TEST=slow)
um_add_ctest(pack_threads COMMAND test_pack --filter "@(trips/[kz]*|version1/is*|bad_images/p*)"
    ENVIRONMENT "${stored}" UM_TEST=threads)

if(NOT UM_SANITIZE MATCHES address OR NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
    return()
endif()

# The code that reads an image is compiled again, so that the fuzzer sees which branches it takes.
set(watched "/(pack/(inspect|type_tags|table_read|tagger|tags|unpack)|walk/(link|scan|scope))[.]c")
get_target_property(sources um_objects SOURCES)
list(FILTER sources INCLUDE REGEX "${watched}")
get_target_property(generated test_pack UM_GENERATED_SOURCES)
get_target_property(generated_dir test_pack UM_GENERATED_DIR)
add_executable(fuzz_unpack fuzz.c archive.c images.c ${generated} ${sources}
    "$<FILTER:$<TARGET_OBJECTS:um_objects>,EXCLUDE,${watched}>")
add_dependencies(fuzz_unpack test_pack)
target_include_directories(fuzz_unpack PRIVATE . "${generated_dir}")
target_compile_options(fuzz_unpack PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_unpack PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_unpack PRIVATE $<TARGET_PROPERTY:um_objects,INTERFACE_LINK_LIBRARIES>)
if(UM_CUDA)
    target_link_libraries(fuzz_unpack PRIVATE um_cuda_objects CUDA::cudart_static)
endif()
um_add_ctest(fuzz_unpack LABELS fuzz
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fuzz" $<TARGET_FILE:fuzz_unpack> -runs=40000)
