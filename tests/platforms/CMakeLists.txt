if(NOT TARGET cuda_double)
    return()
endif()

um_add_test(platforms
    SOURCES rig.c blame.c capture.c deletes.c drivers.c foreign.c hints.c no_concurrent.c
        out_of_memory.c process.c reset.c two_gpus.c
    LIBRARIES child_objects um_test_support um_with_faults)
um_generate_for_double(test_platforms HEADERS table.h KERNELS table.c)
# Optimising the tests would take longer than it saves.
target_compile_options(test_platforms PRIVATE -O0)
