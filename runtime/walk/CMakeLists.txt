target_sources(um_objects PRIVATE
    admit.c context.c link.c path.c place.c ranges.c report.c request.c rooms.c scan.c scope.c
    sort.c spread.c visited.c walk.c)
