#include "pack/tags.h"

bool tags_settle(tags *map, size_t first, size_t end) {
    uint64_t clash = 0;
    for (size_t i = first / TAGS_PER_WORD; i * TAGS_PER_WORD < end; i++) {
        const uint64_t word = map->words.at[i];
        const uint64_t data = lanes_with(word, TAG_OWN_DATA) & ~lanes_with(word, TAG_OWN_LINK);
        map->words.at[i] = (word & ~LANES(TAG_OWN_DATA | TAG_OWN_LINK)) | data * TAG_DATA;
        clash |= lanes_clash(map->words.at[i]);
    }
    return clash == 0;
}

unsigned char bits_mask(const um_field *field, size_t byte) {
    const size_t left = field->first_bit + field->bit_count - 8 * byte;
    const unsigned below_end = left < 8 ? (1U << left) - 1 : 0xFF;
    return (unsigned char)(below_end & 0xFFU << (byte == 0 ? field->first_bit : 0));
}

um_status tags_refuse(const graph *in, size_t index) {
    return graph_fail(in, index, UM_ERROR_UNSUPPORTED,
                      "overlaps an object of another type, and one of them has a pointer where the "
                      "other has none; an image cannot hold that, so mark a pointer to raw storage "
                      "UM_HOST, or give it its real type with UM_AS");
}

um_status tags_add_plain(tags *map, const graph *in, const range_list *ranges, const segment *of) {
    size_t covered = 0;
    for (const range *each = ranges->at + of->first; each < ranges->at + of->end; each++) {
        const edge *member = &in->edges.at[each->edge];
        if (member->type->element->flags & UM_HAS_HOLES || member->type->kind == UM_KIND_TAIL)
            continue;
        const size_t start = edge_offset(member);
        const size_t first = start > covered ? start : covered;
        const size_t end = start + (size_t)member->live;
        if (first >= end) continue;
        if (map->is_copy) memcpy(map->bytes + first, member->target + (first - start), end - first);
        if (map->words.at && !tags_add(map, first, end, TAG_DATA))
            return tags_refuse(in, each->edge);
        covered = end;
    }
    return UM_OK;
}

void tags_keep_data(tags *map) {
    for (size_t at = 0; at < map->size; at += TAGS_PER_WORD) {
        const uint64_t data = lanes_with(load_word(tags_at(map, at)), TAG_DATA);
        store_word(map->bytes + at, load_word(map->bytes + at) & data * 0xFF);
    }
}

size_t tags_find_stray(const tags *map) {
    for (size_t at = 0; at < map->size; at += TAGS_PER_WORD) {
        const uint64_t word = load_word(tags_at(map, at));
        const uint64_t starts = lanes_with(word, TAG_POINTER) | lanes_with(word, TAG_FUNCTION);
        const uint64_t used = starts | lanes_with(word, TAG_REST) | lanes_with(word, TAG_DATA);
        const uint64_t stray = (load_word(map->bytes + at) & ~(used * 0xFF)) |
                               (lanes_with(word, TAG_PATCHED) & ~starts);
        if (stray == 0) continue;
        const size_t position = at + (size_t)__builtin_ctzl(stray) / 8;
        if (position < map->size) return position;
    }
    return SIZE_MAX;
}
