target_sources(um_objects PRIVATE
    by_value.c graft.c part.c pull.c push.c replay.c room.c session.c shadow.c stages.c transfer.c
    translate.c)
