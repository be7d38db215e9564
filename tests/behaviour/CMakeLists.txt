# The tests are objects of their own, so that tests/platforms can link them to the CUDA double too.
set(fixtures visit basic lengths links mirrors sidecar objects kernels)
list(TRANSFORM fixtures PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/fixtures/")
list(TRANSFORM fixtures APPEND .h OUTPUT_VARIABLE headers)
list(TRANSFORM fixtures APPEND .c OUTPUT_VARIABLE kernels)

add_library(behaviour_settings INTERFACE)
target_include_directories(behaviour_settings INTERFACE . fixtures)
target_compile_definitions(behaviour_settings INTERFACE WIDE_INDEX=1)

add_library(behaviour_fixtures STATIC)
target_link_libraries(behaviour_fixtures PRIVATE behaviour_settings)
um_generate(behaviour_fixtures
    HEADERS ${headers} fixtures/faulty.h fixtures/odd_objects.h
    KERNELS ${kernels} fixtures/own_kernel.cu)
get_target_property(generated behaviour_fixtures UM_GENERATED_DIR)
target_include_directories(behaviour_settings INTERFACE "${generated}")

add_library(behaviour_objects OBJECT
    harness/graphs.c harness/heap.c harness/journey.c harness/shown.c
    alloc.c bad_graphs.c check.c clone.c context.c delete.c errors.c functions.c hard_graphs.c
    hints.c hooks.c huge.c large.c launch.c launch_checks.c leaks.c new.c odd_objects.c part.c
    part_calls.c placement.c pull.c pull_exactly.c pull_refusals.c push.c release_build.c resize.c
    seeing.c traffic.c
    roots.c settings.c shapes_in_sidecars.c shapes_of_lengths.c shapes_of_links.c waiting.c wide.c)
target_link_libraries(behaviour_objects PUBLIC behaviour_settings um_test_support)
target_compile_definitions(behaviour_objects PRIVATE UM_MANAGED=$<BOOL:${UM_MANAGED}>)
# Optimising the tests would take longer than it saves.
target_compile_options(behaviour_objects PRIVATE -O0)
add_dependencies(behaviour_objects behaviour_fixtures)

add_executable(test_behaviour)
target_link_libraries(test_behaviour PRIVATE
    behaviour_objects um_test_support behaviour_fixtures um::um)

um_add_ctest(behaviour COMMAND test_behaviour --timeout 120 --filter "!(huge)/*")
um_add_ctest(behaviour_huge COMMAND test_behaviour --jobs 1 --filter "huge/*" LABELS once
    TIMEOUT 900)
set_tests_properties(behaviour_huge PROPERTIES COST 100) # The longest starts first.

um_add_test(behaviour_readers SOURCES arenas.c boundaries.c readers.c nests.c shifts.c
    HEADERS fixtures/readers.h fixtures/nests.h fixtures/shifts.h
    KERNELS fixtures/readers.c fixtures/nests.c fixtures/shifts.c LIBRARIES um_test_support)

# With these as the program's malloc, blocks of one size touch. A sanitizer has its own malloc,
# and an emulator would show nothing new.
if(UM_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
endif()
foreach(allocator jemalloc tcmalloc_minimal)
    find_library(UM_${allocator}_AS_MALLOC ${allocator})
    if(NOT UM_${allocator}_AS_MALLOC)
        message(STATUS "Tests with ${allocator} as malloc are left out: it was not found")
        continue()
    endif()
    set(preload LD_PRELOAD=${UM_${allocator}_AS_MALLOC})
    um_add_ctest(behaviour_${allocator} ENVIRONMENT ${preload} UM_TEST_BLOCKS_TOUCH=1
        COMMAND test_behaviour --timeout 120 --filter "@(part|part_calls|placement|pull|push)/*")
endforeach()
