find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

separate_arguments(flags UNIX_COMMAND "${CMAKE_C_FLAGS}")
set(command Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/run.py"
    $<TARGET_FILE:umgen> $<TARGET_FILE:um> "${PROJECT_SOURCE_DIR}/include"
    "${CMAKE_C_COMPILER}" -std=c11 -D_GNU_SOURCE -g -Wall -Wextra -Werror ${flags} ${sanitize})
um_add_ctest(property COMMAND ${command} ENVIRONMENT UM_BACKEND=host TIMEOUT 86400)
um_add_ctest(property_slow COMMAND ${command} LABELS once
    ENVIRONMENT UM_BACKEND=host UM_TEST=slow UM_PROPERTY_SEED=101 UM_PROPERTY_SEEDS=8)

# The test compiles its own drivers. This one puts their source under the project's warnings and lint.
add_executable(property_driver driver.c)
target_include_directories(property_driver PRIVATE .)
um_generate(property_driver HEADERS example/random.h copy.h KERNELS copy.c NO_NVCC)
