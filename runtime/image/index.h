/* Builds a plan's pieces, patches and rooms, from ranges that have their offsets. Several threads
 * may each write a stretch of the image. */
#ifndef UM_IMAGE_INDEX_H
#define UM_IMAGE_INDEX_H

#include "image/plan.h"

/* One stretch's share of a list: first how many ranges may add to it, then what they have added. */
typedef struct list_share {
    size_t first, count;
} list_share;

/* Starts zeroed. It is told of each range twice: index_expect, and after index_open, index_add. */
typedef struct index_writer {
    size_t size; /* of its stretch, which the caller sets before index_open */
    list_share pieces[PIECE_KINDS], rooms;
    size_t covered[PIECE_KINDS]; /* where its last piece ends */
    size_t counted[PIECE_KINDS]; /* how many of its pieces their windows know of */
} index_writer;

static inline piece_kind piece_kind_of(const range *of) {
    return of->flags & RANGE_CONST ? PIECES_CONST : PIECES_WRITABLE;
}

static inline void index_expect(index_writer *writer, const range *coming) {
    writer->pieces[piece_kind_of(coming)].count++;
    writer->rooms.count++;
}

/* Gives each writer its shares. They are in the order of their stretches, which end by `end`. */
um_status index_open(plan *of, index_writer *writers, size_t count, size_t end);

/* Takes a writer's ranges by rising offset. */
void index_add(plan *of, index_writer *writer, const range *added, const char *host, size_t offset);

/* Once every edge has its offset. */
um_status index_close(plan *of, index_writer *writers, size_t count);

#endif
