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
    union {
        char *memory;  /* where its bytes come from, or go */
        size_t offset; /* in a clone's block, until there is one */
    };
    size_t position, size;
    uint32_t grid;  /* a power of two, plus the remainder that its address leaves by that */
    uint32_t first; /* for a packer: its first range */
} part;

/* Room in which no range is live. */
typedef struct spare {
    size_t position, size;
    size_t total; /* the size of this and all before it */
} spare;

typedef VECTOR(spare) spare_list; /* by rising position */

/* The size of the first `count`. */
static inline size_t spares_size(const spare_list *of, size_t count) {
    return count ? of->at[count - 1].total : 0;
}

static inline um_status spares_add(spare_list *to, size_t position, size_t size) {
    const spare added = {position, size, spares_size(to, to->count) + size};
    VECTOR_PUSH(*to, added);
    return UM_OK;
}

typedef struct outline {
    size_t count, root; /* how many objects the root is, and its position */
    VECTOR(part) parts;
    size_t structured_count; /* the first parts; the others hold nothing but numbers */
    spare_list spares;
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

static inline size_t outline_spare_size(const outline *of) {
    return spares_size(&of->spares, of->spares.count);
}

static inline size_t outline_stored_size(const outline *of) {
    return outline_end(of) - (of->parts.count - 1) - outline_spare_size(of);
}

/* Of the parts before the one with that index. */
size_t outline_stored_before(const outline *of, size_t index);

size_t outline_search(const outline *in, size_t position);

/* The index of the last part that starts at or before the position, or else 0. It is usually the
 * one found before, or the next. */
static inline size_t outline_find(const outline *in, size_t position, size_t before) {
    for (size_t i = before; i < before + 2 && i < in->parts.count; i++)
        if (position - in->parts.at[i].position <= in->parts.at[i].size) return i;
    return outline_search(in, position);
}

/* A place among the stored bytes: its part, the spare room that comes next, and its position. */
typedef struct stored_cursor {
    size_t part, spare, position;
} stored_cursor;

/* At the stored byte with that number, which there must be. */
stored_cursor outline_seek(const outline *in, size_t offset);

static inline char *outline_memory(const outline *in, stored_cursor at) {
    const part *around = &in->parts.at[at.part];
    return around->memory + (at.position - around->position);
}

/* How many stored bytes lie in a row from the cursor on, which it moves to the next that may. */
static inline size_t outline_advance(const outline *in, stored_cursor *at) {
    const size_t start = at->position;
    const size_t end = part_end(&in->parts.at[at->part]);
    if (at->spare < in->spares.count && in->spares.at[at->spare].position < end) {
        const spare *next = &in->spares.at[at->spare++];
        at->position = next->position + next->size;
        return next->position - start;
    }
    at->part++;
    at->position = end + 1;
    return end - start;
}

/* As much as a short array has, so that there is no branch on its size. */
static inline void prefetch_array(const char *start) {
    for (ptrdiff_t line = 0; line < 6 * 64; line += 64) prefetch(shift_pointer(start, line));
}

void outline_release(outline *done);

/* ---- What the format makes of a graph's segment ---- */

/* Sets the offset of every view from those of the ranges. Fails for one that points out of them. */
um_status segments_place_views(graph *of, const range_list *by_address);

/* Its size as a part, which includes the padding that its types promise. */
static inline size_t segment_extent(const segment *of) {
    return of->size > 0 && of->align > of->reach ? of->align : of->reach;
}

/* Whether what it leads to has links, sentinels or bytes that do not count. */
static inline bool link_is_structured(const um_type *link) {
    return link->element->flags & UM_HAS_HOLES || type_is(link, KINDS_SENTINEL);
}

static inline bool segment_is_structured(const graph *in, const range_list *ranges,
                                         const segment *of) {
    for (size_t i = of->first; i < of->end; i++)
        if (link_is_structured(in->edges.at[ranges->at[i].edge].type)) return true;
    return segment_extent(of) > of->size;
}

/* Adds the room in which no range is live, for a segment at that position. */
static inline um_status segment_add_spares(const graph *in, const range_list *ranges,
                                           const segment *of, size_t position, spare_list *spares) {
    size_t covered = 0;
    for (const range *each = ranges->at + of->first; each < ranges->at + of->end; each++) {
        const size_t lead = each->key - of->start;
        const size_t live = range_live(in, each);
        if (live == 0) continue;
        if (lead > covered) TRY(spares_add(spares, position + covered, lead - covered));
        if (lead + live > covered) covered = lead + live;
    }
    return of->size > covered ? spares_add(spares, position + covered, of->size - covered) : UM_OK;
}

#endif
