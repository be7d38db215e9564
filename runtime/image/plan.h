/* How a graph is laid out as one image, and the copies and pointer patches that fill it. */
#ifndef UM_IMAGE_PLAN_H
#define UM_IMAGE_PLAN_H

#include "walk/ranges.h"
#include "walk/rooms.h"

/* An image is filled one window at a time, by any thread and in any order. */
enum { WINDOW_SIZE = 1 << 16 };

/* Live bytes of the host's, within one window. */
typedef struct __attribute__((packed, aligned(4))) piece {
    const char *host;
    uint16_t first, last;
} piece;

/* A pointer in a window. One that straddles two windows is in both. */
typedef struct patch {
    int64_t at : 24;
    uint64_t target : 40; /* in the image */
} patch;

typedef enum piece_kind { PIECES_WRITABLE, PIECES_CONST, PIECE_KINDS } piece_kind;

/* Its pieces and patches end where the next window's begin. */
typedef struct window {
    uint32_t first_piece[PIECE_KINDS];
    uint32_t first_patch;
    bool is_shape; /* a walk reads some of it */
} window;

typedef struct plan {
    graph graph;
    size_t size, align;
    VECTOR(window) windows; /* and one more at the end */
    VECTOR(piece) pieces[PIECE_KINDS];
    VECTOR(patch) patches;
    bool keeps_rooms;
    rooms rooms;
} plan;

/* The caller walks into its graph, then lays it out or indexes it. NULL after a failure. */
plan *plan_create(bool keeps_rooms);
void plan_destroy(plan *done);

/* Gives up spare memory, for a plan that is to be kept. */
void plan_fit(plan *kept);

static inline size_t plan_root_offset(const plan *of) {
    return edge_offset(of->graph.edges.at);
}

static inline size_t plan_window_count(const plan *of) {
    return of->windows.count - 1;
}

/* ---- Layout ---- */

typedef struct layout_rules {
    /* In a graph without views, single structs may touch, and odd rows lose alignment that their
     * type does not ask for. */
    bool is_dense;
    size_t bulk_align; /* where ranges that no walk reads begin, if they are at least that large */

    /* For an image whose first bytes are already allocated; otherwise home_size is 0. The root
     * keeps its offset, and what does not fit in the home starts at the next window after it. */
    size_t home_size, home_align, root_offset;
} layout_rules;

/* A memory tool needs room after a segment for an overrun by one element. */
static inline size_t layout_tool_gap(size_t item_size) {
    return 32 + (item_size < 4096 ? item_size : 4096);
}

/* Places the root's segment, then those that a walk reads, then the rest; and indexes them. */
um_status plan_lay_out(plan *of, const layout_rules *rules);

/* Offsets from here on belong to no image yet. */
#define UNPLACED_OFFSET ((size_t)1 << 39)

/* Gives each segment the offset that it has in `old`, if it still fits there. The rest go from
 * UNPLACED_OFFSET on, and take *added bytes. Does not index. */
um_status plan_lay_over(plan *of, const graph *old, size_t *added);

/* Makes the pieces and patches of a graph whose edges have their offsets. */
um_status plan_index(plan *of);

/* ---- Copying ---- */

/* Some of an image, in memory. */
typedef struct extent {
    size_t offset, size;
    char *memory;
} extent;

/* The extents of an image, by rising offset. The first is at 0. */
typedef VECTOR(extent) image_map;

char *image_address(const image_map *map, size_t offset);

/* False if the address is in no extent. */
static inline bool image_offset(const image_map *map, uintptr_t address, size_t *offset) {
    for (const extent *each = map->at; each < map->at + map->count; each++) {
        if (address - (uintptr_t)each->memory >= each->size) continue;
        *offset = each->offset + (address - (uintptr_t)each->memory);
        return true;
    }
    return false;
}

/* The last window may be short. */
static inline size_t plan_window_size(const plan *of, size_t index) {
    const size_t left = of->size - index * WINDOW_SIZE;
    return left < WINDOW_SIZE ? left : WINDOW_SIZE;
}

static inline bool plan_has_pieces(const plan *of, size_t index, piece_kind kind) {
    return index < plan_window_count(of) &&
           of->windows.at[index].first_piece[kind] < of->windows.at[index + 1].first_piece[kind];
}

/* Whether the span touches a window that a walk reads. */
bool plan_has_shape_in(const plan *of, span bytes);

/* Whether the image's byte at this offset is a copy of the host's at this address. */
bool plan_copies_from(const plan *of, size_t offset, const char *host);

/* Fills a window from the host: live bytes, pointers as they are in `map`, and zeros. */
void plan_gather(const plan *of, size_t index, const image_map *map, char *bytes);

/* The same for a stage that is one of many. A GPU reads memory much faster than it reads lines that
 * many cores have changed in their caches. */
void plan_gather_past_caches(const plan *of, size_t index, const image_map *map, char *bytes);

/* Writes bytes `from` to `end` - 1 of a window to the host, where they are writable and differ. */
void plan_scatter(const plan *of, size_t index, const char *bytes, size_t from, size_t end);

#endif
