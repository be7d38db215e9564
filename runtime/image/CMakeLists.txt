target_sources(um_objects PRIVATE
    anchor.c gather.c layout.c order.c placement.c points.c solids.c space.c table.c)
