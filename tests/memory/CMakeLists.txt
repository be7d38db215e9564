# The allocator alone, on a back end that the tests direct.
get_target_property(allocator_sources um_objects SOURCES)
list(FILTER allocator_sources INCLUDE REGEX "/runtime/(base|memory)/[a-z_]+\\.c$")
add_library(allocator_alone OBJECT scripted_backend.c ${allocator_sources})
target_link_libraries(allocator_alone PUBLIC
    um_internals Threads::Threads "${UM_JEMALLOC_LIBRARY}" ${CMAKE_DL_LIBS})
target_link_options(allocator_alone INTERFACE "LINKER:--wrap=malloc,--wrap=calloc")

um_add_test(allocator SOURCES records_test.c reuse_test.c trouble_test.c LIBRARIES allocator_alone)
um_add_test(allocator_threads SOURCES threads_test.c LIBRARIES allocator_alone LABELS threads)
