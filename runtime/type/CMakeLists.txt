target_sources(um_objects PRIVATE functions.c pointers.c type.c words.c)
