# libclang has no CMake package of its own that works without all of LLVM's. The newest is taken.
file(GLOB llvm_roots /usr/lib/llvm-* /usr/lib64/llvm* /usr/lib/llvm/*)
list(SORT llvm_roots COMPARE NATURAL ORDER DESCENDING)
find_path(UM_LIBCLANG_INCLUDE_DIR clang-c/Index.h PATHS ${llvm_roots} PATH_SUFFIXES include)
cmake_path(GET UM_LIBCLANG_INCLUDE_DIR PARENT_PATH llvm_root)
find_library(UM_LIBCLANG_LIBRARY clang HINTS "${llvm_root}" PATH_SUFFIXES lib lib64)
find_path(UM_XXHASH_INCLUDE_DIR xxhash.h)
if(NOT UM_LIBCLANG_INCLUDE_DIR OR NOT UM_LIBCLANG_LIBRARY OR NOT UM_XXHASH_INCLUDE_DIR)
    message(FATAL_ERROR "umgen needs libclang 14 or later and xxHash, with their headers "
        "(libclang-dev and libxxhash-dev on Debian and Ubuntu). CMAKE_PREFIX_PATH names further "
        "places to look.")
endif()

file(GLOB builtin_headers "${llvm_root}/lib*/clang/*/include")
list(SORT builtin_headers COMPARE NATURAL)
list(POP_BACK builtin_headers newest)
cmake_path(GET newest PARENT_PATH clang_resources)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY "${CMAKE_INSTALL_FULL_BINDIR}"
    OUTPUT_VARIABLE bin_to_include)

add_library(umgen_headers INTERFACE)
target_include_directories(umgen_headers INTERFACE
    "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_include_directories(umgen_headers SYSTEM INTERFACE
    "${UM_LIBCLANG_INCLUDE_DIR}" "${UM_XXHASH_INCLUDE_DIR}")
target_compile_definitions(umgen_headers INTERFACE _GNU_SOURCE)
add_subdirectory(device)

# All but main, so that the tests and the fuzzer can run it in their own process.
add_library(umgen_objects OBJECT
    base/arena.c base/files.c base/process.c base/report.c base/strings.c base/table.c
    read/bit_fields.c read/brackets.c read/compiler.c read/counted.c read/cursor.c read/gcc_traps.c
    read/index.c read/literals.c read/nvcc_addresses.c read/nvcc_branches.c read/nvcc_dialect.c
    read/nvcc_enums.c read/nvcc_host_calls.c read/nvcc_macros.c read/nvcc_meanings.c
    read/nvcc_operands.c read/nvcc_places.c read/nvcc_text.c read/nvcc_traps.c read/nvcc_unread.c
    read/operators.c read/order.c read/parser.c read/reach.c read/source.c read/symbols.c
    read/units.c read/words.c
    model/build.c model/components.c model/connect.c model/guess.c model/hidden.c model/kernels.c
    model/macros.c model/names.c model/offsets.c model/places.c model/probe.c model/records.c
    model/rewrite.c model/rules.c model/settle.c model/syntax.c model/unread.c model/values.c
    write/c_file.c write/common.c write/cuda_file.c write/defaults.c write/descriptors.c
    write/expressions.c write/header.c write/makers.c write/source_files.c
    suggest/allocators.c suggest/code.c suggest/draft.c suggest/evidence.c suggest/express.c
    suggest/terms.c suggest/trace.c suggest/unions.c suggest/verdict.c
    generate.c options.c)
target_compile_definitions(umgen_objects PRIVATE XXH_INLINE_ALL
    "UMGEN_CLANG_RESOURCES=\"${clang_resources}\"" "UMGEN_BIN_TO_INCLUDE=\"${bin_to_include}\"")
if(UM_SANITIZE MATCHES "address")
    target_compile_definitions(umgen_objects PRIVATE UMGEN_SANITIZED)
endif()
target_link_libraries(umgen_objects PUBLIC umgen_headers umgen_device "${UM_LIBCLANG_LIBRARY}")

add_executable(umgen main.c)
add_executable(um::umgen ALIAS umgen)
target_link_libraries(umgen PRIVATE umgen_objects)
set_target_properties(umgen PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

include(um_generate.cmake)
