find_package(PkgConfig REQUIRED)
pkg_check_modules(Criterion REQUIRED IMPORTED_TARGET criterion)

# It has libgit2's soname, so a program that links it never loads the real one.
pkg_check_modules(Git2 QUIET libgit2)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" soversion "${Git2_VERSION}")
add_library(no_git SHARED no_git.c)
set_target_properties(no_git PROPERTIES OUTPUT_NAME git2 SOVERSION "${soversion}")

add_library(test_runner STATIC process.c runner.c)
target_link_libraries(test_runner PUBLIC PkgConfig::Criterion no_git Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(test_runner INTERFACE
    "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:no_git>,--pop-state")

# It links no build of um, so that each test program can choose its own.
add_library(um_test_support OBJECT assertions.c)
target_include_directories(um_test_support PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(um_test_support PUBLIC test_runner)

# ctest ignores the exit status where it matches the output, hence the last test.
add_executable(test_of_runner runner_test.c)
target_link_libraries(test_of_runner PRIVATE test_runner)
um_add_ctest(runner_passes COMMAND test_of_runner --filter "!(fails)/*")
um_add_ctest(runner_counts COMMAND test_of_runner)
set_tests_properties(runner_counts PROPERTIES
    PASS_REGULAR_EXPRESSION "\n2 passed, 9 failed, 1 skipped")
um_add_ctest(runner_fails COMMAND test_of_runner --filter fails/an_assertion)
set_tests_properties(runner_fails PROPERTIES WILL_FAIL ON)

# .ci/run compiles it. This tells the linters how.
add_library(counters OBJECT EXCLUDE_FROM_ALL counters.c)
