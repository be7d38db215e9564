target_sources(um_objects PRIVATE builtins.c functions.c pointers.c type.c words.c)
