/* Lots: memory in which kernels place blocks, which are then added to um's records where they lie.
 * Deleting one frees no memory, until whoever places blocks there sweeps the lot. */
#ifndef UM_MEMORY_LOTS_H
#define UM_MEMORY_LOTS_H

#include "memory/records.h"

um_status lot_create(int device, um_space space, size_t size, lot **made);

/* At a multiple of UM_GRAIN_. One thread at a time adds, sweeps and closes. */
um_status lot_add_block(lot *to, span bytes, const um_type *type, um_site site, block_role role);

/* Tells of the live blocks, by rising address, and forgets the deleted ones. The device may still
 * be using those. */
void lot_sweep(lot *swept, block_visitor *visit, void *user);

/* No more blocks will be added, so a trim may free it once it is empty. */
void lot_close(lot *done);

/* ---- For the rest of this folder ---- */

/* Before a block's record says that it is deleted; and after, once it is not held. */
void lot_prepare_delete(const block *doomed);
void lot_count_deleted(const block *doomed);

void lots_visit(block_visitor *visit, void *user);
void lots_trim(void);

#endif
