# `cpack -G DEB` makes the package um, and um-mpi beside it, so that only MPI's users install MPI.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "the um authors" CACHE STRING "The maintainer of the Debian packages")
set(CPACK_PACKAGE_DESCRIPTION "um constructs, checks and deep-copies annotated C structs.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

# dpkg-shlibdeps adds the shared libraries to these. It cannot see that umgen reads Clang's own
# headers, such as stddef.h.
set(CPACK_DEBIAN_CORE_PACKAGE_NAME um)
set(CPACK_DEBIAN_CORE_PACKAGE_DEPENDS "libc6-dev")
if(UM_LIBCLANG_INCLUDE_DIR MATCHES "^/usr/lib/llvm-([0-9]+)/")
    string(APPEND CPACK_DEBIAN_CORE_PACKAGE_DEPENDS ", libclang-common-${CMAKE_MATCH_1}-dev")
endif()
set(CPACK_DEBIAN_CORE_PACKAGE_RECOMMENDS "gcc | c-compiler, cmake | pkg-config")
if(UM_CUDA AND UM_CLANG MATCHES "^/usr/lib/llvm-([0-9]+)/") # umgen runs it on SOURCES
    string(APPEND CPACK_DEBIAN_CORE_PACKAGE_RECOMMENDS ", clang-${CMAKE_MATCH_1}")
endif()
set(CPACK_DEBIAN_MPI_PACKAGE_NAME um-mpi)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "um (= ${PROJECT_VERSION}), libopenmpi-dev | libmpich-dev")
set(CPACK_COMPONENT_MPI_DESCRIPTION "um::mpi sends whole graphs between MPI ranks.")

include(CPack)
