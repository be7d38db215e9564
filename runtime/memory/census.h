/* Going through all live blocks. */
#ifndef UM_MEMORY_CENSUS_H
#define UM_MEMORY_CENSUS_H

#include "base/text.h"
#include "memory/memory.h"

typedef void census_fn(void *user, const block *live);

/* No block is made or deleted meanwhile, so visit makes and deletes none either. */
void census_take(census_fn *visit, void *user);

/* Adds the live bytes and the largest types to a message. */
void census_describe(text *out);

#endif
