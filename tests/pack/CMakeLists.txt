set(UM_NO_NVCC ON)
include_directories(SYSTEM "${UM_XXHASH_INCLUDE_DIR}")

um_add_test(pack
    SOURCES archive.c images.c trips.c bad_graphs_test.c bad_images_test.c trips_test.c
        version1_test.c
    HEADERS version1.h shapes.h KERNELS rules.c LIBRARIES um_test_support
    ENVIRONMENT "UM_TEST_IMAGE=${CMAKE_CURRENT_SOURCE_DIR}/version1.um")
