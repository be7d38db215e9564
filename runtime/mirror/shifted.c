#include "mirror/shifted.h"

#include "base/error.h"

enum { WORD = sizeof(uintptr_t) };

void shifted_restore(shadow *copy) {
    const graph *old = &copy->table->graph;
    for (size_t i = 1; i < old->leads.count; i++) {
        const edge *link = &old->edges.at[i];
        if (!link->type || !type_is_shifted(link->type) || edge_is_retired(link)) continue;
        const size_t slot = graph_slot_offset(old, link);
        const char *relocated = shift_pointer(copy->bytes + edge_offset(link), graph_lead(old, i));
        if (!shadow_is_hole(copy, slot) || scan_pointer(copy->bytes + slot) != relocated) continue;
        const char *bits =
            shift_pointer(space_address(copy->route->space, edge_offset(link)), graph_lead(old, i));
        memcpy(copy->bytes + slot, &bits, WORD);
        shadow_mark(copy, slot, WORD, false);
    }
}

um_status shifted_note(shifted_slots *all, size_t slot) {
    VECTOR_PUSH(all->list, (shifted_slot){.slot = slot});
    return UM_OK;
}

um_status shifted_relocate(shifted_slots *all, shadow *copy, scanner *scan, const um_type *type,
                           size_t slot) {
    const char *bits = scan_pointer(copy->bytes + slot);
    link_value link = {.target = bits};
    size_t offset = 0;
    /* Another arm of a union may have taken its hole away. */
    if (shifted_is_relocated(all, slot)) shadow_mark(copy, slot, WORD, true);
    if (!bits || shadow_is_hole(copy, slot) || !link_shift(scan, type, &link) ||
        !space_offset(copy->route->space, (uintptr_t)link.target, &offset))
        return UM_OK;
    const ptrdiff_t lead = (ptrdiff_t)((uintptr_t)bits - (uintptr_t)link.target);
    if (all->relocated.count == 0) TRY(VECTOR_ZEROS(all->relocated, copy->size / 8 + 1));
    VECTOR_PUSH(all->list, (shifted_slot){slot, offset, lead, true});
    all->relocated.at[slot / 8] |= (uint8_t)(1U << slot % 8);
    const char *relocated = shift_pointer(copy->bytes + offset, lead);
    memcpy(copy->bytes + slot, &relocated, WORD);
    shadow_mark(copy, slot, WORD, true);
    return UM_OK;
}

void shifted_hide(const shifted_slots *all, shadow *copy) {
    for (size_t i = 0; i < all->list.count; i++)
        if (scan_pointer(copy->bytes + all->list.at[i].slot))
            shadow_mark(copy, all->list.at[i].slot, WORD, true);
}
