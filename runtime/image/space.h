/* The memory that holds an image, and where that has room. */
#ifndef UM_IMAGE_SPACE_H
#define UM_IMAGE_SPACE_H

#include "walk/sort.h"

/* An image is moved one window at a time, by any thread and in any order. */
enum { WINDOW_SIZE = 1 << 16 };

/* The offsets of an image lie below this. */
#define MAX_IMAGE_SIZE ((size_t)1 << 39)

/* Some of an image, in one block. It starts at a window. */
typedef struct extent {
    size_t offset, size;
    char *memory;
    bool is_nursery; /* kernels place blocks there, so it has no gaps, and no range grows there */
    bool has_been_nursery;
} extent;

typedef struct gap {
    span bytes;
    size_t next; /* in its bin, + 1 */
} gap;

/* Starts zeroed. Gaps are found by sweeping, so what is freed waits for the next sweep; and a range
 * may have grown into a gap since the last. */
typedef struct space {
    VECTOR(extent) extents; /* by rising offset; the first is at 0, and holds the root */
    VECTOR(gap) gaps;
    size_t bins[40]; /* the first gap of at least 2^i bytes, + 1 */
    uint64_t filled_bins;
    size_t freed;     /* bytes, since the last sweep */
    bool has_orphans; /* the device may point into some of those */
} space;

/* The extent that starts last at or before the offset. */
static inline const extent *space_extent(const space *of, size_t offset) {
    const extent *around = &of->extents.at[of->extents.count - 1];
    while (around->offset > offset) around--;
    return around;
}

static inline char *space_address(const space *of, size_t offset) {
    const extent *around = space_extent(of, offset);
    return around->memory + (offset - around->offset);
}

/* False if the address is in no extent. */
static inline bool space_offset(const space *of, uintptr_t address, size_t *offset) {
    for (const extent *each = of->extents.at; each < of->extents.at + of->extents.count; each++) {
        if (address - (uintptr_t)each->memory >= each->size) continue;
        *offset = each->offset + (address - (uintptr_t)each->memory);
        return true;
    }
    return false;
}

static inline size_t space_end(const space *of) {
    const extent *last = of->extents.count ? &of->extents.at[of->extents.count - 1] : NULL;
    return last ? last->offset + last->size : 0;
}

static inline size_t space_bytes(const space *of) {
    size_t bytes = 0;
    for (size_t i = 0; i < of->extents.count; i++) bytes += of->extents.at[i].size;
    return bytes;
}

/* Whether enough has been freed to pay for a sweep. */
bool space_wants_sweep(const space *of);

/* Makes gaps of all that lies outside the taken spans, but not where that meets a linked one. It
 * sorts both. */
um_status space_sweep(space *of, range_list *taken, range_list *linked);

/* Forgets all gaps until the next sweep, which it calls for. */
void space_forget(space *of);

/* Takes bytes out of a gap, at an offset that leaves that remainder by a power of two. */
bool space_take(space *from, size_t size, size_t modulus, size_t remainder, size_t *offset);

/* An extent without memory yet, for `used` bytes and, after the first, some to grow into. */
extent space_plan_extent(const space *of, size_t used);
um_status space_add_extent(space *to, extent added, size_t used);
void space_remove_extent(space *from, size_t position);

void space_release(space *done);

#endif
