# Graphviz and gdb look at this program. Neither gains from a sanitizer.
if(UM_SANITIZE)
    return()
endif()

add_executable(show main.c)
um_generate(show HEADERS table.h SOURCES scale.c NO_NVCC)
target_compile_options(show PRIVATE -g -O0)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
foreach(part Manual Graphviz Debugger)
    string(TOLOWER ${part} name)
    um_add_ctest(show_${name} LABELS once
        COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check_show.py"
            $<TARGET_FILE:show> ${part}
        ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/docs")
endforeach()
