target_sources(um_objects PRIVATE gather.c index.c layout.c plan.c)
