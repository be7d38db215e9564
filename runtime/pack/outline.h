/* An image's segments, and the spare room in them. They lie in a space of positions, in order and
 * apart, so the position just past one is in no other. */
#ifndef UM_PACK_OUTLINE_H
#define UM_PACK_OUTLINE_H

#include "base/error.h"
#include "walk/path.h"
#include "walk/ranges.h"
#include "walk/scan.h"

/* A segment of the graph, as the image has it. */
typedef struct part {
    char *memory; /* where its bytes come from, or go */
    size_t position, size;
    uint32_t grid;  /* a power of two, plus the remainder that its address leaves by that */
    uint32_t first; /* for a packer: its first range */
} part;

typedef VECTOR(span) span_list;

typedef struct outline {
    size_t count, root; /* how many objects the root is, and its position */
    VECTOR(part) parts;
    size_t structured_count; /* the first parts; the others hold nothing but numbers */
    span_list spares;        /* by rising position */
    size_t spare_size;
} outline;

static inline size_t part_end(const part *of) {
    return of->position + of->size;
}

static inline size_t part_align(const part *of) {
    return (size_t)1 << (31 - __builtin_clz(of->grid));
}

static inline size_t part_phase(const part *of) {
    return of->grid - part_align(of);
}

/* Just past the last structured part; or 0. */
static inline size_t outline_structured_end(const outline *of) {
    return of->structured_count ? part_end(&of->parts.at[of->structured_count - 1]) : 0;
}

static inline size_t outline_end(const outline *of) {
    return part_end(&of->parts.at[of->parts.count - 1]);
}

/* While each part starts one position after the end of the last. */
static inline size_t outline_stored_size(const outline *of) {
    return outline_end(of) - (of->parts.count - 1) - of->spare_size;
}

size_t outline_search(const outline *in, size_t position);

/* The index of the last part that starts at or before the position, or else 0. It is usually the
 * one found before, or the next. */
static inline size_t outline_find(const outline *in, size_t position, size_t before) {
    for (size_t i = before; i < before + 2 && i < in->parts.count; i++)
        if (position - in->parts.at[i].position <= in->parts.at[i].size) return i;
    return outline_search(in, position);
}

/* Goes through all parts, each as stored bytes and the spare room after them. Starts zeroed. */
typedef struct stretch_cursor {
    size_t part, spare, done;
    char *memory;
    size_t stored_size, spare_size;
} stretch_cursor;

static inline bool outline_next(const outline *in, stretch_cursor *at) {
    if (at->part == in->parts.count) return false;
    const part *whole = &in->parts.at[at->part];
    span spare = {part_end(whole), 0};
    if (at->spare < in->spares.count && in->spares.at[at->spare].offset < spare.offset)
        spare = in->spares.at[at->spare++];
    at->memory = whole->memory + at->done;
    at->stored_size = spare.offset - whole->position - at->done;
    at->spare_size = spare.size;
    at->done += at->stored_size + spare.size;
    if (at->done == whole->size) {
        at->part++;
        at->done = 0;
    }
    return true;
}

void outline_release(outline *done);

/* ---- What the format makes of a graph's segment ---- */

/* Sets the offset of every view from those of the ranges. Fails for one that points out of them. */
um_status segments_place_views(graph *of, const range_list *by_address);

/* Its size as a part, which includes the padding that its types promise. */
static inline size_t segment_extent(const segment *of) {
    return of->size > 0 && of->align > of->reach ? of->align : of->reach;
}

/* Whether it has links, sentinels or bytes that do not count. */
static inline bool segment_is_structured(const graph *in, const range_list *ranges,
                                         const segment *of) {
    for (size_t i = of->first; i < of->end; i++) {
        const um_type *type = in->edges.at[ranges->at[i].edge].type;
        if (type->element->flags & UM_HAS_HOLES || type_is(type, KINDS_SENTINEL)) return true;
    }
    return segment_extent(of) > of->size;
}

/* Adds the room in which no range is live, for a segment at that position. */
static inline um_status segment_add_spares(const graph *in, const range_list *ranges,
                                           const segment *of, size_t position, span_list *spares) {
    size_t covered = 0;
    for (const range *each = ranges->at + of->first; each < ranges->at + of->end; each++) {
        const size_t lead = each->key - of->start;
        const size_t live = range_live(in, each);
        if (live == 0) continue;
        if (lead > covered) VECTOR_PUSH(*spares, (span){position + covered, lead - covered});
        if (lead + live > covered) covered = lead + live;
    }
    if (of->size > covered) VECTOR_PUSH(*spares, (span){position + covered, of->size - covered});
    return UM_OK;
}

#endif
