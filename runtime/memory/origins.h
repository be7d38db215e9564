/* The types and sites of blocks, each kept once, in copies that outlast a dlclose. */
#ifndef UM_MEMORY_ORIGINS_H
#define UM_MEMORY_ORIGINS_H

#include "memory/memory.h"

/* NULL if memory has run out. */
const block_origin *origin_of_new(const um_type *type, um_site site);

/* `made` itself, whose deleted_at names no place, if memory has run out. */
const block_origin *origin_of_deleted(const block_origin *made, um_site site);

/* False once the library that described the type has been unloaded. */
bool origin_type_is_loaded(const block_origin *made);

/* The origin of one block with an attachment, on the host heap until the block is deleted. */
typedef struct own_origin {
    block_origin origin;
    const block_origin *shared;
    span *parts; /* as given to block_restrict; or NULL */
    size_t part_count;
} own_origin;

/* NULL for a block without an attachment. */
static inline own_origin *own_origin_of(const block *of) {
    const block_origin *known = record_origin(of->record);
    return known->attached ? (own_origin *)known : NULL;
}

#endif
