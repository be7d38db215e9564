if(NOT TARGET cuda_double)
    return()
endif()

um_add_runtime_on_double(um_with_faults ledger.c resources.c)
set_source_files_properties(ledger.c PROPERTIES COMPILE_OPTIONS -O2)
foreach(function malloc calloc realloc aligned_alloc posix_memalign strdup free mmap munmap
        pthread_create)
    target_link_options(um_with_faults PRIVATE LINKER:--wrap=${function})
endforeach()

add_executable(test_faults sweep.c data.c objects.c copies.c launches.c reshapes.c births.c)
target_link_libraries(test_faults PRIVATE um_with_faults test_runner)
um_generate_for_double(test_faults HEADERS world.h KERNELS world.c)

um_add_ctest(faults COMMAND test_faults --filter "!(large)/*" LABELS once)
um_add_ctest(faults_large COMMAND test_faults --filter "large/*" LABELS once plain)
