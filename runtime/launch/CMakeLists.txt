target_sources(um_objects PRIVATE launch.c sync.c)
