/* A mirror as the keeper of what kernels make and delete in it. Its nurseries are extents of its
 * space. Their blocks stay young, and deletions stay dooms, until a pull settles or a push undoes
 * them. */
#ifndef UM_MIRROR_KEEPING_H
#define UM_MIRROR_KEEPING_H

#include "mirror/session.h"

extern const keeper_calls mirror_keeping;

/* The nursery that an offset of the image lies in, and the offset within that; or NULL. */
nursery *keeping_find_nursery(const mirror *of, size_t offset, size_t *within);

size_t keeping_offset_of(const mirror *of, const nursery *in);

/* Before the rest of a pull, or of the push of a part, asks about young blocks. */
um_status keeping_read_records(const mirror *of);

/* Whether a part holds the doomed range, or a pointer to it. */
bool doom_is_in_part(const mirror *of, const doom *asked, const route *part);

/* Whether the block at that offset has been pushed, or made, since the deletion. A stale pointer
 * may lead there. */
bool doom_spares(const mirror *of, const doom *asked, size_t offset);

/* For a block that comes home while deletions wait, with the tag of its birth. The caller has
 * reserved room in `spared`. */
void keeping_spare_young(mirror *of, size_t offset, uint32_t tag);

/* Before doom_spares, once more are spared. */
um_status keeping_sort_spared(mirror *of);

/* Drops the dooms that are marked as settled. */
void keeping_sift_dooms(mirror *of);

/* Ends the older nurseries that have no young blocks. It frees extents, so the call must be done
 * with its route. */
void keeping_tidy(mirror *of);

/* Before a revision is committed. */
um_status keeping_note_revision(mirror *of, const revision *change, bool is_part);

/* After a push, which has overwritten what kernels did: to all, if `part` is NULL. */
um_status keeping_undo(mirror *of, const route *part);

/* Before a whole push of this graph, which ends the young blocks: no UM_DEVICE may lead to one,
 * nor may an outsider. */
um_status keeping_refuse_young_targets(mirror *of, const graph *pushed);

#endif
