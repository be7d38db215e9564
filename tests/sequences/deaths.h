/* Blocks that kernels delete, with what they own, until a pull settles or a push undoes that. They
 * stay held for as long, but nothing new may point into them. */
#ifndef SEQUENCES_DEATHS_H
#define SEQUENCES_DEATHS_H

#include "survey.h"

/* Has a kernel delete a few of the blocks that the device's graph does not lead to. */
void delete_unlinked(void);

/* Whether it lies in such a block. */
bool is_deleted(const range *r);
bool is_deleted_by_name(const range *r);

/* A held range that starts such a block of the host's; or NULL. */
const range *pick_deleted(kind of);

void move_deleted(uintptr_t from, uintptr_t to);

/* The host is about to free this block; returns false if it must leave that to a pull. */
bool may_host_free(const range *block);

/* Readies the host for a pull; returns false if a correct program would have to push instead. */
bool prepare_to_settle(void);

/* Whether only some of the host's blocks that go together lie in the part. */
bool splits_a_deletion(const ranges *part);

/* After a pull of the part, or with NULL of all: just what was due must have been released. */
void settle_deletions(const ranges *part);

/* After a push of all; and of a part, which has replaced some ranges. The second returns whether
 * the fate of each deletion is known. */
void forget_deletions(void);
bool undo_deletions(const ranges *pushed, const ranges *replaced);

#endif
