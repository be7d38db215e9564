set(kernels scale_row.c)
if(UM_CUDA AND NOT UM_NO_NVCC)
    list(APPEND kernels with_cuda.cu)
endif()
um_add_test(docs_porting SOURCES with_um.c HEADERS jagged.h KERNELS ${kernels}
    LIBRARIES um_test_support)
target_compile_definitions(test_docs_porting PRIVATE UM_MANAGED=$<BOOL:${UM_MANAGED}>)
