# SOURCES. Building these has ptxas assemble every kernel, also where no GPU runs them.
if(CMAKE_CROSSCOMPILING)
    return()
endif()
set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
find_package(OpenMP QUIET COMPONENTS C)

um_add_test(sources SOURCES launches_test.c LIBRARIES um_test_support atomic m)
um_generate(test_sources HEADERS launches.h SOURCES launches.c)
um_generate(test_sources HEADERS mixed.h SOURCES beside_nvcc.c KERNELS through_nvcc.c)
if(OpenMP_C_FOUND)
    target_link_libraries(test_sources PRIVATE OpenMP::OpenMP_C)
endif()

if(TARGET um_on_double)
    um_add_test(sources_on_double SOURCES double_test.c LIBRARIES um_test_support um_on_double)
    um_generate_for_double(test_sources_on_double HEADERS launches.h SOURCES launches.c)
    target_link_libraries(test_sources_on_double PRIVATE atomic)
endif()

if(UM_CUDA AND UM_NVCC AND NOT UM_NO_NVCC)
    target_sources(test_sources PRIVATE streams_test.c)
    target_compile_definitions(test_sources PRIVATE BUILT_FOR_GPU)

    add_executable(stray stray.c)
    um_generate(stray HEADERS stray.h SOURCES stray.c)
    um_add_ctest(sources_under_compute_sanitizer LABELS once
        COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-sanitizer" $<TARGET_FILE:stray>)

    um_add_test(idioms SOURCES idioms/test.c LIBRARIES um_test_support atomic m LABELS once)
    set(idioms idioms/language.c idioms/library.c idioms/programs.c)
    find_file(UM_PERLIN_HEADER stb/stb_perlin.h)
    find_file(UM_JSMN_HEADER jsmn.h)
    if(UM_PERLIN_HEADER AND UM_JSMN_HEADER)
        list(APPEND idioms idioms/others_code.c)
        target_compile_definitions(test_idioms PRIVATE HAS_OTHERS_CODE)
    endif()
    um_generate(test_idioms HEADERS idioms/idioms.h SOURCES ${idioms})
endif()
