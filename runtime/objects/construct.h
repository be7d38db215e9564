/* Turns memory into objects: defaults, trailing arrays, UM_ALLOC and UM_INIT. The caller holds a
 * host access. */
#ifndef UM_OBJECTS_CONSTRUCT_H
#define UM_OBJECTS_CONSTRUCT_H

#include <string.h>

#include "base/error.h"
#include "objects/links.h"
#include "walk/roles.h"

/* Where new blocks go. */
typedef struct destination {
    um_space space;
    int device;
} destination;

um_status objects_size(const um_type *type, size_t count, size_t *size);

/* A dirty block for `count` objects, made by the current call. */
um_status objects_allocate(destination to, const um_type *type, size_t count, block *made);

/* The same for one object of more than its type's size. */
um_status objects_allocate_extended(destination to, const um_type *type, size_t size, block *made);

/* For a block of the current call. */
static inline block_request objects_request(destination to, const um_type *type, size_t size) {
    return (block_request){.site = current_call->site,
                           .type = type,
                           .space = to.space,
                           .device = to.device,
                           .size = size,
                           .align = type->align};
}

/* A struct from um_new needs no gap after it, unless some pointer may take it for an array. */
static inline bool type_is_lone(const um_type *type) {
    return type->flags & UM_IS_SINGLE;
}

void construct_set_defaults(const um_type *type, char *objects, size_t count);

static inline bool type_has_defaults(const um_type *type) {
    while (type->kind == UM_KIND_ARRAY) type = type->element;
    return type->defaults != NULL;
}

/* Zero and defaults. */
static inline void construct_begin(const um_type *type, char *objects, size_t count) {
    memset(objects, 0, count * type->size);
    if (type_has_defaults(type)) construct_set_defaults(type, objects, count);
}

/* Designators run before a trailing array is measured, so its first elements get room in advance.
 */
enum { TAIL_ADVANCE = 4096 };

/* Defaults for as much of a zeroed object's tail as lies within `size` bytes of its start. */
void construct_advance_defaults(const um_type *type, char *object, size_t size);

/* What one object's words ask for. */
typedef struct tail_extent {
    size_t size;         /* of the object with its tail */
    const um_type *item; /* NULL if no tail is live */
    size_t offset, count;
} tail_extent;

um_status construct_measure(const um_type *type, char *object, tail_extent *found);

static inline bool construct_has_more(const um_type *type) {
    return type->flags & (UM_HAS_ALLOC | UM_HAS_INIT) ||
           (type->flags & UM_HAS_LINKS && type_has_tail(type));
}

/* The rest of the construction, for objects first to end - 1, which have had construct_begin. A
 * failure undoes it. */
um_status construct_in_place(destination to, const um_type *type, char *objects, size_t first,
                             size_t end);

/* The same for all of a new block, which is replaced if one object's tail needs more room. A
 * failure deletes the block. */
um_status construct_block(destination to, const um_type *type, block *made, size_t count);

#endif
