/* What the steps of a translation share; see translate.h. */
#ifndef UM_MIRROR_TRANSLATOR_H
#define UM_MIRROR_TRANSLATOR_H

#include "mirror/homecoming.h"
#include "mirror/shifted.h"
#include "walk/walk.h"

enum { WORD = sizeof(uintptr_t) };

typedef enum room_use {
    ROOM_UNUSED,
    ROOM_POINTED_INTO,
    ROOM_TAKEN,  /* as a whole, by one edge */
    ROOM_WALKED, /* and every pointer in it is live */
    ROOM_CUT,    /* a housed block lies where it was in doubt */
    ROOM_GONE    /* or in the rest of it */
} room_use;

/* A room whose block a kernel has deleted or abandoned. */
typedef struct claim {
    size_t room;
    const kernel_site *by;
    const char *host; /* where its block starts, unless it is young */
    const um_type *type;
    size_t size;
    size_t live;      /* bytes from the start of its room, if it is_measured */
    size_t slot;      /* of the pointer that owns it; 0 if it was deleted by name */
    size_t owner;     /* the number plus one of the claim on the room of that; or 0 */
    size_t container; /* the same for the claim whose block on the host it lies in */
    size_t corpse;    /* the same in the homecoming */
    bool is_extended;
    bool is_measured;   /* by the words of its owner, or of its trailing array */
    bool has_views;     /* it is an array of pointers that own nothing */
    bool is_due;        /* in this pull */
    bool may_be_an_end; /* only an empty pointer has claimed it */
} claim;

typedef struct location {
    size_t offset, room;
    size_t index; /* of the room */
    const edge *origin;
} location;

/* See empty_owners.h. */
typedef struct empty_owner {
    claim claim; /* that it would make */
    location where;
    bool may_claim;
} empty_owner;

/* For unlinked.c: bytes from the start of a room. */
typedef struct coverage {
    size_t scanned, written;
    bool is_measured; /* by the words of some pointer to it */
} coverage;

typedef struct translator translator;

/* Scans one struct to see which of its links are live. */
typedef struct chooser {
    scanner scan;
    translator *job;
} chooser;

struct translator {
    walker walk;
    const session *call;
    shadow *shadow;
    const table *old;
    table *fresh;
    revision *change;      /* that makes it */
    rooms rooms;           /* of the old table */
    range_list origins;    /* the edge of each of those */
    VECTOR(uint8_t) uses;  /* the room_use of each, and then of each young block */
    VECTOR(size_t) wanted; /* rooms that are used, but not yet looked into */
    VECTOR(coverage) covered;

    homecoming *home;
    VECTOR(claim) claims;
    VECTOR(uint32_t) claimed; /* for each room, if there may be any: its claim's number plus one */
    VECTOR(empty_owner) empties;
    const doom *doom; /* whose ownership is being walked */
    bool has_hooks;   /* some claim is due for UM_FINI */
    bool has_guessed; /* where blocks end */

    chooser chooser;
    const um_type *item; /* that was opened last */
    bool has_conditions, has_shifted, has_host_fields;
    size_t element;
    const char *host;          /* of that element, if it is one of the old table's */
    VECTOR(size_t) slots;      /* of the pointers in such elements that the host is to get */
    atomic_bool has_intricate; /* objects in the old table, which threads cannot open */
    bool has_noted_plain;
    shifted_slots shifted;
    shifted_slots undecided; /* those in unions whose arm could not be told */
    um_status failure;
};

static inline const edge *origin_of(const translator *job, size_t room) {
    return room < job->origins.count ? table_edge(job->old, job->origins.at[room].edge)
                                     : &job->home->rooms.at[room - job->origins.count];
}

/* The room of a trailing array starts with its struct. */
static inline bool room_may_have_links(const edge *room) {
    return room->type->element->flags & UM_HAS_LINKS || room->type->kind == UM_KIND_TAIL;
}

static inline bool locate(const translator *job, size_t offset, location *found) {
    size_t index = homecoming_find(job->home, offset);
    if (index != NO_EDGE) {
        const edge *own = &job->home->rooms.at[index];
        *found = (location){offset, edge_offset(own) + own->room - offset,
                            job->origins.count + index, own};
        return true;
    }
    const span *room = offset < job->shadow->size ? rooms_find(&job->rooms, offset) : NULL;
    if (!room) return false;
    index = (size_t)(room - job->rooms.spans.at);
    *found = (location){offset, room->offset + room->size - offset, index, origin_of(job, index)};
    return true;
}

static inline bool is_young(const translator *job, const location *where) {
    return where->index >= job->origins.count;
}

static inline arrival *arrival_at(const translator *job, const location *young) {
    return &job->home->arrivals.at[young->index - job->origins.count];
}

/* False also for a young block that stays on the device. */
static inline bool locate_on_host(const translator *job, size_t offset, location *found) {
    return locate(job, offset, found) && (!is_young(job, found) || found->origin->target);
}

/* NULL if there is none. */
static inline const claim *claim_on(const translator *job, size_t room) {
    const size_t number = job->claims.count > 0 ? job->claimed.at[room] : 0;
    return number ? &job->claims.at[number - 1] : NULL;
}

/* Whether it is also the end of the block before, which a pointer without room may well mean. */
static inline bool is_between_blocks(const translator *job, const location *where) {
    if (is_young(job, where) || where->index == 0) return false;
    const span *last = &job->rooms.spans.at[where->index - 1];
    return last->size > 0 && last->offset + last->size == where->offset &&
           edge_shift(origin_of(job, where->index - 1)) == edge_shift(where->origin);
}

/* The host's block behind a claim, if it is um's. */
static inline bool find_um_block(const claim *of, block *found) {
    return of->host && block_find(of->host, found) == BLOCK_LIVE;
}

/* Likewise, unless it is a block of bytes that holds something else, as an allocator's hook makes.
 */
static inline bool find_typed_block(const claim *of, block *found) {
    return find_um_block(of, found) &&
           (block_type(found)->kind != UM_KIND_DATA || block_type(found)->size > 1 ||
            of->type == block_type(found));
}

/* The most bytes that are live in any range which starts there. */
static inline size_t find_live(const table *in, size_t offset) {
    size_t live = 0;
    search around = {0};
    search_for(&around, &in->by_offset, offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (edge_offset(own) == offset && own->live > live) live = own->live;
    }
    return live;
}

/* The offset that a slot leads to, if it has been relocated. */
static inline bool read_relocated(const shadow *copy, size_t slot, size_t *offset) {
    *offset = (uintptr_t)scan_pointer(copy->bytes + slot) - (uintptr_t)copy->bytes;
    return shadow_is_hole(copy, slot) && *offset < copy->size;
}

static inline const char *host_address(const location *of) {
    return of->origin->target + (of->offset - edge_offset(of->origin));
}

/* The edge that the slot had at the last push or pull, if that led there and is of those classes;
 * or NO_EDGE. */
static inline size_t find_old_link(const table *in, size_t slot, const location *where,
                                   unsigned classes) {
    search around = {0};
    search_for(&around, &in->by_host, (uintptr_t)host_address(where), 0, classes);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (i > 0 && edge_has_range(own) && !edge_is_retired(own) &&
            edge_offset(own) == where->offset && graph_slot_offset(&in->graph, own) == slot)
            return i;
    }
    return NO_EDGE;
}

/* Outside a part, the device may hold pointers that the shadow has not seen; and a dead one with
 * UM_FIRST may lead anywhere. In either case rooms stay although nothing is seen to use them. */
static inline bool keeps_all_rooms(const translator *job) {
    return job->shadow->fills_from_host || job->old->graph.leads.count > 0;
}

static inline size_t offset_of(const translator *job, const char *pointer) {
    return (uintptr_t)pointer - (uintptr_t)job->shadow->bytes;
}

#endif
