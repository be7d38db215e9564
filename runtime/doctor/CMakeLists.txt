add_executable(um-doctor benchmark.c main.c sample.c self_test.c ../backend/cuda/survey.c)
um_generate(um-doctor HEADERS sample.h KERNELS kernels.c)
# The hot loop's launches must not walk the graph; the self-test calls um_check itself.
target_compile_definitions(um-doctor PRIVATE NDEBUG)
target_link_libraries(um-doctor PRIVATE um_internals)
if(UM_CUDA)
    target_link_libraries(um-doctor PRIVATE CUDA::cudart_static)
endif()
