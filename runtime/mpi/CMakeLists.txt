if(NOT UM_MPI)
    return()
endif()

add_library(um_mpi SHARED bcast.c channel.c recv.c send.c)
add_library(um::mpi ALIAS um_mpi)
target_link_libraries(um_mpi PUBLIC um MPI::MPI_C)
target_include_directories(um_mpi PRIVATE ..)
set_target_properties(um_mpi PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 C_VISIBILITY_PRESET hidden)
