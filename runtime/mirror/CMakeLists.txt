target_sources(um_objects PRIVATE
    amend.c arrivals.c dead_links.c deleted_links.c deletions.c empty_owners.c entry.c homecoming.c
    host_blocks.c keeping.c lookup.c made_rooms.c nodes.c opening.c orphans.c part.c part_hooks.c
    part_rooms.c pull.c push.c releases.c remains.c session.c settle.c shadow.c shifted.c spares.c
    stages.c starts.c survey.c transfer.c translate.c turns.c unlinked.c whole_blocks.c)
