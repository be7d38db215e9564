# What code needs in order to include the runtime's own headers.
add_library(um_internals INTERFACE)
target_include_directories(um_internals INTERFACE
    "${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(um_internals INTERFACE
    _GNU_SOURCE UM_CUDA=$<BOOL:${UM_CUDA}> UM_MANAGED=$<BOOL:${UM_MANAGED}>)

function(um_add_objects name)
    add_library(${name} OBJECT)
    target_link_libraries(${name} PUBLIC um_internals Threads::Threads)
    target_compile_options(${name} PRIVATE -fno-plt -fno-semantic-interposition)
    set_target_properties(${name} PROPERTIES
        POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
endfunction()

um_add_objects(um_objects)
target_link_libraries(um_objects PUBLIC ${CMAKE_DL_LIBS})

add_library(um SHARED)
add_library(um::um ALIAS um)
target_link_libraries(um PRIVATE um_objects)
target_include_directories(um PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
# Worker threads and exit handlers outlive any dlclose; static libraries export nothing through um.
target_link_options(um PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
target_compile_features(um INTERFACE c_std_11)
set_target_properties(um PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0
    UM_CUDA "${UM_CUDA}" EXPORT_PROPERTIES UM_CUDA)

if(UM_CUDA)
    # Only the headers here, so that tests can link these objects to a double of the CUDA runtime.
    um_add_objects(um_cuda_objects)
    target_include_directories(um_cuda_objects SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
    # Static, so that the library also loads where there is no toolkit.
    target_link_libraries(um PRIVATE um_cuda_objects CUDA::cudart_static)
    # Its thread-local storage is aligned to a page. After um's, it would take one more of each stack.
    target_link_options(um PRIVATE LINKER:--sort-section=alignment)
endif()

add_subdirectory(base)
add_subdirectory(backend)
add_subdirectory(memory)
add_subdirectory(type)
add_subdirectory(walk)
add_subdirectory(image)
add_subdirectory(nursery)
add_subdirectory(objects)
add_subdirectory(check)
add_subdirectory(clone)
add_subdirectory(mirror)
add_subdirectory(explain)
add_subdirectory(hints)
add_subdirectory(launch)
add_subdirectory(leaks)
add_subdirectory(show)
add_subdirectory(pack)
add_subdirectory(mpi)
add_subdirectory(doctor)
add_subdirectory(watch)
if(TARGET umgen)
    add_subdirectory(package)
endif()

# um_new and um_delete reach their thread-locals through descriptors, which cost next to nothing in
# a linked program. After a dlopen, glibc before 2.40 lets such an access destroy the vector
# registers, so these files use none.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mtls-dialect=gnu2 UM_HAS_TLS_DESCRIPTORS)
if(UM_HAS_TLS_DESCRIPTORS)
    set_property(SOURCE backend/cuda/context.c base/stack.c memory/blocks.c objects/new.c
        walk/request.c
        APPEND PROPERTY COMPILE_OPTIONS -mtls-dialect=gnu2 -mgeneral-regs-only -fno-lto)
endif()

# Only executables get jemalloc, since a library that has it cannot be loaded with dlopen.
if(TARGET um_jemalloc)
    foreach(item -Wl,--push-state,--no-as-needed $<TARGET_NAME:um_jemalloc> -Wl,--pop-state)
        target_link_libraries(um INTERFACE
            "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${item}>")
    endforeach()
endif()
