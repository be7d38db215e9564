find_path(UM_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(um_objects SYSTEM PRIVATE "${UM_XXHASH_INCLUDE_DIR}")
target_sources(um_objects PRIVATE arrange.c checksum.c inspect.c outline.c pack.c
    for_mpi.c type_tags.c stream.c table_read.c table_write.c tagger.c tags.c unpack.c)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_sources(um_objects PRIVATE checksum_avx2.c)
    set_source_files_properties(checksum_avx2.c TARGET_DIRECTORY um_objects
        PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
