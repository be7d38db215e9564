/* The range table: all that a copy knows about its graph. Each edge has its host address, live
 * size, room and offset in the image, and keeps its number for as long as it is in the graph.
 *
 * What table_is_valid checks:
 *  1. Every edge but the root's and the retired has a parent that is a holder.
 *  2. Each order is sorted, and holds just the edges that belong in it.
 *  3. Ranges overlap in the image just as they do on the host, and lie within an extent.
 *  4. A range that is EDGE_INSIDE lies within one that is not.
 *  5. A window's flags tell at least what lies in it, and has_overlaps is set if any do.
 *  6. A solid window is covered by live ranges that lie where it says, and any headers between. */
#ifndef UM_IMAGE_TABLE_H
#define UM_IMAGE_TABLE_H

#include "image/solids.h"

enum {
    WINDOW_HAS_ROOM = 1 << 0,
    WINDOW_HAS_LIVE = 1 << 1,
    WINDOW_HAS_WRITABLE = 1 << 2,   /* live bytes that a pull brings back */
    WINDOW_HAS_SHAPE = 1 << 3,      /* bytes that a walk reads */
    WINDOW_HAS_CONDITIONS = 1 << 4, /* links that may be dead */
    WINDOW_HAS_HOST_FIELDS = 1 << 5
};

/* What a call in progress has made of an edge. Between calls, all are FATE_OUTSIDE. */
typedef enum fate {
    FATE_OUTSIDE,   /* the call's part */
    FATE_CONFIRMED, /* outside, and seen to be unchanged */
    FATE_DOUBTED,   /* not met so far */
    FATE_KEPT,
    FATE_DROPPED,
    FATE_INHERITED, /* an added edge takes its number, and its children */
    FATE_HELD       /* the same from outside the part, so it must come to lie where it was */
} fate;

/* A pointer of an object that has left the graph, inside what is now plain data, as in an arena of
 * bytes. The two sides have their own bits for it until those bytes are pushed. */
typedef struct buried_pointer {
    size_t offset;
    const char *on_device, *on_host;
} buried_pointer;

typedef struct table {
    graph graph; /* an edge without a type is unused */
    order by_parent, by_host, by_offset;
    /* A short cut past by_parent: for each holder, its first link if the others follow that by
     * number, in the order of their slots; NO_EDGE if it has none; otherwise 0. */
    VECTOR(uint32_t) first_links;
    VECTOR(buried_pointer) buried; /* their windows have WINDOW_HAS_SHAPE */
    VECTOR(uint32_t) unused;
    VECTOR(uint8_t) fates;
    VECTOR(uint8_t) windows;
    solid_list solids;
    size_t retired_count;
    bool lacks_crossings; /* true only if no view is one that table_view_crosses */
    bool has_overlaps;    /* false only if no two ranges in by_offset do */
} table;

/* The caller walks into its graph. NULL after a failure. */
table *table_create(void);
void table_destroy(table *done);

static inline edge *table_edge(const table *in, size_t index) {
    return &in->graph.edges.at[index];
}

static inline size_t table_root_offset(const table *of) {
    return edge_offset(of->graph.edges.at);
}

static inline bool table_window_has(const table *in, size_t window, unsigned flags) {
    return window < in->windows.count && in->windows.at[window] & flags;
}

/* Where the host has a span, if that lies in one solid window that no range with links overlaps. */
static inline solid_window table_solid(const table *in, span bytes) {
    const size_t window = bytes.offset / WINDOW_SIZE;
    const size_t lead = bytes.offset % WINDOW_SIZE;
    if (window >= in->solids.count || !in->solids.at[window].host ||
        lead + bytes.size > WINDOW_SIZE || table_window_has(in, window, WINDOW_HAS_SHAPE))
        return (solid_window){0};
    solid_window found = in->solids.at[window];
    found.host += lead;
    return found;
}

/* Whether a range that is neither empty nor retired starts there. */
bool table_starts_range(const table *in, size_t offset);

/* An edge that leads to that offset; or NULL. */
static inline const edge *table_find_link(const table *in, size_t offset) {
    search around = {0};
    search_for(&around, &in->by_offset, offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;)
        if (edge_offset(table_edge(in, i)) == offset && !edge_is_retired(table_edge(in, i)))
            return table_edge(in, i);
    return NULL;
}

/* Where a range's elements start, from its target: for a tail, past the head of its struct. */
size_t table_head(const table *in, const edge *of);

/* Keeps those of the buried pointers that lie in the table's plain data. */
void table_sift_buried(table *of);

/* Whether the edge is a UM_VIEW_OF that has run on from its base's range into one that touches. */
bool table_view_crosses(const table *in, const edge *view);

/* Whether any pointer to its struct is not to const. The table's orders must be filled. */
bool table_may_write_tail(const table *in, const edge *tail);

/* Whether a pull writes the range. */
static inline bool table_is_writable(const table *in, const edge *of) {
    if (of->type->kind == UM_KIND_TAIL && !edge_is_retired(of)) return table_may_write_tail(in, of);
    return !(of->type->flags & UM_IS_CONST);
}

/* Notes the graph_lead of each edge that has none noted, while its slot still tells. */
um_status table_keep_leads(table *of);

/* Of two edges to one range, each becomes the other's link, and keeps its own children. */
um_status table_swap_links(table *in, size_t first, size_t second);

/* Adds to the windows' flags what the edges from `first` on call for. */
void table_mark_windows(table *of, size_t first);

/* Sets them anew, since a revision only adds to them. */
void table_refresh_windows(table *of);

bool table_is_valid(const table *checked, const space *in);

#endif
