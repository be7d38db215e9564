target_sources(um_objects PRIVATE
    advice.c biased_lock.c bitmap.c blocks.c chunks.c exit.c heaps.c live.c lots.c origins.c
    page_table.c quarantine.c records.c resets.c runs.c tools.c trim.c)

find_path(UM_JEMALLOC_INCLUDE_DIR jemalloc/jemalloc.h)
find_library(UM_JEMALLOC_ARCHIVE NAMES libjemalloc_pic.a)
if(NOT UM_JEMALLOC_INCLUDE_DIR OR NOT UM_JEMALLOC_ARCHIVE)
    message(STATUS "um uses its own page allocator: libjemalloc_pic.a and its header were not found")
    return()
endif()

add_library(um_jemalloc SHARED jemalloc.c)
target_include_directories(um_jemalloc SYSTEM PRIVATE "${UM_JEMALLOC_INCLUDE_DIR}")
target_link_libraries(um_jemalloc PRIVATE
    $<BUILD_INTERFACE:um_internals> "${UM_JEMALLOC_ARCHIVE}" Threads::Threads m)
target_link_options(um_jemalloc PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(um_jemalloc PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 C_VISIBILITY_PRESET hidden)
