/* Blocks that kernels have deleted or abandoned, whose ownership is settled. */
#ifndef UM_OBJECTS_CORPSES_H
#define UM_OBJECTS_CORPSES_H

#include "walk/place.h"

typedef struct corpse {
    char *start;
    size_t lead, size; /* of its elements */
    const um_type *type;
    bool is_extended;
    uint32_t finished; /* how many of its UM_FINIs are due, innermost first; UINT32_MAX for all */
    um_site site;
    /* The pointer that owns it, or NULL; and the number plus one of the corpse which holds that, or
     * 0. */
    const char *slot;
    size_t owner;
    size_t container; /* the same for the corpse whose block it lies in, and is freed with */

    const char *pointer; /* the slot's value before any hook ran */
    bool is_um, is_spared;
} corpse;
typedef VECTOR(corpse) corpse_list;

/* Runs UM_FINI, on owners before what they own, and then frees: um's blocks itself, and others with
 * `release`, unless that is NULL. What a hook has taken off its owner is left alone. The caller
 * holds a host access. */
void corpses_bury(const corpse_list *all, void (*release)(void *), context given);

#endif
