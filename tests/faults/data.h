/* The user's data in the scenarios. Whatever is not NULL here is digested, and deleted at the end.
 */
#ifndef UM_FAULTS_DATA_H
#define UM_FAULTS_DATA_H

#include "world.um.h"

enum { TREES = 2 };

typedef struct user_data {
    World *world, *copy, *mirror;
    void *other;
    Tree *trees; /* TREES of them */
    um_pages *pages;
    unsigned char *image;
    size_t image_size;
    unsigned ignored_bits; /* of values and bulk, in the digest */
    long live_cells;       /* as the hooks count them */
    long finished_twigs;
    long foreign_blocks; /* that .allocate has given, and .release has not had */
} user_data;

extern user_data data;

/* Stores what a call has made, and gives the call's status. */
#define KEEP(place, call) (((place) = (call)) ? UM_OK : um_last_status())

/* The large one is shared among threads, and takes several stages to copy. */
void make_world(void);
void make_large_world(void);

/* A small one that um knows nothing of. */
World *static_world(void);

/* The world is as made, and its values and bulk have been aged so often. */
void require_age(const World *world, int years);

#endif
