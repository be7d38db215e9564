/* A deep copy in one block of the default space, for the verbs that fill one. */
#ifndef UM_CLONE_CLONE_H
#define UM_CLONE_CLONE_H

#include "walk/context.h"
#include "walk/rooms.h"

enum { CLONE_PAGE_SIZE = 4096, CLONE_LARGE_PAGE_SIZE = 2 << 20, CLONE_LARGE_SIZE = 8 << 20 };

/* What no walk reads starts on a page of its own, if it fills one; so a check on the host does not
 * draw it back from the GPU. The driver moves up to a large page at once. */
static inline size_t clone_page_size(size_t size) {
    return size < CLONE_LARGE_SIZE ? CLONE_PAGE_SIZE : CLONE_LARGE_PAGE_SIZE;
}

typedef struct clone_request {
    int device;
    const um_type *type;
    size_t count;
    context given;
} clone_request;

/* A dirty block for the current call, which holds a host access. The caller fills the block, and
 * then completes or abandons it. */
um_status clone_allocate(const clone_request *wanted, size_t size, size_t align, block *made);

/* Takes over the rooms, and gives the root. After a failure the block is still to be abandoned. */
um_status clone_complete(const block *made, size_t root_offset, rooms *ranges, char **cloned);
void clone_abandon(const block *made);

#endif
