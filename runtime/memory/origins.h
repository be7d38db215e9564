/* The types and sites of blocks, each kept once, in copies that outlast a dlclose. */
#ifndef UM_MEMORY_ORIGINS_H
#define UM_MEMORY_ORIGINS_H

#include "memory/records.h"

/* The addresses are compared and never read. A later library may be loaded at the same place, so
 * the type's own numbers are part of the key. */
typedef struct origin_key {
    const void *subject; /* a um_type, or the origin of a block that is being deleted */
    um_site site;
    uint64_t identity;
} origin_key;

typedef struct interned {
    block_origin origin;
    origin_key key;
    atomic_bool is_stale; /* its key named something in a library that is gone */
    struct interned *next;
} interned;

/* Chains only grow, at their heads, so they need no lock. A race leaves a harmless twin. */
enum { ORIGIN_BUCKET_BITS = 12 };
extern interned *_Atomic origin_buckets[1 << ORIGIN_BUCKET_BITS];

static inline interned *_Atomic *origin_bucket(origin_key key) {
    const uint64_t mixed = ((uintptr_t)key.subject ^ (uintptr_t)key.site.file) + key.site.line;
    return &origin_buckets[(mixed * 0x9e3779b97f4a7c15U) >> (64 - ORIGIN_BUCKET_BITS)];
}

static inline const block_origin *origin_look_up(origin_key key) {
    const interned *at = atomic_load_explicit(origin_bucket(key), memory_order_acquire);
    for (; at; at = at->next)
        if (at->key.subject == key.subject && at->key.site.line == key.site.line &&
            at->key.site.file == key.site.file && at->key.identity == key.identity &&
            !atomic_load_explicit(&at->is_stale, memory_order_relaxed))
            return &at->origin;
    return NULL;
}

static inline uint64_t type_identity(const um_type *type) {
    return type->id ^ type->fingerprint;
}

/* These two give NULL for an origin that has not been interned. */
static inline const block_origin *origin_of_new(const um_type *type, um_site site) {
    return origin_look_up((origin_key){type, site, type_identity(type)});
}

static inline const block_origin *origin_of_deleted(const block_origin *made, um_site site) {
    return origin_look_up((origin_key){made, site, 0});
}

/* These two add it if need be. NULL if memory has run out. */
const block_origin *origin_intern_new(const um_type *type, um_site site);

/* `made` itself, whose deleted_at names no place, if memory has run out. */
const block_origin *origin_intern_deleted(const block_origin *made, um_site site);

/* The library at that address is being unloaded. */
void origins_forget_library(const void *address);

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
