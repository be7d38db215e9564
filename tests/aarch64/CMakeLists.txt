# The tests of the host back end that need nothing but Criterion, in a cross build.
if(NOT CMAKE_CROSSCOMPILING)
    # So that the linters know how to compile it.
    add_library(for_qemu OBJECT EXCLUDE_FROM_ALL reexec.c)
    return()
endif()

add_library(reexec SHARED reexec.c)
link_libraries(-Wl,--no-as-needed reexec)

foreach(folder support behaviour births memory pack threads gpu)
    add_subdirectory(../${folder} ${folder})
endforeach()
