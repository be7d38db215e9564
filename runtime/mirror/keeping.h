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

/* Whether any young block has a UM_FINI. */
bool keeping_has_young_hooks(const mirror *of);

/* Whether a part holds the host's block that lies at that offset, or a pointer to it. */
bool block_is_in_part(const table *in, size_t offset, const char *host, const route *part);

static inline bool doom_is_in_part(const mirror *of, const doom *asked, const route *part) {
    return asked->host && block_is_in_part(of->table, asked->offset, asked->host, part);
}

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
