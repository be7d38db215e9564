target_sources(um_objects PRIVATE describe.c)
