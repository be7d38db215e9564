# Compiling SOURCES for a GPU takes Clang and LLVM, of libclang's version. All else does without.
find_path(UM_LLVM_INCLUDE_DIR llvm-c/Core.h PATHS "${llvm_root}/include" NO_DEFAULT_PATH)
find_library(UM_LLVM_LIBRARY LLVM PATHS "${llvm_root}" PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
find_program(UM_CLANG clang PATHS "${llvm_root}/bin" NO_DEFAULT_PATH)
find_program(UM_LLVM_LINK llvm-link PATHS "${llvm_root}/bin" NO_DEFAULT_PATH)
if(NOT UM_CUDA OR NOT UM_LLVM_INCLUDE_DIR OR NOT UM_LLVM_LIBRARY OR NOT UM_CLANG OR NOT UM_LLVM_LINK)
    if(UM_CUDA)
        message(WARNING "um: Clang and LLVM were not found in ${llvm_root}, so SOURCES cannot be "
            "built for a GPU (clang and llvm-dev on Debian and Ubuntu, in libclang's version)")
    endif()
    add_library(umgen_device STATIC absent.c)
    target_link_libraries(umgen_device PRIVATE umgen_headers)
    return()
endif()

# The GPU's C library, as bitcode that umgen carries.
set(library "${CMAKE_CURRENT_BINARY_DIR}/library.inc")
set(parts "")
# This target is never built. It tells editors and linters how to read those files.
add_library(umgen_device_library OBJECT EXCLUDE_FROM_ALL)
target_link_libraries(umgen_device_library PRIVATE umgen_headers)
target_compile_options(umgen_device_library PRIVATE -fno-builtin -Wno-pedantic)
foreach(name atomics characters complex integers mathematics objects print strings threads)
    target_sources(umgen_device_library PRIVATE library/${name}.c)
    list(APPEND parts ${name}.bc)
    add_custom_command(OUTPUT ${name}.bc
        COMMAND "${UM_CLANG}" -std=gnu11 -D_GNU_SOURCE -D__NO_INLINE__ -U_FORTIFY_SOURCE
            "-I${PROJECT_SOURCE_DIR}/include" -Wall -Wextra $<$<BOOL:${UM_WERROR}>:-Werror>
            -O2 -Xclang -disable-llvm-passes -fno-builtin -fno-math-errno -ffp-contract=off
            -fno-strict-aliasing -fno-stack-protector -emit-llvm -MD -MF ${name}.d
            -c "${CMAKE_CURRENT_SOURCE_DIR}/library/${name}.c" -o ${name}.bc
        DEPENDS library/${name}.c DEPFILE ${name}.d COMMAND_EXPAND_LISTS VERBATIM)
endforeach()
add_custom_command(OUTPUT "${library}"
    COMMAND "${UM_LLVM_LINK}" ${parts} -o library.bc
    COMMAND sh -c "od -An -v -tu1 library.bc | sed 's/[0-9][0-9]*/&,/g' >library.inc"
    DEPENDS ${parts} VERBATIM)

add_library(umgen_device STATIC addresses.c calls.c check.c compile.c emit.c
    identity.c ir.c layout.c operations.c origins.c spans.c stores.c terms.c traps.c "${library}")
target_include_directories(umgen_device SYSTEM PRIVATE "${UM_LLVM_INCLUDE_DIR}")
target_include_directories(umgen_device PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(umgen_device PRIVATE "UMGEN_CLANG=\"${UM_CLANG}\"")
target_link_libraries(umgen_device PRIVATE umgen_headers "${UM_LLVM_LIBRARY}")
