# Each example is also a project of its own, to copy and build against an installed um.
um_add_folders(particles)
