find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(python "${Python3_EXECUTABLE}" -B)
set(here "${CMAKE_CURRENT_SOURCE_DIR}")

um_add_ctest(docs_checker COMMAND ${python} "${here}/test_samples.py" LABELS once)
um_add_ctest(docs_excerpts_and_links LABELS once
    COMMAND ${python} "${here}/check_docs.py" "${PROJECT_SOURCE_DIR}")

# A program built without the sanitizer cannot load a libum built with it.
if(NOT UM_SANITIZE)
    um_add_ctest(docs_samples COMMAND "${here}/build-samples" "${PROJECT_BINARY_DIR}" LABELS once
        TIMEOUT 600)
endif()

add_subdirectory(porting)
