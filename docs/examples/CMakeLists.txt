# Each example is also a project of its own, to copy and build against an installed um.
if(COMMAND um_generate)
    um_add_folders(particles)
endif()
