target_sources(um_objects PRIVATE
    arena.c biased_lock.c blocks.c chunks.c heaps.c live.c origins.c
    page_table.c quarantine.c records.c resets.c runs.c tools.c trim.c)
