/* A copy on the host of the device's image, or of a part of it, in which a pull is validated before
 * anything is written. Windows are fetched as they are needed.
 *
 * Annotations must find pointers that they can follow and compare, so those are relocated to lead
 * into the shadow. Which words are pointers is asked of the table and the types, for all
 * that is still in the graph. A relocated pointer is a hole until it is settled, as is a UM_HOST
 * field: a pull stores to no hole. */
#ifndef UM_MIRROR_SHADOW_H
#define UM_MIRROR_SHADOW_H

#include "mirror/session.h"
#include "walk/scope.h"

/* Bytes of the image, and where in the shadow they start. */
typedef struct region {
    span bytes;
    size_t position;
} region;

/* The caller sets the route and the table, and zeroes the rest. */
typedef struct shadow {
    stand_in for_scans;
    route *route;
    const table *table;
    VECTOR(region) regions; /* by rising offset; without any, a position is an offset */
    bool fills_from_host;   /* what lies outside the route's parts */
    bool spares_host;       /* whose graph may have changed, and is not read */
    char *bytes;
    size_t size;
    VECTOR(char) storage;
    VECTOR(uint8_t) holes; /* a bit for each position */
    VECTOR(bool) is_fetched;
    VECTOR(bool) has_young; /* for each window, once such blocks are asked for */
    bool wants_all;         /* not only the windows that a walk reads */
    bool has_all;
    /* Set by the caller for a whole pull. It is cleared unless each window that is fetched has just
     * what a push would send, and so nothing to validate or to write. */
    atomic_bool is_as_host;
    atomic_bool was_bypassed; /* an annotation has read on the host what the pull may change */
} shadow;

/* Makes room for the whole image, or for these spans of it, which it sorts. */
um_status shadow_open(shadow *copy, range_list *spans);

/* Fetches the route's parts in the windows that the span touches. */
um_status shadow_fetch(shadow *copy, span wanted, bool wants_all);

/* Fetches the windows that a walk reads, and what annotations have read aside; or with wants_all,
 * every window. */
um_status shadow_fetch_shape(shadow *copy, const side_reads *aside, bool wants_all);

/* Fetches the windows of blocks that kernels have made, which are in no table. */
um_status shadow_fetch_young(shadow *copy, const edge *rooms, size_t count);

void shadow_release(shadow *copy);

static inline bool shadow_has(const shadow *copy, size_t window) {
    return copy->bytes && copy->is_fetched.at[window];
}

size_t shadow_search(const shadow *copy, size_t offset);

/* For an offset that lies in the shadow, or just past a region of it. */
static inline size_t shadow_position(const shadow *copy, size_t offset) {
    return copy->regions.count ? shadow_search(copy, offset) : offset;
}

static inline char *shadow_at(const shadow *copy, size_t offset) {
    return copy->bytes + shadow_position(copy, offset);
}

static inline bool shadow_is_hole(const shadow *copy, size_t position) {
    return __atomic_load_n(&copy->holes.at[position / 8], __ATOMIC_RELAXED) >> position % 8 & 1;
}

/* For a fetched window of the whole image. */
bool shadow_may_have_holes(const shadow *copy, size_t window);

/* Two edges may have one slot, and so may two threads. */
static inline void shadow_store(const shadow *copy, size_t position, const char *pointer) {
    if (position % sizeof pointer == 0)
        __atomic_store_n((const char **)(void *)(copy->bytes + position), pointer,
                         __ATOMIC_RELAXED);
    else
        memcpy(copy->bytes + position, &pointer, sizeof pointer);
}

/* Threads may mark different bytes at once. */
void shadow_mark(shadow *copy, size_t position, size_t size, bool are_holes);

/* Relocates the pointers that are as the table has them, and makes holes of them and of UM_HOST
 * fields: for the listed edges, or with NULL for all. Tells whether every pointer was, and every
 * UM_HOST field that is read is as on the host. */
bool shadow_take_links(shadow *copy, const uint32_t *edges, size_t count);

/* Once all is validated: gives the table's buried pointers that are unchanged the host's bits. */
void shadow_restore_buried(shadow *copy);

#endif
