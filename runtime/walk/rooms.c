#include "walk/rooms.h"

#include "base/error.h"

static size_t end_of(span range) {
    return range.offset + range.size;
}

um_status rooms_of(const graph *in, range_list *ranges, uintptr_t origin, rooms *table) {
    TRY(VECTOR_RESERVE(table->spans, ranges->count));
    span *spans = table->spans.at;
    size_t count = 0;
    for (const range *each = ranges->at; each < ranges->at + ranges->count; each++) {
        const span room = {each->key - origin, range_room(in, each)};
        const span last = count > 0 ? spans[count - 1] : room;
        if (room.offset < end_of(last) && end_of(room) <= end_of(last) && count > 0) continue;
        if (count > 0 && room.offset == spans[count - 1].offset) count--;
        ranges->at[count] = *each;
        spans[count++] = room;
    }
    ranges->count = table->spans.count = count;
    const size_t last_start = spans[count - 1].offset;
    table->shift = 0;
    while (last_start >> table->shift > count / 4) table->shift++;
    TRY(VECTOR_ZEROS(table->index, (last_start >> table->shift) + 2));
    size_t bucket = 0;
    for (size_t i = 0; i < count; i++)
        while (bucket <= spans[i].offset >> table->shift) table->index.at[bucket++] = (uint32_t)i;
    table->index.at[bucket] = (uint32_t)count;
    VECTOR_FIT(table->spans);
    VECTOR_FIT(table->index);
    return UM_OK;
}

const span *rooms_find(const rooms *table, size_t offset) {
    const size_t last_bucket = table->index.count - 2;
    const size_t bucket =
        offset >> table->shift < last_bucket ? offset >> table->shift : last_bucket;
    size_t low = table->index.at[bucket];
    size_t high = table->index.at[bucket + 1];
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (table->spans.at[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || offset > end_of(table->spans.at[low - 1])) return NULL;
    return &table->spans.at[low - 1];
}

um_status rooms_restrict(const rooms *table, size_t offset, const block *part) {
    VECTOR(span) joined = {0};
    TRY(VECTOR_RESERVE(joined, table->spans.count + 1));
    for (size_t i = 0; i < table->spans.count; i++) {
        span range = table->spans.at[i];
        if (range.size == 0 || range.offset - offset >= part->size) continue;
        range.offset -= offset;
        span *last = joined.count ? &joined.at[joined.count - 1] : NULL;
        if (last && range.offset <= end_of(*last))
            last->size = end_of(range) - last->offset;
        else /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is room for all. */
            joined.at[joined.count++] = range;
    }
    block_restrict(part, joined.at, joined.count);
    VECTOR_RELEASE(joined);
    return UM_OK;
}

void rooms_release(rooms *table) {
    VECTOR_RELEASE(table->spans);
    VECTOR_RELEASE(table->index);
}
