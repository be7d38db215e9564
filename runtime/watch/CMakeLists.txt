# A sanitizer brings a malloc of its own.
if(UM_SANITIZE)
    return()
endif()

add_library(um_watch SHARED allocator.c blocks.c calls.c operators.c quarantine.c records.c)
target_link_libraries(um_watch PRIVATE um_internals Threads::Threads ${CMAKE_DL_LIBS})
# It is optimised in every kind of build: it lies under each malloc, and needs a tail call.
# AddressSanitizer finds callers by frame pointers.
target_compile_options(um_watch PRIVATE
    -O2 -foptimize-sibling-calls -fno-omit-frame-pointer -fno-plt -fexceptions
    -ftls-model=initial-exec)
set_target_properties(um_watch PROPERTIES C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/um")

find_path(UM_LIBDW_INCLUDE_DIR elfutils/libdw.h)
find_library(UM_LIBDW dw)
if(UM_LIBDW_INCLUDE_DIR AND UM_LIBDW)
    target_compile_definitions(um_watch PRIVATE UM_HAS_LIBDW=1)
    target_include_directories(um_watch SYSTEM PRIVATE "${UM_LIBDW_INCLUDE_DIR}")
    target_link_libraries(um_watch PRIVATE "${UM_LIBDW}")
else()
    message(STATUS "um-watch gives addresses in place of lines: libdw was not found")
endif()

add_executable(um-watch main.c)
target_link_libraries(um-watch PRIVATE um_watch um_internals ${CMAKE_DL_LIBS})
