find_path(UM_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(um_objects SYSTEM PRIVATE "${UM_XXHASH_INCLUDE_DIR}")
target_sources(um_objects PRIVATE arrange.c checksum.c claims.c inspect.c outline.c pack.c
    services.c stream.c table_read.c table_write.c unpack.c)
