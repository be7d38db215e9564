target_sources(um_objects PRIVATE
    anchor.c gather.c layout.c order.c pinned.c placement.c points.c revision.c solids.c space.c
    table.c)
