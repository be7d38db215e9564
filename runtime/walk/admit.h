/* What a pointer may lead to, for the verbs that copy graphs and those that hand them to a GPU. */
#ifndef UM_WALK_ADMIT_H
#define UM_WALK_ADMIT_H

#include "walk/walk.h"

/* Whether admit_readable would pass a range at a place_is_plain, while the heap is known. */
bool admits_from_heap(visited *known, const edge *range, const place *where);

/* Followed pointers must lead to memory that the host can read. Other edges pass unseen. */
um_status admit_readable(walker *walk, size_t index, size_t *room);

/* The walker that admit_usable needs. */
typedef struct gpu_walker {
    walker walk;
    int device;
    const um_module *module; /* the one that function pointers are looked up in; NULL for any */
    const char *known_function;
    span usable;       /* addresses that admit_would_use has let through */
    bool touches_host; /* some edge leads to memory that the host can reach, or may lead on to it */
    bool has_depth;    /* a shallow walk left something unread */
} gpu_walker;

void gpu_walk_begin(gpu_walker *gpu, const walk_rules *rules, graph *found, context given,
                    int device);

void gpu_walk_merge(walker *into, const walker *from);

/* Every edge must be one that a kernel on the device can use. Device memory is not read. */
um_status admit_usable(walker *walk, size_t index, size_t *room);

/* Whether admit_usable would let this UM_DEVICE or function pointer through. */
bool admit_would_use(gpu_walker *gpu, const edge *outward);

#endif
