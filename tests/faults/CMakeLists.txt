if(NOT TARGET cuda_double)
    return()
endif()

um_add_runtime_on_double(um_with_faults resources.c)
foreach(function malloc calloc realloc aligned_alloc posix_memalign strdup free mmap mremap munmap
        mallocx dallocx mallctl pthread_create)
    target_link_options(um_with_faults PRIVATE LINKER:--wrap=${function})
endforeach()

add_library(child_objects OBJECT child.c)
target_link_libraries(child_objects PRIVATE um_with_faults PkgConfig::Criterion)

um_add_test(faults SOURCES sweep.c data.c objects.c copies.c launches.c
    LIBRARIES child_objects um_with_faults)
um_generate_for_double(test_faults HEADERS world.h KERNELS world.c)
