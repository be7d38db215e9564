target_sources(um_objects PRIVATE
    cpus.c crash_text.c error.c exit.c settings.c stack.c text.c threads.c trace.c vector.c
    version.c)
