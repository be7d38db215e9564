#include "walk/link.h"

static bool measure_view(scanner *scan, const um_type *type, link_value *link) {
    scan->scope.fault = UM_FAULT_NONE;
    const void *named = type->base(&scan->scope);
    const uintptr_t base = (uintptr_t)named;
    uintptr_t target = (uintptr_t)link->target;
    if (!stand_in_has(scan->image, named)) target = um_impl_on_host(&scan->scope, target);
    if (scan->scope.fault) return scan_note_flaw(scan, FLAW_FAULT, "UM_VIEW_OF", 0, 0);
    if (!base) return true;
    /* A base further off than any range is long is as wrong as one just that far. */
    const size_t distance = base < target ? target - base : base - target;
    *(base < target ? &link->size.live : &link->size.room) =
        distance < MAX_RANGE_SIZE ? distance : MAX_RANGE_SIZE;
    return true;
}

static bool measure_tail(scanner *scan, const um_type *type, const char *slot, link_value *link) {
    if (!scan_lengths(scan, type, &link->size)) return false;
    const size_t head = (size_t)(slot - link->target);
    link->size.live += head;
    link->size.room += head;
    if (link->size.room <= MAX_RANGE_SIZE) return true;
    const size_t count = (link->size.room - head) / type->element->size;
    return scan_note_flaw(scan, FLAW_TOO_LARGE, type_room_name(type), (int64_t)count, 0);
}

bool link_measure_slowly(scanner *scan, const um_type *type, const char *slot, link_value *link) {
    if (type_is(type, KINDS_FOLLOWED & ~KIND_BIT(ROOT)))
        return scan_lengths(scan, type, &link->size);
    link->size = (lengths){.live = type->kind == UM_KIND_HOST ? type->size : 0};
    if (type->kind == UM_KIND_TAIL) return measure_tail(scan, type, slot, link);
    return !type->base || measure_view(scan, type, link);
}
