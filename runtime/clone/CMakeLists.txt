target_sources(um_objects PRIVATE clone.c)
