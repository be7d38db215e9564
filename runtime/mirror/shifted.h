/* Pointers with UM_FIRST in a shadow that a kernel has reshaped. Such a pointer may lie anywhere,
 * so its bits alone do not tell which range it belongs to. */
#ifndef UM_MIRROR_SHIFTED_H
#define UM_MIRROR_SHIFTED_H

#include "mirror/shadow.h"
#include "walk/link.h"

/* A slot that may hold one. Once it is relocated, it has the offset of its range too. */
typedef struct shifted_slot {
    size_t slot, offset;
    ptrdiff_t lead;
    bool is_relocated;
    const um_type *arm; /* its type, if it lies in a union whose live arm could not be told */
} shifted_slot;

typedef struct shifted_slots {
    VECTOR(shifted_slot) list;
    /* A bit for each position in the shadow; empty until one is set. */
    VECTOR(uint8_t) relocated;
    VECTOR(uint8_t) outside; /* its annotation leads out of the mirror */
} shifted_slots;

void shifted_release(shifted_slots *all);

um_status shifted_note(shifted_slots *all, size_t slot, const um_type *arm);

static inline bool shifted_is_relocated(const shifted_slots *all, size_t slot) {
    return all->relocated.count > 0 && all->relocated.at[slot / 8] >> slot % 8 & 1;
}

/* Gives those that shadow_take_links has relocated the device's bits again. */
void shifted_restore(shadow *copy);

/* Relocates a live one, in the scope of its struct, and lists it. */
um_status shifted_relocate(shifted_slots *all, shadow *copy, scanner *scan, const um_type *type,
                           size_t slot);

/* After the walk, relocates listed ones whose annotation is out of reach, since a kernel has put
 * them out of use or unlinked their holder. It goes by the pointers that the shadow's table has. */
um_status shifted_relocate_lost(shifted_slots *all, shadow *copy);

/* Makes holes of those that surely are pointers, so that the host keeps its bits in those that are
 * dead. */
void shifted_hide(const shifted_slots *all, shadow *copy);

#endif
