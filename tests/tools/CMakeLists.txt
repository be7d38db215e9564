set(check "${CMAKE_CURRENT_SOURCE_DIR}/check")

# On a GPU: check compute-sanitizer misuse.
add_executable(misuse misuse.c)
um_generate(misuse HEADERS misuse.h KERNELS poke.c)

if(UM_SANITIZE MATCHES "address")
    um_add_ctest(tools_asan COMMAND "${check}" asan $<TARGET_FILE:misuse>)
elseif(NOT UM_SANITIZE)
    um_add_ctest(tools_valgrind COMMAND "${check}" valgrind $<TARGET_FILE:misuse> LABELS plain once)

    # Only the program is built with ASan, as a user's would be.
    add_executable(misuse_asan misuse.c)
    um_generate(misuse_asan HEADERS misuse.h KERNELS poke.c NO_NVCC)
    target_compile_options(misuse_asan PRIVATE -fsanitize=address)
    target_link_options(misuse_asan PRIVATE -fsanitize=address)
    um_add_ctest(tools_asan COMMAND "${check}" asan $<TARGET_FILE:misuse_asan> LABELS plain)
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
um_add_ctest(no_cycles COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/cycles.py"
    "${PROJECT_SOURCE_DIR}/runtime" "${PROJECT_BINARY_DIR}/runtime"
    "${PROJECT_SOURCE_DIR}/docs/architecture.md" LABELS once)
