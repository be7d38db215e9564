#include "memory/origins.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

typedef struct interned_new {
    interned head;
    um_type remains;
    const char *library; /* where the one that describes the type starts; or NULL */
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

static const char *library_at(const void *address) {
    Dl_info library;
    return dladdr(address, &library) ? library.dli_fbase : NULL;
}

const block_origin *origin_intern_new(const um_type *type, um_site site) {
    const block_origin *known = origin_of_new(type, site);
    if (known) return known;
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
    made->library = NULL;
    for (const um_type *part = type; part && !made->library; part = part->element)
        made->library = library_at(part);

    made->head = (interned){.key = {type, site, type_identity(type)},
                            .origin = {.type = type,
                                       .remains = &made->remains,
                                       .made_at = {made->strings, site.line},
                                       .deleted_at = {"?", 0}}};
    /* The copy says all there is to say of these, and so the block can outlive the library. */
    if (type->kind == UM_KIND_DATA || type->kind == UM_KIND_FUNCTION) {
        made->remains.kind = type->kind;
        made->remains.flags = type->flags;
        made->head.origin.type = &made->remains;
        made->library = NULL;
    }
    return publish(&made->head);
}

const block_origin *origin_intern_deleted(const block_origin *made, um_site site) {
    const block_origin *known = origin_of_deleted(made, site);
    if (known) return known;
    const char *file = site_file(site);
    interned *deleted = malloc(sizeof *deleted + strlen(file) + 1);
    if (!deleted) return made;
    char *copy = (char *)(deleted + 1);
    stpcpy(copy, file);
    *deleted = (interned){.origin = *made, .key = {made, site, 0}};
    deleted->origin.deleted_at = (um_site){copy, site.line};
    return publish(deleted);
}

void origins_forget_library(const void *address) {
    const char *library = library_at(address);
    for (size_t bucket = 0; library && bucket < 1 << ORIGIN_BUCKET_BITS; bucket++)
        for (interned *at = origin_buckets[bucket]; at; at = at->next) {
            block_origin *known = &at->origin;
            const char *made = (const char *)known->remains - offsetof(interned_new, remains);
            if (((const interned_new *)made)->library == library && !known->is_type_lost) {
                known->is_type_lost = true;
                known->lost_flags = known->type->flags;
                known->type = known->remains;
            }
            /* The next library may have other types and files at the same addresses. */
            if (known->is_type_lost || library_at(at->key.site.file) == library)
                at->is_stale = true;
        }
}
