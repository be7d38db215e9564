# Each example is also a project of its own, to copy and build against an installed um.
add_subdirectory(libraries)
add_subdirectory(octree)
add_subdirectory(particles)
add_subdirectory(particles-mpi)
add_subdirectory(prefetch)
add_subdirectory(svm)
add_subdirectory(troubleshooting)
