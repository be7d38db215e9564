#include "mirror/shadow.h"

#include <string.h>

#include "walk/scan.h"

enum {
    WORD = sizeof(uintptr_t),
    WORD_BITS = 64,
    MASKS_PER_WINDOW = WINDOW_SIZE / WORD / WORD_BITS
};

/* The shadow's address ends in the same bits as the mirror's. So relocation leaves alone a small
 * number that a union has put over the low bytes of a pointer. */
static um_status make_room(shadow *copy) {
    const size_t windows = plan_window_count(copy->plan);
    const size_t align = copy->plan->align > WINDOW_SIZE ? copy->plan->align : WINDOW_SIZE;
    TRY(VECTOR_RESERVE(copy->storage, copy->plan->size + align));
    TRY(VECTOR_RESERVE(copy->relocated, windows * MASKS_PER_WINDOW));
    TRY(VECTOR_ZEROS(copy->is_fetched, windows));
    const uintptr_t home = (uintptr_t)copy->call->route.map->at->memory;
    copy->bytes = copy->storage.at + ((home - (uintptr_t)copy->storage.at) & (align - 1));
    return UM_OK;
}

static void relocate(shadow *copy, size_t index) {
    const image_map *map = copy->call->route.map;
    uint64_t *masks = &copy->relocated.at[index * MASKS_PER_WINDOW];
    char *bytes = copy->bytes + index * WINDOW_SIZE;
    const size_t words = plan_window_size(copy->plan, index) / WORD;
    memset(masks, 0, MASKS_PER_WINDOW * sizeof *masks);
    memory_tool_hush(true);
    for (size_t i = 0; i < words; i++) {
        size_t offset = 0;
        if (!image_offset(map, (uintptr_t)scan_pointer(bytes + i * WORD), &offset) ||
            offset >= copy->plan->size)
            continue;
        const char *inside = copy->bytes + offset;
        memcpy(bytes + i * WORD, &inside, WORD);
        masks[i / WORD_BITS] |= UINT64_C(1) << i % WORD_BITS;
    }
    memory_tool_hush(false);
}

static bool wants(const void *job, size_t index) {
    const shadow *copy = job;
    return !copy->is_fetched.at[index] &&
           (copy->wants_all || copy->plan->windows.at[index].is_shape);
}

/* `from` is NULL for a window that lies outside the parts. */
static void take(void *job, size_t index, const char *from) {
    shadow *copy = job;
    const route *way = &copy->call->route;
    const size_t start = index * WINDOW_SIZE;
    if (copy->call->has_part) plan_gather(copy->plan, index, way->map, copy->bytes + start);
    part_cursor cursor = route_parts_in(way, start, start + WINDOW_SIZE);
    for (span part; from && part_cursor_next(&cursor, &part);)
        memcpy(copy->bytes + part.offset, from + (part.offset - start), part.size);
    relocate(copy, index);
    copy->is_fetched.at[index] = true;
}

um_status shadow_fetch(shadow *copy, span wanted, bool wants_all) {
    if (!copy->bytes) TRY(make_room(copy));
    copy->wants_all = wants_all;
    size_t first = wanted.offset / WINDOW_SIZE;
    const size_t end = (wanted.offset + wanted.size + WINDOW_SIZE - 1) / WINDOW_SIZE;
    while (first < end && !wants(copy, first)) first++;
    if (first == end) return UM_OK;
    TRY(transfer_download(&copy->call->route, &(download){first, end, wants, take, copy}));
    for (size_t i = first; i < end; i++)
        if (wants(copy, i)) take(copy, i, NULL);
    return UM_OK;
}

bool shadow_offset(const shadow *copy, const char *pointer, size_t *offset) {
    *offset = (uintptr_t)pointer - (uintptr_t)copy->bytes;
    return *offset < copy->plan->size ||
           image_offset(copy->call->route.map, (uintptr_t)pointer, offset);
}

/* The next relocated word from *offset on, before `end`. */
static bool next_relocated(const shadow *copy, size_t *offset, size_t end) {
    size_t word = (*offset + WORD - 1) / WORD;
    while (word * WORD < end) {
        const size_t index = word * WORD / WINDOW_SIZE;
        if (!copy->is_fetched.at[index]) {
            word = (index + 1) * WINDOW_SIZE / WORD;
            continue;
        }
        const uint64_t rest = copy->relocated.at[word / WORD_BITS] >> word % WORD_BITS;
        if (rest) {
            *offset = (word + (size_t)__builtin_ctzl(rest)) * WORD;
            return *offset < end;
        }
        word += WORD_BITS - word % WORD_BITS;
    }
    return false;
}

void shadow_set_pointer(shadow *copy, size_t offset, const char *pointer) {
    memcpy(copy->bytes + offset, &pointer, WORD);
    const size_t word = offset / WORD;
    if (offset % WORD == 0)
        __atomic_fetch_and(&copy->relocated.at[word / WORD_BITS],
                           ~(UINT64_C(1) << word % WORD_BITS), __ATOMIC_RELAXED);
}

void shadow_each_loose_word(shadow *copy, const graph *in, void (*settle)(void *job, loose_word),
                            void *job) {
    size_t any = 0;
    if (!next_relocated(copy, &any, copy->plan->size)) return;
    for (const edge *each = in->edges.at; each < in->edges.at + in->edges.count; each++) {
        if (!edge_has_range(each) || !(each->type->element->flags & UM_HAS_LINKS)) continue;
        const um_type *item = each->type->element;
        const size_t start = edge_offset(each);
        const size_t first = each->type->kind == UM_KIND_TAIL ? graph_slot_offset(in, each) : start;
        for (size_t at = first; next_relocated(copy, &at, start + each->live); at++) {
            const size_t within = (at - first) % item->size;
            if (type_has_pointer_at(item, within))
                settle(job, (loose_word){at, each->target + (at - start),
                                         !type_has_only_pointer_at(item, within)});
        }
    }
}

static void keep_hosts_pointer(void *copy, loose_word word) {
    if (!word.may_be_data) shadow_set_pointer(copy, word.offset, scan_pointer(word.host));
}

void shadow_restore_data(shadow *copy, const graph *in) {
    shadow_each_loose_word(copy, in, keep_hosts_pointer, copy);
    for (size_t at = 0; next_relocated(copy, &at, copy->plan->size);) {
        const size_t offset = (size_t)(scan_pointer(copy->bytes + at) - copy->bytes);
        shadow_set_pointer(copy, at, image_address(copy->call->route.map, offset));
    }
}

void shadow_release(shadow *copy) {
    VECTOR_RELEASE(copy->storage);
    VECTOR_RELEASE(copy->relocated);
    VECTOR_RELEASE(copy->is_fetched);
}
