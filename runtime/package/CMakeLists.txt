# What `cmake --install` and `cpack` deliver. Nothing installed names its prefix, so it can be moved.
include(CMakePackageConfigHelpers)

set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/um")
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core)
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")

set_target_properties(um-doctor PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

install(TARGETS um umgen EXPORT um-targets)
install(TARGETS um-doctor)
if(TARGET um-watch)
    set_target_properties(um-watch PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}/um")
    install(TARGETS um-watch)
    install(TARGETS um_watch DESTINATION "${CMAKE_INSTALL_LIBDIR}/um")
    install(FILES ../watch/um-watch.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/um" TYPE INCLUDE PATTERN mpi.h EXCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/codegen/umgen.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
set(nvcc_scripts ../../codegen/um_nvcc.sh ../../codegen/um_host_calls.awk)
install(FILES um.mk ${nvcc_scripts} DESTINATION "${CMAKE_INSTALL_DATADIR}/um")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/um"
    RENAME copyright)

# Every later release of the same major version serves a program written for this one.
write_basic_package_version_file(um-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT um-targets NAMESPACE um:: DESTINATION "${config_dir}")
install(FILES um-config.cmake "${CMAKE_CURRENT_BINARY_DIR}/um-config-version.cmake"
    "${PROJECT_SOURCE_DIR}/codegen/um_generate.cmake" ${nvcc_scripts} DESTINATION "${config_dir}")

# Installs <name>.pc, with paths that start from the file's own folder.
function(um_install_pc name component)
    foreach(kind BINDIR LIBDIR INCLUDEDIR DATADIR)
        file(RELATIVE_PATH pc_${kind} "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
            "${CMAKE_INSTALL_FULL_${kind}}")
        string(REGEX REPLACE "/$" "" pc_${kind} "${pc_${kind}}")
    endforeach()
    configure_file(${name}.pc.in ${name}.pc @ONLY)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT ${component})
endfunction()

# pkg-config cannot tell executables from libraries. So its -lum_jemalloc is a linker script, which
# adds the library only for the reference that <um/detail/tables.h> makes in an executable.
if(TARGET um_jemalloc)
    install(TARGETS um_jemalloc EXPORT um-targets LIBRARY NAMELINK_SKIP)
    file(GENERATE OUTPUT script/libum_jemalloc.so CONTENT "INPUT(AS_NEEDED(libum_jemalloc.so.0))\n")
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/script/libum_jemalloc.so" TYPE LIB)
    set(pc_jemalloc "-lum_jemalloc ")
endif()
um_install_pc(um core)

if(TARGET um_mpi)
    # MPI is found at run time where it was at build time.
    set_target_properties(um_mpi PROPERTIES
        EXPORT_NAME mpi INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
    target_link_options(um_mpi PRIVATE LINKER:--exclude-libs,ALL)
    install(TARGETS um_mpi EXPORT um-mpi-targets COMPONENT mpi)
    install(EXPORT um-mpi-targets NAMESPACE um:: DESTINATION "${config_dir}" COMPONENT mpi)
    install(FILES "${PROJECT_SOURCE_DIR}/include/um/mpi.h"
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/um" COMPONENT mpi)
    um_install_pc(um-mpi mpi)
endif()

if(PROJECT_IS_TOP_LEVEL)
    include(deb.cmake)
endif()
