/* The young blocks of a mirror, for the length of a pull: which they are, the host objects that
 * they get, and what is released once the pull has written the host's graph. */
#ifndef UM_MIRROR_HOMECOMING_H
#define UM_MIRROR_HOMECOMING_H

#include "mirror/keeping.h"
#include "objects/corpses.h"

typedef struct arrival {
    const kernel_site *site;
    size_t walked; /* bytes from its start whose links the walk has edges for */
    uint32_t tag;
    uint8_t state;
    bool is_wanted; /* on the host */
    bool is_deleted;
} arrival;

/* See remains.h. */
typedef struct remains {
    char *host;
    span bytes;
} remains;

/* The caller sets what comes before the rooms, and zeroes the rest. */
typedef struct homecoming {
    mirror *mirror;
    const route *part; /* NULL for all */
    bool is_trial;     /* the pull only asks about the device's graph, and houses nothing */
    /* In a trial for the pull of a part: that pull's, and the table that it would leave. */
    const struct homecoming *real;
    const table *outcome;
    /* By rising offset, as retired room. A target is NULL until its block is housed. */
    VECTOR(edge) rooms;
    VECTOR(arrival) arrivals;
    VECTOR(uint32_t) index; /* for each 2^HOME_SHIFT bytes from the first: how many start before */
    size_t housed_ahead;
    size_t wanted_count;
    atomic_bool has_abandoned;
    corpse_list corpses;
    VECTOR(remains) remains;
    range_list lapsed;
    range_list idle_targets; /* see part_rooms.h */
    VECTOR(char *) strays;   /* um's blocks that those own, and that the mirror never held */
    size_t freed;            /* bytes of the device's */
} homecoming;

enum { HOME_SHIFT = 7 };

/* Whether the pull has deletions to settle or to look into, even if the graph is unchanged. */
bool homecoming_has_deletions(const homecoming *home);

/* Lists them, unless it has. */
um_status homecoming_begin(homecoming *home);

/* The number of the block that the offset lies in or just past; or NO_EDGE. */
static inline size_t homecoming_find(const homecoming *home, size_t offset) {
    if (home->rooms.count == 0) return NO_EDGE;
    const size_t bucket = (offset - edge_offset(home->rooms.at)) >> HOME_SHIFT;
    if (bucket >= home->index.count) return NO_EDGE;
    size_t after = home->index.at[bucket];
    while (after < home->rooms.count && edge_offset(&home->rooms.at[after]) <= offset) after++;
    const edge *own = &home->rooms.at[after - 1];
    return offset - edge_offset(own) <= own->room ? after - 1 : NO_EDGE;
}

/* Adds them to a route of parts. */
um_status homecoming_widen(const homecoming *home, route *way);

/* A million calls of malloc take as long as all the rest of a pull, and no program can tell if free
 * undoes some. So with that pair, blocks may be housed while other threads find out which are
 * wanted. The first tells whether that is possible, and worth it. */
bool homecoming_may_house_ahead(const homecoming *home);
void homecoming_house_ahead(homecoming *home);

/* Gives each that is wanted its host memory, and takes it from the others. */
um_status homecoming_house(homecoming *home);

/* Once the host has its graph and the mirror its table. It runs hooks. */
void homecoming_commit(homecoming *home, context given);

/* Unless it was committed, gives back what it has housed. */
void homecoming_end(homecoming *done, bool is_committed);

#endif
