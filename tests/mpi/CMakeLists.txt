if(NOT UM_MPI)
    return()
endif()

set(UM_NO_NVCC ON)
set(on_ranks "${CMAKE_CURRENT_SOURCE_DIR}/on-ranks")
# Ranks outnumber cores, so one that waits must let the others run.
set(environment "UM_MPIEXEC=${MPIEXEC_EXECUTABLE}" OMPI_MCA_mpi_yield_when_idle=1 UM_BACKEND=host)

add_executable(test_mpi main.c broadcasts.c messages.c sizes.c)
target_include_directories(test_mpi PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(test_mpi PRIVATE um::mpi)
um_generate(test_mpi HEADERS parcels.h)
um_add_ctest(mpi COMMAND "${on_ranks}" 3 $<TARGET_FILE:test_mpi> ENVIRONMENT ${environment})
um_add_ctest(mpi_large COMMAND "${on_ranks}" 2 $<TARGET_FILE:test_mpi> large
    LABELS once plain ENVIRONMENT ${environment})
if(TARGET um-watch)
    um_add_ctest(mpi_watched COMMAND "${on_ranks}" 2 $<TARGET_FILE:um-watch> $<TARGET_FILE:test_mpi>
        watched ENVIRONMENT ${environment})
endif()

if(NOT UM_SANITIZE)
    get_target_property(generated test_mpi UM_GENERATED_DIR)
    um_add_ctest(mpi_mpich COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/with-mpich" "${PROJECT_BINARY_DIR}"
        "${generated}" LABELS once ENVIRONMENT ${environment})
endif()
# The script builds this for itself; here it is only compiled, for the linters.
add_library(other_mpi OBJECT other_mpi.c)
target_link_libraries(other_mpi PRIVATE um::mpi)

if(TARGET particles-mpi)
    um_add_ctest(mpi_particles WATCHED COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/particles"
        $<TARGET_FILE:particles> $<TARGET_FILE:particles-mpi> ENVIRONMENT ${environment})
endif()

add_executable(um-bench-mpi bench.c)
target_link_libraries(um-bench-mpi PRIVATE bench_harness um::mpi)
um_generate(um-bench-mpi HEADERS ../bench/graphs/graphs.h KERNELS ../bench/graphs/kernels.c)
um_add_ctest(mpi_bench_smoke COMMAND "${on_ranks}" 2 $<TARGET_FILE:um-bench-mpi> --tiny
    ENVIRONMENT ${environment})
