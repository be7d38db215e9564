target_sources(um_objects PRIVATE
    construct.c delete.c destroy.c device.c draft.c in_place.c new.c resize.c)
