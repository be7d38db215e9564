/* The host's side of a nursery, whose books <um/detail/nursery.h> describes.
 *
 * Kernels and the host take turns. After its launches, the host reads the books, and changes its
 * copy of them; before the next launch, it sends that back. A block that a kernel has made is young
 * until the host forgets its record, by which time the nursery's keeper has one of its own. */
#ifndef UM_NURSERY_NURSERY_H
#define UM_NURSERY_NURSERY_H

#include "base/vector.h"
#include "nursery/sites.h"

/* Of UM_PATCH_SHIFT_ records. */
enum {
    PATCH_IS_STALE = 1 << 0,   /* the device's are newer */
    PATCH_IS_CHANGED = 1 << 1, /* the host's are */
    PATCH_IS_USED = 1 << 2,    /* some of the host's may not be 0 */
    PATCH_HAS_YOUNG = 1 << 3
};
enum { PATCH_GRAINS = 1 << UM_PATCH_SHIFT_ };

typedef struct nursery {
    struct nursery *older; /* of the same keeper */
    char *start;
    size_t size;
    int device;
    unsigned epoch;
    um_site site;      /* of the call that made it */
    block books, gaps; /* on the device; each has a NULL start if there is none */
    uint64_t *records;
    VECTOR(uint8_t) patches;
    const kernel_site *sites[1 << UM_SITE_BITS_];
    size_t site_count;
    unsigned unloads;             /* sites_unloads, when it last looked */
    launch_mark lanes[UM_LANES_]; /* the launches that have not been read */
    uint32_t launches;
    bool is_sent; /* the books are the device's */
    bool needs_sweep;
    bool has_hooks;     /* some site makes a type with UM_FINI */
    bool has_abandoned; /* blocks, whose hooks may be due */
    um_nursery head;
    unsigned char is_touched[]; /* as on the device, where these two lie together */
} nursery;

typedef struct young_block {
    span bytes; /* from the nursery's start */
    um_block_state state;
    uint32_t tag;
    const kernel_site *site;
} young_block;

/* An entry of the log. */
typedef struct deletion {
    const char *address;
    const kernel_site *by;
    uint32_t position;
} deletion;
typedef VECTOR(deletion) deletion_list;

/* Whether the block was there when that deletion was logged. */
static inline bool was_born_by(uint32_t tag, uint32_t position) {
    return (int32_t)(position - tag) >= 0;
}

/* How many bytes hold any one block of up to `room`. */
size_t nursery_size_for(size_t room);

/* With books, and no memory yet. It counts deletions on from `older`, which may be NULL. */
um_status nursery_create(int device, size_t size, const nursery *older, nursery **made);

/* Gives up the books on the device. Its records have been read. */
void nursery_close(nursery *done);
void nursery_destroy(nursery *done);

/* After its launches: adds their deletions, and gives their first trouble. A failure changes
 * nothing that a second attempt needs. */
um_status nursery_read(nursery *from, deletion_list *deletions, um_trouble *trouble,
                       const kernel_site **troubled);

/* ---- The rest is for the host's turn ---- */

/* Before any of the next four. */
um_status nursery_read_records(nursery *from);

/* False if no record is at that offset. A free block has one too. */
bool nursery_block_at(const nursery *in, size_t offset, young_block *found);

/* The same for the block that an offset lies in. */
bool nursery_block_around(const nursery *in, size_t offset, young_block *found);

/* Steps through the blocks that are not free, from a patch's start on. Threads may take different
 * patches at once. */
bool nursery_next_before(nursery *in, size_t end_patch, size_t *offset, young_block *found);

static inline bool nursery_next(nursery *in, size_t *offset, young_block *found) {
    return nursery_next_before(in, in->patches.count, offset, found);
}

/* Threads may forget different blocks at once. */
void nursery_forget(nursery *in, span bytes);

/* All young blocks are gone. */
void nursery_forget_all(nursery *in);

/* Or an older one of its keeper. */
bool nursery_may_have_young(const nursery *asked);

/* A library that is loaded again may get its old addresses, and so the keys of its old sites. */
um_status nursery_drop_unloaded(nursery *in);

/* Ends the host's turn. */
um_status nursery_send(nursery *to);

/* For the books and the gaps. */
um_status nursery_allocate(int device, size_t size, block *made);

#endif
