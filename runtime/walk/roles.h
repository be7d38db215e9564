/* What each block is for, beside ROLE_ARRAY. */
#ifndef UM_WALK_ROLES_H
#define UM_WALK_ROLES_H

#include "memory/memory.h"

enum {
    ROLE_EXTENDED = ROLE_ARRAY + 1, /* one object, with room for its trailing array */
    ROLE_CLONE,                     /* this and the rest have an attachment */
    ROLE_MIRROR,
    ROLE_EXTENT, /* more of a mirror, whose attachment it shares; no block of its own to users */
    ROLE_PAGES,
    ROLE_BOOKS /* of a nursery; um's own */
};

static inline bool block_is_users(const block *asked) {
    return block_role_of(asked) != ROLE_EXTENT && block_role_of(asked) != ROLE_BOOKS;
}

#endif
