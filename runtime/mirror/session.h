/* What um keeps about a mirror, and the frame around every call on one. */
#ifndef UM_MIRROR_SESSION_H
#define UM_MIRROR_SESSION_H

#include <stdatomic.h>

#include "base/error.h"
#include "image/placement.h"
#include "mirror/transfer.h"
#include "nursery/keeper.h"
#include "walk/request.h"
#include "walk/scope.h"

/* A kernel's deletion of a block of the mirror, which a pull has yet to settle. */
typedef struct doom {
    size_t offset;
    const char *host; /* of the block; NULL for a young one */
    size_t rival;     /* the offset of a range with UM_FIRST that has the same pointer; or 0 */
    const kernel_site *by;
    uint32_t position;
    size_t number;            /* of the dooms before it */
    bool is_settled, is_void; /* by the call in progress */
} doom;

/* The allocator of the host's graph, as far as the options tell it. Each may be NULL. */
typedef struct host_heap {
    void *(*allocate)(size_t size);
    void (*release)(void *block);
    size_t (*block_size)(void *block);
} host_heap;

typedef struct spare_block {
    char *start;
    size_t size;
} spare_block;

typedef struct mirror {
    copy_record record;
    const um_type *type;
    const char *host_root;
    int device;
    table *table; /* the host's graph as of the last push or pull, and where the device has it */
    space space;
    side_reads aside; /* of its annotations, since it was made */
    traffic moved;
    size_t peak_bytes;  /* of its extents */
    uint32_t heap_time; /* when the table last took in host blocks, if the heap is known */
    bool is_dense;
    bool is_whole_block; /* the root is a um block, and was given no .count */
    bool is_torn; /* a push of a new shape failed part way, so the table is not the device's */
    atomic_bool is_pinned; /* um_device_address has told the program where a range lies */

    /* For what kernels make and delete; see keeping.h. */
    keeper keeper;
    host_heap heap;
    atomic_bool has_made_endings; /* a pull has met a young block with UM_FINI or UM_ALLOC */
    visited made_arrays; /* by host address: those of .allocate's that a push may have moved */
    VECTOR(doom) dooms;
    size_t doom_count;
    range_list
        spared;     /* offsets of blocks; the dooms with a number below the length do not own it */
    visited doomed; /* their offsets */
    range_list lapsed;          /* see remains.h */
    VECTOR(spare_block) spares; /* from .allocate, for a pull that failed */
    range_list orphans_in_nursery;
    size_t freed_in_nursery;
} mirror;

/* `count` objects of `size` bytes; or with is_range, the range that `start` points into. */
typedef struct part_request {
    const char *start;
    size_t size, count;
    bool is_given, is_range;
} part_request;

typedef struct session {
    mirror *mirror;
    context context;
    part_request part;
    route route;
    void *job; /* the caller's */
} session;

typedef um_status session_fn(session *call);

/* Runs a public call on the mirror with this handle: refuses bad options, waits as they say, and
 * holds a host access meanwhile. Without `objects`, it takes .part. */
um_status mirror_call(const char *name, um_site site, const void *handle, const um_options *options,
                      const part_request *objects, session_fn *work, void *job);

/* The same within the current call, for a new mirror that has no table until `fill` gives it one.
 */
um_status mirror_create(request *asked, session_fn *fill, const keeper_calls *keeping);

/* Fails unless that is the root of a live mirror. */
um_status mirror_find(const void *handle, mirror **found);

/* Fails if the mirror is torn. */
um_status mirror_require_whole(const mirror *of);

/* How many objects the host's root has now. The second fails if that is not what the mirror has. */
size_t mirror_count_root(const mirror *of);
um_status mirror_require_same_root(const mirror *of);

/* Gives an extent its memory, and adds it to the mirror's space. */
um_status mirror_extend(mirror *of, extent *added, size_t used, size_t align);
void mirror_drop_unused_extents(mirror *of, bool spares_small);

/* Nothing on the device points to what pushes of parts have dropped from a nursery. */
void mirror_forget_orphans(mirror *of);

layout_rules mirror_layout_rules(const mirror *of);

/* For assertions. It passes over a large table, unless UM_TEST is set. */
bool mirror_is_valid(const mirror *of);

#endif
