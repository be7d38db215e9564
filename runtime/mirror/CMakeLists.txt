target_sources(um_objects PRIVATE
    amend.c arrivals.c deletions.c homecoming.c keeping.c lookup.c nodes.c opening.c orphans.c
    part.c pull.c push.c releases.c session.c settle.c shadow.c shifted.c stages.c survey.c
    transfer.c translate.c turns.c)
