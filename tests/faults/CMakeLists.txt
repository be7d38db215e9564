if(NOT TARGET cuda_double)
    return()
endif()

um_add_runtime_on_double(um_with_faults ledger.c resources.c)
foreach(function malloc calloc realloc aligned_alloc posix_memalign strdup free mmap munmap
        pthread_create)
    target_link_options(um_with_faults PRIVATE LINKER:--wrap=${function})
endforeach()

add_library(child_objects OBJECT child.c)
target_link_libraries(child_objects PRIVATE um_with_faults PkgConfig::Criterion)

add_executable(test_faults sweep.c data.c objects.c copies.c launches.c reshapes.c births.c)
target_link_libraries(test_faults PRIVATE child_objects um_with_faults PkgConfig::Criterion)
um_generate_for_double(test_faults HEADERS world.h KERNELS world.c)

um_add_ctest(faults COMMAND test_faults --filter "!(large)/*" LABELS once)
um_add_ctest(faults_large COMMAND test_faults --filter "large/*" LABELS once plain)
