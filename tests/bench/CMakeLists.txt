# um-bench, and the programs that it runs. docs/performance.md says how to use them.

if(UM_MANAGED)
    set(space managed)
else()
    set(space pinned)
endif()
set(build "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}, $<CONFIG>, ${space} objects")

# What any benchmark program needs: the harness, the jagged array, and a device to copy it to.
add_library(bench_harness STATIC device/device.c graphs/flat.c graphs/jagged.c
    harness/cores.c harness/harness.c harness/process.c harness/report.c harness/series.c)
target_include_directories(bench_harness PUBLIC .)
target_compile_definitions(bench_harness
    PUBLIC BENCH_CUDA=$<BOOL:${UM_CUDA}> PRIVATE "BENCH_BUILD=\"${build}\"")
# Launches are timed under the check that a release build gets.
target_compile_options(bench_harness PUBLIC -DNDEBUG)
target_link_libraries(bench_harness PUBLIC um::um Threads::Threads)
# The sanitizers do not know how OpenMP orders its threads.
find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND AND NOT UM_SANITIZE)
    target_link_libraries(bench_harness PRIVATE OpenMP::OpenMP_C)
endif()

add_executable(um-bench main.c graphs/objects.c graphs/rig.c graphs/tree.c graphs/words.c
    cases/array.c cases/programs.c
    cases/changes.c cases/jagged.c cases/lengths.c cases/memory.c cases/objects.c cases/rows.c
    cases/scaling.c cases/tree.c)
target_link_libraries(um-bench PRIVATE bench_harness)
set(kernels graphs/kernels.c)
if(UM_CUDA)
    target_sources(bench_harness PRIVATE device/gpu.c)
    target_link_libraries(bench_harness PUBLIC CUDA::cudart_static)
    target_sources(um-bench PRIVATE cases/gpu.c)
    list(APPEND kernels device/direct.cu)
    set(UM_NO_NVCC OFF) # The baselines call into that file.
endif()
um_generate(um-bench HEADERS graphs/graphs.h KERNELS ${kernels})
if(UM_CUDA)
    target_sources(um-bench PRIVATE cases/births.c cases/sources.c)
    target_link_libraries(um-bench PRIVATE m)
    um_generate(um-bench HEADERS plain/plain.h SOURCES plain/in_c.c KERNELS plain/in_cuda.cu)
endif()

if(UM_CUDA AND CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT UM_SANITIZE)
    include(CheckCSourceCompiles)
    # CUDA 13 no longer assembles for GCC's default, sm_35.
    set(offload -fopenacc -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80)
    list(JOIN offload " " CMAKE_REQUIRED_FLAGS)
    check_c_source_compiles("int main(void) {\n#pragma acc parallel\n{} }" UM_HAS_OPENACC)
    if(UM_HAS_OPENACC)
        add_executable(um-bench-openacc openacc.c)
        target_compile_options(um-bench-openacc PRIVATE ${offload})
        target_link_options(um-bench-openacc PRIVATE ${offload} -no-pie)
        target_link_libraries(um-bench-openacc PRIVATE bench_harness)
        add_dependencies(um-bench um-bench-openacc)
    endif()
endif()

add_executable(um-bench-churn churn.c)
target_link_libraries(um-bench-churn PRIVATE Threads::Threads)
target_sources(um-bench PRIVATE cases/watch.c)
if(TARGET um-watch)
    add_dependencies(um-bench um-bench-churn um-watch)
endif()

um_add_ctest(bench_smoke COMMAND um-bench --tiny)

find_package(Python3 3.9 COMPONENTS Interpreter)
if(Python3_FOUND)
    um_add_ctest(bench_publish LABELS once COMMAND "${Python3_EXECUTABLE}" -B
        "${CMAKE_CURRENT_SOURCE_DIR}/test_publish.py" ENVIRONMENT UM_BENCH=$<TARGET_FILE:um-bench>)
endif()
