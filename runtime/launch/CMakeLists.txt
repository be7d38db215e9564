target_sources(um_objects PRIVATE hidden.c launch.c sync.c)
