# Each example checks its own result.
if(NOT TARGET particles)
    return()
endif()

# ctest ignores the exit status where it matches the output, hence two tests. The tally is the same
# for every compiler and back end.
um_add_ctest(particles WATCHED COMMAND particles 16 40)
um_add_ctest(particles_tally COMMAND particles 16 40)
set_tests_properties(particles_tally PROPERTIES PASS_REGULAR_EXPRESSION
    "result: +24092 alive, 5387 absorbed, 0 misplaced, digest 6bbcee459053ddff")
um_add_ctest(octree WATCHED COMMAND octree 2000)

if(TARGET cuda-libraries)
    um_add_ctest(cuda_libraries COMMAND cuda-libraries LABELS once)
else()
    um_add_ctest(cuda_libraries LABELS once
        COMMAND sh -c "echo 'skipped: it needs nvcc, cuBLAS and cuSPARSE' && exit 77")
endif()

if(NOT TARGET um_on_double)
    return()
endif()

set(model "${PROJECT_SOURCE_DIR}/docs/examples/particles")
add_executable(particles_on_double "${model}/main.c" "${model}/tally.c" "${model}/world.c")
target_link_libraries(particles_on_double PRIVATE um_on_double)
um_generate_for_double(particles_on_double HEADERS "${model}/world.h" SOURCES "${model}/transport.c")
# Here no launch waits, and the host crashes if it visits managed memory between steps.
um_add_ctest(particles_no_concurrent COMMAND particles_on_double 16 40 LABELS once
    ENVIRONMENT UM_BACKEND=cuda CUDA_DOUBLE=no_concurrent UM_CHECK=args)

set(octree "${PROJECT_SOURCE_DIR}/docs/examples/octree")
add_executable(octree_on_double "${octree}/main.c" "${octree}/check.c")
target_link_libraries(octree_on_double PRIVATE um_on_double m)
um_generate_for_double(octree_on_double HEADERS "${octree}/octree.h" SOURCES "${octree}/gravity.c")
um_add_ctest(octree_discrete COMMAND octree_on_double 2000 LABELS once
    ENVIRONMENT UM_BACKEND=cuda CUDA_DOUBLE=discrete)

if(NOT TARGET particles-mpi)
    return()
endif()

# libum_mpi would bring libum, so its sources are compiled in.
set(ranks "${PROJECT_SOURCE_DIR}/docs/examples/particles-mpi")
get_target_property(sources um_mpi SOURCES)
list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/runtime/mpi/")
add_executable(particles_mpi_on_double ${sources} "${model}/tally.c" "${model}/world.c"
    "${ranks}/main.c" "${ranks}/checkpoint.c" "${ranks}/exchange.c" "${ranks}/gpu.c")
target_link_libraries(particles_mpi_on_double PRIVATE um_on_double MPI::MPI_C)
um_generate_for_double(particles_mpi_on_double HEADERS "${model}/world.h" "${ranks}/ranks.h"
    SOURCES "${model}/transport.c" "${ranks}/border.c")
target_include_directories(particles_mpi_on_double PRIVATE "${model}" "${PROJECT_SOURCE_DIR}/runtime")
target_include_directories(particles_mpi_on_double_types PRIVATE "${model}")
um_add_ctest(mpi_particles_no_concurrent LABELS once
    COMMAND "${PROJECT_SOURCE_DIR}/tests/mpi/on-ranks" 3 $<TARGET_FILE:particles_mpi_on_double>
        --size 14 --steps 30
    ENVIRONMENT "UM_MPIEXEC=${MPIEXEC_EXECUTABLE}" OMPI_MCA_mpi_yield_when_idle=1
        UM_BACKEND=cuda CUDA_DOUBLE=no_concurrent UM_CHECK=args)
