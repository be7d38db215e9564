target_sources(um_objects PRIVATE
    admit.c aside.c context.c crew.c heap.c link.c parallel.c path.c place.c ranges.c report.c
    request.c rooms.c scan.c scope.c shortfall.c simple.c sort.c step.c visited.c walk.c)
