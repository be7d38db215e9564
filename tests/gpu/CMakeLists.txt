# What needs no CUDA code runs on both back ends. The suite `slow` takes over ten seconds.
set(anywhere crashes.c methods.c waits.c)

add_executable(test_host_backend ${anywhere})
um_generate(test_host_backend HEADERS ../support/table.h kernels.h
    KERNELS ../support/table.c kernels.c NO_NVCC)
target_link_libraries(test_host_backend PRIVATE um_test_support m)
um_add_ctest(host_backend COMMAND test_host_backend --filter "!(slow)/*"
    ENVIRONMENT UM_BACKEND=host)
um_add_ctest(host_backend_slow COMMAND test_host_backend --filter "slow/*"
    ENVIRONMENT UM_BACKEND=host LABELS once)

add_executable(late_delete late_delete.c)
target_link_libraries(late_delete PRIVATE um::um)
um_add_ctest(late_delete COMMAND late_delete)

um_add_ctest(doctor COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-doctor" $<TARGET_FILE:um-doctor>
    LABELS once)

if(TARGET troubleshooting)
    foreach(backend host cuda)
        um_add_ctest(troubleshooting_${backend} WATCHED
            COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-troubleshooting"
                "${PROJECT_SOURCE_DIR}/docs/troubleshooting.md" $<TARGET_FILE:troubleshooting>
                ${backend}
            LABELS plain)
    endforeach()
endif()

if(UM_CUDA AND NOT UM_SANITIZE)
    um_add_test(gpu SOURCES ${anywhere} cuda_code.c faults.c streams.c ../double/agreement/main.c
        HEADERS ../support/table.h kernels.h globals.h
        KERNELS ../support/table.c kernels.c globals.cu
        LIBRARIES um_test_support m ENVIRONMENT UM_BACKEND=cuda LABELS once)
endif()

# um-doctor's managed path, and what it says of each kind of machine.
if(TARGET um_on_double)
    set(doctor "${PROJECT_SOURCE_DIR}/runtime/doctor")
    get_target_property(sources um-doctor UM_OWN_SOURCES)
    add_executable(doctor_on_double ${sources})
    um_generate_for_double(doctor_on_double
        HEADERS "${doctor}/sample.h" KERNELS "${doctor}/kernels.c")
    target_link_libraries(doctor_on_double PRIVATE um_on_double um_internals)
    um_add_ctest(doctor_on_double LABELS once COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-doctor"
        --on-double $<TARGET_FILE:doctor_on_double>)
endif()
