target_sources(um_objects PRIVATE complaints.c keeper.c nursery.c outsiders.c sites.c sweep.c twin.c)
