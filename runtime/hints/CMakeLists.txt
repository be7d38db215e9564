target_sources(um_objects PRIVATE footprint.c hints.c)
