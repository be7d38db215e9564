#include "pack/type_tags.h"

#include <stdlib.h>

#include "base/error.h"

/* How often ranges may cover the same bytes. Otherwise a small image could take hours. */
enum { MAX_LAYERS = 16 };

static bool draw_bits(element_tags *made, const um_field *field, size_t first) {
    for (size_t i = 0; i < bits_size(field); i++)
        made->map.bytes[first + i] = (char)(made->map.bytes[first + i] | bits_mask(field, i));
    return tags_add(&made->map, first, first + bits_size(field), TAG_OWN_DATA);
}

/* Returns whether that was exact. What a UM_IF governs is left as neither link nor data. */
static bool draw(element_tags *made, const um_type *type, size_t first) {
    tags *map = &made->map;
    if (type->kind == UM_KIND_DATA || !(type->flags & UM_HAS_HOLES)) {
        memset(map->bytes + first, 0xFF, type->size);
        return tags_add(map, first, first + type->size, TAG_OWN_DATA);
    }
    if (type_is(type, KINDS_IN_SLOT)) return tags_add_link(map, first, type, TAG_OWN_LINK);
    if (type->kind == UM_KIND_CHOICE || type->kind == UM_KIND_TAIL) {
        tags_add(map, first, first + type->size, TAG_OWN_LINK);
        return false;
    }
    bool is_exact = !type->length;
    for (size_t i = 0; i < type->field_count; i++) {
        const um_field *field = &type->fields[i];
        is_exact &= field->bit_count ? draw_bits(made, field, first + field->offset)
                                     : draw(made, field->type, first + field->offset);
    }
    for (size_t i = 0; i < type->extent; i++)
        is_exact &= draw(made, type->element, first + i * type->element->size);
    return is_exact;
}

static um_status add_element_tags(type_tags *known, const um_type *type) {
    VECTOR_PUSH(known->list, (element_tags){.type = type, .map.size = type->size});
    element_tags *made = &known->list.at[known->list.count - 1];
    made->map.bytes = calloc(type->size + TAGS_PER_WORD, 1);
    if (!made->map.bytes) return fail_no_memory();
    TRY(tags_allocate(&made->map));
    made->is_exact = draw(made, type, 0);
    tags_settle(&made->map, 0, type->size);
    tags_keep_data(&made->map);
    return UM_OK;
}

static inline um_status find_element_tags(type_tags *known, const um_type *type,
                                          const element_tags **found) {
    uint32_t *index = &known->recent[(uintptr_t)type * UINT64_C(0x9E3779B97F4A7C15) >> 58];
    if (*index >= known->list.count || known->list.at[*index].type != type) {
        for (*index = 0; *index < known->list.count && known->list.at[*index].type != type;)
            ++*index;
        if (*index == known->list.count) TRY(add_element_tags(known, type));
    }
    *found = &known->list.at[*index];
    return UM_OK;
}

void type_tags_release(type_tags *done) {
    for (size_t i = 0; i < done->list.count; i++) {
        free(done->list.at[i].map.bytes);
        VECTOR_RELEASE(done->list.at[i].map.words);
    }
    VECTOR_RELEASE(done->list);
}

/* Adds the elements from first on, the last only up to `end`. False if a byte is now two things. */
static bool stamp_tags(tags *map, const element_tags *with, size_t first, size_t end) {
    const size_t size = with->map.size;
    const unsigned char *from = tags_at(&with->map, 0);
    unsigned char *to = tags_at(map, 0);
    uint64_t clash = 0;
    for (; first < end; first += size) {
        for (size_t i = 0; i < size && first + i < end; i += TAGS_PER_WORD) {
            uint64_t word = load_word(from + i);
            if (end - first - i < TAGS_PER_WORD) word &= ~(UINT64_MAX << (end - first - i) * 8);
            word |= load_word(to + first + i);
            clash |= lanes_clash(word);
            store_word(to + first + i, word);
        }
    }
    return clash == 0;
}

static void copy_data(char *to, const element_tags *with, const char *from, size_t live) {
    const size_t size = with->map.size;
    const char *mask = with->map.bytes;
    for (const char *end = from + live; from < end; from += size, to += size) {
        size_t i = 0;
        for (; i + TAGS_PER_WORD <= size; i += TAGS_PER_WORD)
            store_word(to + i, load_word(to + i) | (load_word(from + i) & load_word(mask + i)));
        for (; i < size; i++) to[i] = (char)(to[i] | (from[i] & mask[i]));
    }
}

um_status type_tags_add_live(type_tags *known, tags *map, const graph *in, bool *needs_walk) {
    size_t work = 0;
    *needs_walk = true;
    for (size_t i = 0; i < in->edges.count; i++) {
        const edge *each = &in->edges.at[i];
        edge_fetch_ahead(each);
        if (!edge_has_range(each) || !(each->type->element->flags & UM_HAS_HOLES)) continue;
        const size_t live = each->live;
        if (live == 0) continue;
        const element_tags *with = NULL;
        TRY(find_element_tags(known, each->type->element, &with));
        work += live;
        if (!with->is_exact || work > MAX_LAYERS * map->size) return UM_OK;
        const size_t first = edge_offset(each);
        if (map->words.at && !stamp_tags(map, with, first, first + live)) return tags_refuse(in, i);
        if (map->is_copy) copy_data(map->bytes + first, with, each->target, live);
    }
    *needs_walk = false;
    return UM_OK;
}

/* No two ranges overlap from here on: the second highest of their ends. */
static size_t overlap_limit(const graph *in, const range_list *ranges, const segment *of) {
    size_t highest = 0;
    size_t limit = 0;
    for (const range *each = ranges->at + of->first; each < ranges->at + of->end; each++) {
        const size_t end = edge_offset(&in->edges.at[each->edge]) + range_room(in, each);
        if (end > limit) limit = end < highest ? end : highest;
        if (end > highest) highest = end;
    }
    return limit;
}

/* Elements in a row whose tags are in place. */
typedef struct stamped {
    const um_type *item;
    size_t first, end;
} stamped;

/* Takes more elements into the run, or starts another. Returns where the new ones begin. */
static size_t extend(stamped *run, stamped more) {
    const size_t size = more.item->size;
    if (more.item != run->item || more.first < run->first || more.first > run->end ||
        (more.first - run->first) % size != 0) {
        *run = more;
        return more.first;
    }
    if (more.end <= run->end) return more.end;
    const size_t first = run->end - (run->end - more.first) % size;
    run->end = more.end;
    return first;
}

um_status type_tags_add_spare(type_tags *known, tags *map, const graph *in,
                              const range_list *ranges, const segment *of) {
    if (of->end - of->first == 1) return UM_OK;
    const size_t limit = overlap_limit(in, ranges, of);
    stamped run = {0};
    size_t work = 0;
    for (const range *each = ranges->at + of->first; each < ranges->at + of->end; each++) {
        const edge *member = &in->edges.at[each->edge];
        const size_t room_end = edge_offset(member) + (size_t)member->room;
        const stamped spare = {member->type->element, edge_offset(member) + (size_t)member->live,
                               room_end < limit ? room_end : limit};
        if (spare.first >= spare.end) continue;
        const size_t first = extend(&run, spare);
        work += spare.end - first;
        if (work > MAX_LAYERS * of->size)
            return graph_fail(in, each->edge, UM_ERROR_UNSUPPORTED,
                              "has spare room that overlaps that of more than %d other ranges",
                              MAX_LAYERS);
        const element_tags *with = NULL;
        TRY(find_element_tags(known, spare.item, &with));
        if (!stamp_tags(map, with, first, spare.end)) return tags_refuse(in, each->edge);
    }
    return UM_OK;
}
