target_sources(um_objects PRIVATE error.c settings.c text.c threads.c vector.c)
