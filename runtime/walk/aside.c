#include "walk/aside.h"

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

void side_reads_merge(side_reads *into, const side_reads *from) {
    for (size_t i = 0; i < from->count; i++) side_reads_add(into, from->spans[i]);
    into->has_pointers |= from->has_pointers;
}

bool side_reads_overlap(const side_reads *of, const char *start, const char *end) {
    for (const span *each = of->spans; each < of->spans + of->count; each++)
        if ((uintptr_t)start < each->offset + each->size && (uintptr_t)end > each->offset)
            return true;
    return false;
}
