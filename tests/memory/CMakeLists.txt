# The allocator alone, on a back end that the tests direct.
get_target_property(allocator_sources um_objects SOURCES)
list(FILTER allocator_sources INCLUDE REGEX "/runtime/(base|memory)/[a-z_]+\\.c$")
add_library(allocator_alone OBJECT scripted_backend.c ${allocator_sources})
target_link_libraries(allocator_alone PUBLIC
    um_internals Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(allocator_alone INTERFACE "LINKER:--wrap=malloc,--wrap=calloc")

um_add_test(allocator SOURCES arena_test.c cpus_test.c records_test.c reuse_test.c
    trouble_test.c LIBRARIES allocator_alone)
if(TARGET um_jemalloc)
    # MALLOC_CONF chooses the kind of arena: a jemalloc that would fill memory is not used.
    target_link_libraries(test_allocator PRIVATE -Wl,--no-as-needed um_jemalloc)
    um_add_ctest(allocator_without_jemalloc COMMAND test_allocator LABELS plain
        ENVIRONMENT MALLOC_CONF=junk:true)
endif()
add_executable(test_allocator_threads threads_test.c)
target_link_libraries(test_allocator_threads PRIVATE allocator_alone)
um_add_ctest(allocator_threads COMMAND test_allocator_threads LABELS threads)

# Leak reports and warm objects, through the public interface.
set(UM_NO_NVCC ON)
add_library(leaky_plugin SHARED plugin.c)
um_generate(leaky_plugin HEADERS plugin.h KERNELS plugin_kernel.c)
add_library(bare_plugin MODULE bare_plugin.c)
target_link_libraries(bare_plugin PRIVATE um::um)

um_add_test(memory SOURCES leaks_test.c objects_test.c
    HEADERS ../support/table.h graphs.h KERNELS ../support/table.c
    LIBRARIES um_test_support ${CMAKE_DL_LIBS} ENVIRONMENT UM_BACKEND=host)
target_compile_definitions(test_memory PRIVATE PLUGIN="$<TARGET_FILE:leaky_plugin>"
    BARE_PLUGIN="$<TARGET_FILE:bare_plugin>")
add_dependencies(test_memory leaky_plugin bare_plugin)

add_executable(leak_at_exit leak_at_exit.c)
um_generate(leak_at_exit HEADERS ../support/table.h KERNELS ../support/table.c)
um_add_ctest(leaks_at_exit COMMAND leak_at_exit ENVIRONMENT UM_LEAKS=1)
set_tests_properties(leaks_at_exit PROPERTIES PASS_REGULAR_EXPRESSION
    "^um: 2 live blocks, 48 bytes\n  1 block of Table from leak_at_exit.c:[^\n]*\n    1 block of Row ")

add_executable(exit_under_kernel exit_under_kernel.c)
target_link_libraries(exit_under_kernel PRIVATE leaky_plugin um::um)
um_add_ctest(exit_under_kernel COMMAND exit_under_kernel ENVIRONMENT UM_BACKEND=host TIMEOUT 20)

if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    add_executable(bound_by_openmp bound.c)
    um_generate(bound_by_openmp HEADERS bound.h)
    target_link_libraries(bound_by_openmp PRIVATE gomp)
    um_add_ctest(bound_by_openmp COMMAND bound_by_openmp
        ENVIRONMENT UM_BACKEND=host OMP_PROC_BIND=true OMP_PLACES=threads)
endif()

if(TARGET prefetch)
    um_add_ctest(prefetch_example WATCHED COMMAND prefetch)
endif()
