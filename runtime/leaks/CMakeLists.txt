target_sources(um_objects PRIVATE inventory.c listing.c owners.c report.c)
