/* A list of the live blocks, and of which owns which. */
#ifndef UM_LEAKS_INVENTORY_H
#define UM_LEAKS_INVENTORY_H

#include "base/vector.h"
#include "walk/roles.h"

typedef struct leak {
    const char *start;
    size_t size;
    const um_type *type; /* for its name and id alone */
    um_site site;
    block_role role;
    struct leak *owner; /* or NULL */
} leak;

/* Starts zeroed. By rising address. */
typedef VECTOR(leak) inventory;

/* Needs no memory. */
size_t inventory_count(void);

/* Leaves all owners NULL. A mirror's size includes what pushes have added to it. */
um_status inventory_take(inventory *taken);

/* The block that starts there, or NULL. */
leak *inventory_find(const inventory *all, const char *start);

/* The last in the chain of owners, or the block itself. */
leak *leak_root(leak *of);

/* Walks the blocks. Where the host may not read them now, or memory runs out, some or all get no
 * owner. Only um's own live blocks are read, so a corrupt graph does no harm. */
void inventory_find_owners(inventory *all);

/* Roots by type and site, largest first, each over what it owns. */
um_status inventory_print(inventory *all, FILE *stream);

#endif
