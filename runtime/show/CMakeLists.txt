target_sources(um_objects PRIVATE
    draw.c dump.c mappings.c names.c phrases.c scene.c show.c stats.c summary.c)
