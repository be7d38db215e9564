target_sources(um_objects PRIVATE
    adoption.c bytes.c construct.c corpses.c delete.c destroy.c device.c draft.c in_place.c links.c new.c resize.c
    sharers.c)
