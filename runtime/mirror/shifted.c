#include "mirror/shifted.h"

#include "base/error.h"
#include "walk/path.h"
#include "walk/sort.h"

enum { WORD = sizeof(uintptr_t) };

void shifted_release(shifted_slots *all) {
    VECTOR_RELEASE(all->list);
    VECTOR_RELEASE(all->relocated);
    VECTOR_RELEASE(all->outside);
}

/* What the device's slot held when the table was made. */
static const char *device_bits(const shadow *copy, size_t index) {
    return shift_pointer(
        space_address(copy->route->space, edge_offset(table_edge(copy->table, index))),
        graph_lead(&copy->table->graph, index));
}

void shifted_restore(shadow *copy) {
    const graph *old = &copy->table->graph;
    for (size_t i = 1; i < old->leads.count; i++) {
        const edge *link = &old->edges.at[i];
        if (!link->type || !type_is_shifted(link->type) || edge_is_retired(link)) continue;
        const size_t slot = graph_slot_offset(old, link);
        const char *relocated = shift_pointer(copy->bytes + edge_offset(link), graph_lead(old, i));
        if (!shadow_is_hole(copy, slot) || scan_pointer(copy->bytes + slot) != relocated) continue;
        const char *bits = device_bits(copy, i);
        memcpy(copy->bytes + slot, &bits, WORD);
        shadow_mark(copy, slot, WORD, false);
    }
}

um_status shifted_note(shifted_slots *all, size_t slot, const um_type *arm) {
    VECTOR_PUSH(all->list, (shifted_slot){.slot = slot, .arm = arm});
    return UM_OK;
}

static um_status relocate(shifted_slots *all, shadow *copy, size_t slot, ptrdiff_t lead) {
    const char *start = shift_pointer(scan_pointer(copy->bytes + slot), -lead);
    size_t offset = 0;
    if (all->relocated.count == 0) TRY(VECTOR_ZEROS(all->relocated, copy->size / 8 + 1));
    if (!space_offset(copy->route->space, (uintptr_t)start, &offset)) {
        if (all->outside.count == 0) TRY(VECTOR_ZEROS(all->outside, copy->size / 8 + 1));
        all->outside.at[slot / 8] |= (uint8_t)(1U << slot % 8);
        return UM_OK;
    }
    VECTOR_PUSH(all->list, (shifted_slot){slot, offset, lead, .is_relocated = true});
    all->relocated.at[slot / 8] |= (uint8_t)(1U << slot % 8);
    const char *relocated = shift_pointer(copy->bytes + offset, lead);
    memcpy(copy->bytes + slot, &relocated, WORD);
    shadow_mark(copy, slot, WORD, true);
    return UM_OK;
}

um_status shifted_relocate(shifted_slots *all, shadow *copy, scanner *scan, const um_type *type,
                           size_t slot) {
    /* Another arm of a union may have taken its hole away. */
    if (shifted_is_relocated(all, slot)) shadow_mark(copy, slot, WORD, true);
    if (!scan_pointer(copy->bytes + slot) || shadow_is_hole(copy, slot)) return UM_OK;
    ptrdiff_t first = 0;
    if (scan_first(scan, type, &first)) return relocate(all, copy, slot, -first);
    scan->has_skipped = true;
    return UM_OK;
}

/* ---- With no annotation to go by ---- */

/* The table's edges, listed when they are first needed. */
typedef struct precedents {
    range_list by_slot;
    range_list by_bits; /* on the device */
} precedents;

/* Of the pointers that have the same bits and words, two with different leads tell all there is to
 * tell. So a search does not grow with the number that share a range. */
static bool adds_nothing(const graph *old, const range_list *kept, range next) {
    size_t alike = 0;
    for (size_t i = kept->count; i > 0 && kept->at[i - 1].key == next.key; i--) {
        const size_t other = kept->at[i - 1].edge;
        if (old->edges.at[other].type == old->edges.at[next.edge].type &&
            (++alike == 2 || graph_lead(old, other) == graph_lead(old, next.edge)))
            return true;
    }
    return false;
}

static um_status list_by_slot(const graph *old, range_list *list) {
    for (size_t i = 1; i < old->edges.count; i++) {
        const edge *link = &old->edges.at[i];
        if (link->type && type_is(link->type, KINDS_FOLLOWED) && !edge_is_retired(link))
            VECTOR_PUSH(*list, (range){.key = graph_slot_offset(old, link), .edge = i});
    }
    return ranges_sort(list);
}

static um_status list_by_bits(const shadow *copy, precedents *known) {
    const graph *old = &copy->table->graph;
    range_list *list = &known->by_bits;
    for (size_t i = 0; i < known->by_slot.count; i++) {
        const size_t index = known->by_slot.at[i].edge;
        VECTOR_PUSH(*list, (range){.key = (uintptr_t)device_bits(copy, index), .edge = index});
    }
    TRY(ranges_sort(list));
    const size_t count = list->count;
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!adds_nothing(old, list, list->at[i])) list->at[list->count++] = list->at[i];
    return UM_OK;
}

/* Counts, up to 2, the leads of the pointers that a kernel can have copied these bits from, to a
 * slot of that type. With `own`, only those count that have that type or that lead. */
static size_t count_leads(const graph *old, const range_list *by_bits, const um_type *type,
                          uintptr_t bits, const ptrdiff_t *own, ptrdiff_t *lead) {
    size_t count = 0;
    for (size_t i = ranges_find(by_bits, bits); i < by_bits->count && by_bits->at[i].key == bits;
         i++) {
        const um_type *other = old->edges.at[by_bits->at[i].edge].type;
        const ptrdiff_t its = graph_lead(old, by_bits->at[i].edge);
        if (other->element->id != type->element->id || (own && other != type && its != *own))
            continue;
        if (count > 0 && its != *lead) return 2;
        *lead = its;
        count = 1;
    }
    return count;
}

/* It is a copy of a pointer that the table has, or it has moved on within its own range. Bits that
 * have nothing to do with the mirror are garbage, which a dead pointer may hold. */
static um_status relocate_lost(shifted_slots *all, shadow *copy, precedents *known, size_t own,
                               size_t slot) {
    const graph *old = &copy->table->graph;
    const uintptr_t bits = (uintptr_t)scan_pointer(copy->bytes + slot);
    const uintptr_t moved = bits - (uintptr_t)device_bits(copy, own);
    const um_type *type = old->edges.at[own].type;
    const ptrdiff_t had = graph_lead(old, own);
    ptrdiff_t lead = had;
    if (moved == 0) return relocate(all, copy, slot, lead);
    if (known->by_bits.count == 0) TRY(list_by_bits(copy, known));
    size_t count = count_leads(old, &known->by_bits, type, bits, &had, &lead);
    if (count == 0) count = count_leads(old, &known->by_bits, type, bits, NULL, &lead);
    if (count == 1) return relocate(all, copy, slot, lead);
    if (count == 0 && moved <= old->edges.at[own].room)
        return relocate(all, copy, slot, lead + (ptrdiff_t)moved);
    size_t unused = 0;
    if (count == 0 && !space_offset(copy->route->space, bits, &unused) &&
        !space_offset(copy->route->space, bits - (uintptr_t)lead, &unused))
        return UM_OK;
    return graph_fail(old, own, UM_ERROR_STALE,
                      "has been changed by a kernel and is out of use, so its UM_FIRST cannot tell "
                      "where it leads; let the kernel set it to NULL, or pull while it is in use");
}

/* An arm that was not live before counts as a pointer if it is a copy of one. */
static um_status relocate_new_arm(shifted_slots *all, shadow *copy, precedents *known,
                                  shifted_slot own) {
    if (known->by_bits.count == 0) TRY(list_by_bits(copy, known));
    const uintptr_t bits = (uintptr_t)scan_pointer(copy->bytes + own.slot);
    ptrdiff_t lead = 0;
    return count_leads(&copy->table->graph, &known->by_bits, own.arm, bits, NULL, &lead) > 0
               ? relocate(all, copy, own.slot, lead)
               : UM_OK;
}

static um_status relocate_all_lost(shifted_slots *all, shadow *copy, precedents *known) {
    const range_list *links = &known->by_slot;
    for (size_t i = 0, count = all->list.count; i < count; i++) {
        const size_t slot = all->list.at[i].slot;
        if (shadow_is_hole(copy, slot) || !scan_pointer(copy->bytes + slot) ||
            shifted_is_relocated(all, slot) ||
            (all->outside.count > 0 && all->outside.at[slot / 8] >> slot % 8 & 1))
            continue;
        if (links->count == 0) TRY(list_by_slot(&copy->table->graph, &known->by_slot));
        const size_t at = ranges_find(links, slot);
        if (at < links->count && links->at[at].key == slot)
            TRY(relocate_lost(all, copy, known, links->at[at].edge, slot));
        else if (all->list.at[i].arm)
            TRY(relocate_new_arm(all, copy, known, all->list.at[i]));
    }
    return UM_OK;
}

um_status shifted_relocate_lost(shifted_slots *all, shadow *copy) {
    precedents known = {0};
    const um_status status = relocate_all_lost(all, copy, &known);
    VECTOR_RELEASE(known.by_slot);
    VECTOR_RELEASE(known.by_bits);
    return status;
}

void shifted_hide(const shifted_slots *all, shadow *copy) {
    for (size_t i = 0; i < all->list.count; i++)
        if (!all->list.at[i].arm && scan_pointer(copy->bytes + all->list.at[i].slot))
            shadow_mark(copy, all->list.at[i].slot, WORD, true);
}
