#include "memory/origins.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

typedef struct interned_new {
    interned head;
    um_type remains;
    const um_type *anchor; /* the part of the type that lies in a library; or NULL */
    uint64_t anchor_identity;
    char strings[];
} interned_new;

interned *_Atomic origin_buckets[1 << ORIGIN_BUCKET_BITS];

static const block_origin *publish(interned *made) {
    interned *_Atomic *bucket = origin_bucket(made->key);
    made->next = atomic_load(bucket);
    while (!atomic_compare_exchange_weak(bucket, &made->next, made)) {
    }
    return &made->origin;
}

static bool is_in_library(const um_type *type) {
    Dl_info library;
    return dladdr(type, &library) != 0;
}

const block_origin *origin_intern_new(const um_type *type, um_site site) {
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
    made->anchor_identity = made->anchor ? type_identity(made->anchor) : 0;

    made->head = (interned){.key = {type, site, type_identity(type)},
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

const block_origin *origin_intern_deleted(const block_origin *made, um_site site) {
    const char *file = site_file(site);
    interned *deleted = malloc(sizeof *deleted + strlen(file) + 1);
    if (!deleted) return made;
    char *copy = (char *)(deleted + 1);
    stpcpy(copy, file);
    *deleted = (interned){.origin = *made, .key = {made, site, 0}};
    deleted->origin.deleted_at = (um_site){copy, site.line};
    return publish(deleted);
}

bool origin_type_is_loaded(const block_origin *made) {
    const interned_new *known =
        (const interned_new *)((const char *)made->remains - offsetof(interned_new, remains));
    return !known->anchor ||
           (is_in_library(known->anchor) && type_identity(known->anchor) == known->anchor_identity);
}
