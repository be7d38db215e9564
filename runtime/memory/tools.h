/* Shows ASan, LeakSanitizer, valgrind and compute-sanitizer the blocks inside um's chunks. */
#ifndef UM_MEMORY_TOOLS_H
#define UM_MEMORY_TOOLS_H

#include "memory/records.h"

/* Settled by tools_look, before the first block is made. */
extern _Atomic bool has_tool;

/* After backend_enter, with no lock held. */
void tools_look(void);

void tools_add_chunk(const chunk *added);
void tools_remove_chunk(const chunk *removed);

/* ---- The rest is called only if there is a tool ---- */

/* The bytes that are kept clear after a block. */
size_t tools_redzone(const um_type *type);

void tools_add_block(const block *added);

/* No lock is held. While kernels may still use the block, the host's tools go on allowing it. */
void tools_remove_block(const block *removed);
void tools_lose_block(const block *lost);

#endif
