# It links no build of um, so that each test program can choose its own.
add_library(um_test_support OBJECT assertions.c)
target_include_directories(um_test_support PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(um_test_support PUBLIC PkgConfig::Criterion)
