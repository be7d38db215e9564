#include "memory/origins.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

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
    struct interned *next;
} interned;

typedef struct interned_new {
    interned head;
    um_type remains;
    const um_type *anchor; /* the part of the type that lies in a library; or NULL */
    uint64_t anchor_identity;
    char strings[];
} interned_new;

/* Chains only grow, at their heads, so they need no lock. A race leaves a harmless twin. */
enum { BUCKET_BITS = 12 };
static interned *_Atomic buckets[1 << BUCKET_BITS];

static interned *_Atomic *bucket_of(origin_key key) {
    const uint64_t mixed = (uintptr_t)key.subject + (uintptr_t)key.site.file * 31 + key.site.line;
    return &buckets[(mixed * 0x9e3779b97f4a7c15U) >> (64 - BUCKET_BITS)];
}

static inline const block_origin *look_up(origin_key key) {
    const interned *at = atomic_load_explicit(bucket_of(key), memory_order_acquire);
    for (; at; at = at->next)
        if (at->key.subject == key.subject && at->key.site.line == key.site.line &&
            at->key.site.file == key.site.file && at->key.identity == key.identity)
            return &at->origin;
    return NULL;
}

static const block_origin *publish(interned *made) {
    interned *_Atomic *bucket = bucket_of(made->key);
    made->next = atomic_load(bucket);
    while (!atomic_compare_exchange_weak(bucket, &made->next, made)) {
    }
    return &made->origin;
}

static uint64_t identity_of(const um_type *type) {
    return type->id ^ type->fingerprint;
}

static bool is_in_library(const um_type *type) {
    Dl_info library;
    return dladdr(type, &library) != 0;
}

__attribute__((noinline)) static const block_origin *intern_new(const um_type *type, um_site site) {
    const char *file = site_file(site);
    interned_new *made = malloc(sizeof *made + strlen(file) + strlen(type->name) + 2);
    if (!made) return NULL;
    char *name = stpcpy(made->strings, file) + 1;
    stpcpy(name, type->name);
    made->remains = (um_type){.name = name,
                              .size = type->size,
                              .head = type->size,
                              .align = type->align,
                              .id = type->id,
                              .fingerprint = type->fingerprint};

    /* Descriptions of pointers are made on the heap, and lead to one that was generated. */
    made->anchor = type;
    while (made->anchor && !is_in_library(made->anchor)) made->anchor = made->anchor->element;
    made->anchor_identity = made->anchor ? identity_of(made->anchor) : 0;

    made->head = (interned){.key = {type, site, identity_of(type)},
                            .origin = {.type = type,
                                       .remains = &made->remains,
                                       .made_at = {made->strings, site.line},
                                       .deleted_at = {"?", 0}}};
    /* The copy says all there is to say of a number, and so the block can outlive the library. */
    if (type->kind == UM_KIND_DATA) {
        made->remains.flags = type->flags;
        made->head.origin.type = &made->remains;
        made->anchor = NULL;
    }
    return publish(&made->head);
}

const block_origin *origin_of_new(const um_type *type, um_site site) {
    const block_origin *known = look_up((origin_key){type, site, identity_of(type)});
    return known ? known : intern_new(type, site);
}

__attribute__((noinline)) static const block_origin *intern_deleted(const block_origin *made,
                                                                    um_site site) {
    const char *file = site_file(site);
    interned *deleted = malloc(sizeof *deleted + strlen(file) + 1);
    if (!deleted) return made;
    char *copy = (char *)(deleted + 1);
    stpcpy(copy, file);
    *deleted = (interned){.origin = *made, .key = {made, site, 0}};
    deleted->origin.deleted_at = (um_site){copy, site.line};
    return publish(deleted);
}

const block_origin *origin_of_deleted(const block_origin *made, um_site site) {
    const block_origin *known = look_up((origin_key){made, site, 0});
    return known ? known : intern_deleted(made, site);
}

bool origin_type_is_loaded(const block_origin *made) {
    const interned_new *known =
        (const interned_new *)((const char *)made->remains - offsetof(interned_new, remains));
    return !known->anchor ||
           (is_in_library(known->anchor) && identity_of(known->anchor) == known->anchor_identity);
}
