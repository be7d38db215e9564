target_sources(um_objects PRIVATE
    arena.c biased_lock.c blocks.c census.c chunks.c explain.c heaps.c origins.c
    page_table.c quarantine.c resets.c runs.c tools.c trim.c)
