#include "walk/aside.h"

#include <string.h>

#include "base/error.h"
#include "walk/place.h"

void side_reads_add(side_reads *to, span added) {
    size_t end = added.offset + added.size;
    for (span *each = to->spans; each < to->spans + to->count; each++) {
        const size_t own_end = each->offset + each->size;
        if ((added.offset > own_end || end < each->offset) && each < &to->spans[SIDE_SPANS - 1])
            continue;
        if (added.offset < each->offset) each->offset = added.offset;
        each->size = (end > own_end ? end : own_end) - each->offset;
        return;
    }
    to->spans[to->count++] = added;
}

static void add_pointer(side_reads *to, struct side_pointer added) {
    if (to->pointer_count > SIDE_POINTERS) return;
    for (size_t i = 0; i < to->pointer_count; i++)
        if (to->pointers[i].slot == added.slot && to->pointers[i].value == added.value) return;
    if (to->pointer_count < SIDE_POINTERS) to->pointers[to->pointer_count] = added;
    to->pointer_count++;
}

void side_reads_add_pointer(side_reads *to, const char *slot) {
    struct side_pointer added = {.slot = slot};
    memcpy(&added.value, slot, sizeof added.value);
    add_pointer(to, added);
}

void side_reads_merge(side_reads *into, const side_reads *from) {
    for (size_t i = 0; i < from->count; i++) side_reads_add(into, from->spans[i]);
    for (size_t i = 0; i < from->pointer_count && i < SIDE_POINTERS; i++)
        add_pointer(into, from->pointers[i]);
    if (from->pointer_count > SIDE_POINTERS) into->pointer_count = from->pointer_count;
}

bool side_reads_overlap(const side_reads *of, const char *start, const char *end) {
    for (const span *each = of->spans; each < of->spans + of->count; each++)
        if ((uintptr_t)start < each->offset + each->size && (uintptr_t)end > each->offset)
            return true;
    return false;
}

bool side_reads_are_current(const side_reads *of) {
    visited known;
    visited_begin(&known);
    bool is_same = of->pointer_count <= SIDE_POINTERS;
    for (size_t i = 0; is_same && i < of->pointer_count; i++) {
        const struct side_pointer *each = &of->pointers[i];
        place where;
        if (place_of(&known, each->slot, &where) != UM_OK) {
            fail_retract();
            is_same = false;
        } else {
            is_same = place_is_readable(&where) && where.room >= sizeof each->value &&
                      memcmp(each->slot, &each->value, sizeof each->value) == 0;
        }
    }
    visited_end(&known);
    return is_same;
}
