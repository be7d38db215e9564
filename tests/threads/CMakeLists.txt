add_executable(test_threads threads.c)
um_generate(test_threads HEADERS market.h KERNELS market.c)

foreach(level deep args)
    um_add_ctest(threads_${level} COMMAND test_threads ENVIRONMENT UM_CHECK=${level})
endforeach()
