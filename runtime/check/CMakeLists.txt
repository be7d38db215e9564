target_sources(um_objects PRIVATE check.c)
