/* What the steps of a translation share; see translate.h. */
#ifndef UM_MIRROR_TRANSLATOR_H
#define UM_MIRROR_TRANSLATOR_H

#include "mirror/shifted.h"
#include "walk/walk.h"

enum { WORD = sizeof(uintptr_t) };

typedef enum room_use { ROOM_UNUSED, ROOM_POINTED_INTO, ROOM_TAKEN } room_use;

typedef struct translator translator;

/* Scans one struct to see which of its links are live. */
typedef struct chooser {
    scanner scan;
    translator *job;
} chooser;

struct translator {
    walker walk;
    shadow *shadow;
    const table *old;
    table *fresh;
    rooms rooms;           /* of the old table */
    range_list origins;    /* the edge of each of those */
    VECTOR(uint8_t) uses;  /* and its room_use */
    VECTOR(size_t) wanted; /* rooms that are used, but not yet looked into */

    chooser chooser;
    const um_type *item; /* that was opened last */
    bool has_conditions, has_shifted;
    size_t element;
    const char *host;     /* of that element, if it is one of the old table's */
    VECTOR(size_t) slots; /* of the pointers in such elements that the host is to get */
    shifted_slots shifted;
    shifted_slots undecided; /* those in unions whose arm could not be told */
    um_status failure;
};

typedef struct location {
    size_t offset, room;
    size_t index; /* of the room */
    const edge *origin;
} location;

static inline bool locate(const translator *job, size_t offset, location *found) {
    const span *room = offset < job->shadow->size ? rooms_find(&job->rooms, offset) : NULL;
    if (!room) return false;
    const size_t index = (size_t)(room - job->rooms.spans.at);
    *found = (location){offset, room->offset + room->size - offset, index,
                        table_edge(job->old, job->origins.at[index].edge)};
    return true;
}

static inline void store(const shadow *copy, size_t slot, const char *pointer) {
    memcpy(copy->bytes + slot, &pointer, WORD);
}

/* The offset that a slot leads to, if it has been relocated. */
static inline bool read_relocated(const shadow *copy, size_t slot, size_t *offset) {
    *offset = (uintptr_t)scan_pointer(copy->bytes + slot) - (uintptr_t)copy->bytes;
    return shadow_is_hole(copy, slot) && *offset < copy->size;
}

static inline const char *host_address(const location *of) {
    return of->origin->target + (of->offset - edge_offset(of->origin));
}

static inline size_t offset_of(const translator *job, const char *pointer) {
    return (uintptr_t)pointer - (uintptr_t)job->shadow->bytes;
}

#endif
