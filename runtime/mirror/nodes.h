/* A survey's short cut for trees and lists. Which pointers are NULL cannot be foretold, so it goes
 * through many nodes without a branch on that. */
#ifndef UM_MIRROR_NODES_H
#define UM_MIRROR_NODES_H

#include "image/table.h"

enum { KNOWN_PAGES = 128, HOST_PAGE_SHIFT = 21, PREFETCH_DISTANCE = 32 };

static inline bool page_is_known(const uint32_t *known_pages, const char *address) {
    const uintptr_t page = (uintptr_t)address >> HOST_PAGE_SHIFT;
    return known_pages[page % KNOWN_PAGES] == page + 1;
}

/* Edges from `first` to `end`, which are confirmed, as are those up to `limit`. */
typedef struct node_row {
    size_t first, end, limit;
    size_t first_link;           /* the number that their first link should have */
    const char *shadow;          /* of the whole image; NULL for the host */
    const uint32_t *known_pages; /* of the host's plain memory */
} node_row;

/* Whether its links all are UM_ONE, and it leaves the scope as it is. */
bool nodes_suit(const um_type *item);

/* If each edge leads to one such struct, whose links are the doubted edges from first_link on and
 * unchanged, gives the number after the last of those. Otherwise 0. It changes nothing. */
size_t nodes_confirm(const table *in, const um_type *item, const node_row *row);

#endif
