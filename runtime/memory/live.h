/* Going through all live blocks. */
#ifndef UM_MEMORY_LIVE_H
#define UM_MEMORY_LIVE_H

#include "base/text.h"
#include "memory/records.h"

/* No block is made or deleted meanwhile, so visit makes and deletes none either. */
void live_blocks_visit(block_visitor *visit, void *user);

/* Adds the live bytes and the largest types to a message. */
void live_blocks_describe(text *out);

#endif
