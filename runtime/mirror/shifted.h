/* Pointers with UM_FIRST in a shadow that a kernel has reshaped. Such a pointer may lie anywhere,
 * so only its annotation tells which range it belongs to. */
#ifndef UM_MIRROR_SHIFTED_H
#define UM_MIRROR_SHIFTED_H

#include "mirror/shadow.h"
#include "walk/link.h"

/* A slot that may hold one. Once it is relocated, it has the offset of its range too. */
typedef struct shifted_slot {
    size_t slot, offset;
    ptrdiff_t lead;
    bool is_relocated;
} shifted_slot;

typedef VECTOR(shifted_slot) shifted_slots;

/* Gives those that shadow_take_links has relocated the device's bits again. */
void shifted_restore(shadow *copy);

/* Relocates a live one, in the scope of its struct, and lists it. */
um_status shifted_relocate(shifted_slots *all, shadow *copy, scanner *scan, const um_type *type,
                           size_t slot);

/* Makes holes of the listed pointers, so that the host keeps its bits in those that are dead. */
void shifted_hide(const shifted_slots *all, shadow *copy);

#endif
