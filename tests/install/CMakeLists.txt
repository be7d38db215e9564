set(here "${CMAKE_CURRENT_SOURCE_DIR}")

# A sanitizer brings a malloc of its own, and needs every program to be built with it.
if(UM_SANITIZE)
    return()
endif()

um_add_test(own_malloc SOURCES own_malloc.c LIBRARIES um::um ${CMAKE_DL_LIBS})
um_add_ctest(exports COMMAND "${here}/exports" "${PROJECT_BINARY_DIR}" $<TARGET_FILE:um>)

add_subdirectory(plugin)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
foreach(script reload with_torch)
    um_add_ctest(plugin_${script}
        COMMAND Python3::Interpreter -B "${here}/plugin/${script}.py" $<TARGET_FILE:scale>)
endforeach()

set(scripts moved-prefix makefile meson library deb fetch-content without-tests)
if(TARGET um_mpi)
    list(APPEND scripts mpi-component)
    list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_includes)
    um_add_ctest(exports_mpi
        COMMAND "${here}/exports" "${PROJECT_BINARY_DIR}" $<TARGET_FILE:um_mpi> ${mpi_includes})
endif()
foreach(script IN LISTS scripts)
    string(REPLACE - _ name install_${script})
    um_add_ctest(${name} COMMAND "${here}/${script}" "${PROJECT_BINARY_DIR}" LABELS once
        ENVIRONMENT "CC=${CMAKE_C_COMPILER}" TIMEOUT 600)
endforeach()
