target_sources(um_objects PRIVATE
    admit.c context.c functions.c gather.c index.c layout.c link.c path.c place.c plan.c pointers.c ranges.c
    replay.c report.c request.c rooms.c scan.c scope.c sort.c spread.c
    visited.c walk.c)
