#include "mirror/shadow.h"

#include <assert.h>
#include <string.h>

#include "base/threads.h"
#include "image/gather.h"
#include "walk/scan.h"

/* Positions keep the low bits of their offsets, so that annotations read aligned values. */
enum { WORD = sizeof(uintptr_t), ALIGN = 256 };

static um_status add_regions(shadow *copy, range_list *spans) {
    TRY(ranges_sort(spans));
    copy->size = 0;
    region *last = NULL;
    for (size_t i = 0; i < spans->count; i++) {
        const range *each = &spans->at[i];
        if (!last || each->key > last->bytes.offset + last->bytes.size + ALIGN) {
            const size_t position = (copy->size / ALIGN + 1) * ALIGN + each->key % ALIGN;
            VECTOR_PUSH(copy->regions, (region){{each->key, 0}, position});
            last = &copy->regions.at[copy->regions.count - 1];
        }
        if (each->key + each->length > last->bytes.offset + last->bytes.size)
            last->bytes.size = each->key + each->length - last->bytes.offset;
        copy->size = last->position + last->bytes.size + 1;
    }
    return UM_OK;
}

/* Whether the shadow has a value as annotations must see it. A hole holds no number, and a pointer
 * leads into the shadow only if it is one. */
static bool holds_value(const shadow *copy, span value, um_aside what) {
    if (what == UM_ASIDE_PLACE || copy->regions.count > 0 ||
        !route_covers(copy->route, value.offset, value.size) ||
        !shadow_has(copy, value.offset / WINDOW_SIZE) ||
        !shadow_has(copy, (value.offset + value.size - 1) / WINDOW_SIZE))
        return false;
    if (what == UM_ASIDE_NUMBER) return !shadow_is_hole(copy, value.offset);
    const char *target = scan_pointer(copy->bytes + value.offset);
    return copy->has_all && shadow_is_hole(copy, value.offset) &&
           (uintptr_t)target - (uintptr_t)copy->bytes < copy->size;
}

static const char *redirect(stand_in *base, const char *host, size_t size, um_aside what) {
    shadow *copy = (shadow *)base;
    if (what == UM_ASIDE_PLACE && copy->was_bypassed) return host;
    bool may_change = false;
    search around = {0};
    search_for(&around, &copy->table->by_host, (uintptr_t)host, size - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(copy->table, i);
        const span shared = edge_shared_room(own, (span){(uintptr_t)host, size});
        if (shared.size == 0 || !table_is_writable(copy->table, own) ||
            !route_touches(copy->route, shared.offset, shared.size))
            continue;
        if (shared.size == size && shared.offset + size <= edge_offset(own) + own->live &&
            holds_value(copy, shared, what))
            return copy->bytes + shared.offset;
        may_change = true;
        if (what == UM_ASIDE_PLACE) break;
    }
    if (may_change) copy->was_bypassed = true;
    return host;
}

static size_t offset_at(const shadow *copy, size_t position) {
    if (copy->regions.count == 0) return position;
    const region *low = copy->regions.at;
    for (const region *high = low + copy->regions.count; high - low > 1;) {
        const region *middle = low + (high - low) / 2;
        *(middle->position <= position ? &low : &high) = middle;
    }
    return low->bytes.offset + (position - low->position);
}

/* By the range that holds it, or else by one that ends there. */
static const char *on_host(const stand_in *base, const char *inside) {
    const shadow *copy = (const shadow *)base;
    const size_t offset = offset_at(copy, (size_t)(inside - copy->bytes));
    const char *found = inside;
    search around = {0};
    search_for(&around, &copy->table->by_offset, offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(copy->table, i);
        found = own->target + (offset - edge_offset(own));
        if (offset < edge_offset(own) + own->room) break;
    }
    return found;
}

um_status shadow_open(shadow *copy, range_list *spans) {
    copy->size = space_end(copy->route->space);
    TRY(VECTOR_ZEROS(copy->is_fetched, (copy->size + WINDOW_SIZE - 1) / WINDOW_SIZE));
    if (spans) TRY(add_regions(copy, spans));
    TRY(VECTOR_RESERVE(copy->storage, copy->size + ALIGN));
    TRY(VECTOR_RESERVE(copy->holes, copy->size / 8 + 2 * WORD));
    copy->bytes = copy->storage.at + -(uintptr_t)copy->storage.at % ALIGN;
    copy->for_scans = (stand_in){copy->bytes, copy->size, redirect, on_host};
    return UM_OK;
}

size_t shadow_search(const shadow *copy, size_t offset) {
    const region *low = copy->regions.at;
    for (const region *high = low + copy->regions.count; high - low > 1;) {
        const region *middle = low + (high - low) / 2;
        *(middle->bytes.offset <= offset ? &low : &high) = middle;
    }
    return low->position + (offset - low->bytes.offset);
}

void shadow_release(shadow *copy) {
    VECTOR_RELEASE(copy->regions);
    VECTOR_RELEASE(copy->storage);
    VECTOR_RELEASE(copy->holes);
    VECTOR_RELEASE(copy->is_fetched);
    VECTOR_RELEASE(copy->has_young);
    copy->bytes = NULL;
}

/* ---- Fetching ---- */

static bool wants(const void *job, size_t window) {
    const shadow *copy = job;
    return !copy->is_fetched.at[window] &&
           (table_window_has(copy->table, window,
                             copy->wants_all ? WINDOW_HAS_ROOM : WINDOW_HAS_SHAPE) ||
            (copy->has_young.count > 0 && copy->has_young.at[window]));
}

static void clear_holes(shadow *copy, span bytes) {
    const size_t position = shadow_position(copy, bytes.offset);
    memset(&copy->holes.at[position / 8], 0, (position % 8 + bytes.size + 7) / 8);
}

/* Another thread may be using a UM_HOST field, so none is read. */
static bool gathers_alike(shadow *copy, span part, const char *fetched) {
    char *own = shadow_at(copy, part.offset);
    bool is_alike = !table_window_has(copy->table, part.offset / WINDOW_SIZE,
                                      WINDOW_HAS_CONDITIONS | WINDOW_HAS_HOST_FIELDS);
    if (is_alike) {
        table_gather(copy->table, copy->route->space, part, own);
        memory_tool_hush(true);
        is_alike = memcmp(own, fetched, part.size) == 0;
        memory_tool_hush(false);
    }
    if (!is_alike) copy->is_as_host = false;
    return is_alike;
}

/* `from` is NULL for a window that lies outside the parts. */
static void take(void *job, size_t window, const char *from) {
    shadow *copy = job;
    const size_t start = window * WINDOW_SIZE;
    if (copy->fills_from_host) {
        const span all = {start,
                          copy->size - start < WINDOW_SIZE ? copy->size - start : WINDOW_SIZE};
        table_gather(copy->table, copy->route->space, all, copy->bytes + start);
        clear_holes(copy, all);
    }
    part_cursor cursor = route_parts_in(copy->route, start, start + WINDOW_SIZE);
    for (span part; from && part_cursor_next(&cursor, &part);) {
        const char *fetched = from + (part.offset - start);
        if (!copy->is_as_host || !gathers_alike(copy, part, fetched))
            memcpy(shadow_at(copy, part.offset), fetched, part.size);
        clear_holes(copy, part);
    }
    copy->is_fetched.at[window] = true;
}

um_status shadow_fetch(shadow *copy, span wanted, bool wants_all) {
    copy->wants_all = wants_all;
    size_t first = wanted.offset / WINDOW_SIZE;
    const size_t end = (wanted.offset + wanted.size + WINDOW_SIZE - 1) / WINDOW_SIZE;
    while (copy->regions.count == 0 && first < end && !wants(copy, first)) first++;
    if (first == end) return UM_OK;
    TRY(transfer_download(copy->route, &(download){first, end, wants, take, copy}));
    for (size_t i = first; copy->fills_from_host && i < end; i++)
        if (wants(copy, i)) take(copy, i, NULL);
    return UM_OK;
}

um_status shadow_fetch_shape(shadow *copy, const side_reads *aside, bool wants_all) {
    copy->has_all = wants_all || aside->pointer_count > 0;
    TRY(shadow_fetch(copy, (span){0, space_end(copy->route->space)}, copy->has_all));
    for (size_t k = 0; !copy->has_all && copy->regions.count == 0 && k < aside->count; k++) {
        const span read = aside->spans[k];
        search around = {0};
        search_for(&around, &copy->table->by_host, read.offset, read.size - 1, FIND_RANGES);
        for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
            const span shared = edge_shared_room(table_edge(copy->table, i), read);
            if (shared.size > 0) TRY(shadow_fetch(copy, shared, true));
        }
    }
    return UM_OK;
}

um_status shadow_fetch_young(shadow *copy, const edge *rooms, size_t count) {
    if (count == 0) return UM_OK;
    TRY(VECTOR_ZEROS(copy->has_young, copy->is_fetched.count));
    for (const edge *each = rooms; each < rooms + count; each++) {
        size_t i = edge_offset(each) / WINDOW_SIZE;
        for (; i * WINDOW_SIZE < edge_offset(each) + each->room; i++) copy->has_young.at[i] = true;
        for (size_t step = WINDOW_SIZE / UM_GRAIN_; step > 0; step /= 2)
            if (step < (size_t)(rooms + count - each) &&
                edge_offset(each + step) + each[step].room <= i * WINDOW_SIZE)
                each += step;
    }
    return shadow_fetch(copy, (span){0, copy->size}, false);
}

/* ---- Links ---- */

void shadow_mark(shadow *copy, size_t position, size_t size, bool are_holes) {
    for (const size_t end = position + size; position < end; position += 8 - position % 8) {
        const size_t count = end - position < 8 ? end - position : 8;
        const uint8_t bits = (uint8_t)(((1U << count) - 1) << position % 8);
        uint8_t *byte = &copy->holes.at[position / 8];
        if (bits == UINT8_MAX)
            __atomic_store_n(byte, are_holes ? bits : 0, __ATOMIC_RELAXED);
        else if (are_holes)
            __atomic_fetch_or(byte, bits, __ATOMIC_RELAXED);
        else
            __atomic_fetch_and(byte, (uint8_t)~bits, __ATOMIC_RELAXED);
    }
}

bool shadow_may_have_holes(const shadow *copy, size_t window) {
    const size_t start = window * WINDOW_SIZE;
    assert(start < copy->size && shadow_has(copy, window));
    const size_t size = copy->size - start < WINDOW_SIZE ? copy->size - start : WINDOW_SIZE;
    const uint8_t *holes = &copy->holes.at[start / 8];
    return holes[0] != 0 || memcmp(holes, holes + 1, (size - 1) / 8) != 0;
}

/* What lies outside a shadow of parts is read on the host. */
static inline const char *relocated(const shadow *copy, const edge *link) {
    const size_t offset = edge_offset(link);
    if (copy->regions.count == 0) return copy->bytes + offset;
    part_cursor cursor = route_parts_in(copy->route, offset - (offset > 0), offset + 1);
    span part;
    return part_cursor_next(&cursor, &part) ? shadow_at(copy, offset) : link->target;
}

/* Two edges may have one slot, and so may two threads. */
static inline bool take_link(shadow *copy, const edge *link) {
    if (!link->type || !type_is(link->type, KINDS_RELOCATED | KIND_BIT(HOST)) ||
        link->type->kind == UM_KIND_ROOT || edge_is_retired(link))
        return true;
    const graph *in = &copy->table->graph;
    const size_t position = shadow_position(copy, graph_slot_offset(in, link));
    if (link->type->kind != UM_KIND_HOST) {
        char *slot = copy->bytes + position;
        const char *now = position % WORD
                              ? scan_pointer(slot)
                              : __atomic_load_n((char **)(void *)slot, __ATOMIC_RELAXED);
        const ptrdiff_t lead = graph_lead(in, (size_t)(link - in->edges.at));
        const char *inside = shift_pointer(relocated(copy, link), lead);
        if (now != shift_pointer(space_address(copy->route->space, edge_offset(link)), lead) &&
            (now != inside || inside == shift_pointer(link->target, lead)))
            return false;
        shadow_store(copy, position, inside);
    }
    shadow_mark(copy, position, link->type->size, true);
    /* Annotations must see the host's own UM_HOST fields. */
    return !(link->type->flags & UM_IS_READ) || copy->spares_host ||
           memcmp(copy->bytes + position, link->target, link->type->size) == 0;
}

/* A short cut for aligned pointers that are unchanged, and lead to the start of their range. Gives
 * the first edge that is anything else. */
static size_t take_plain_links(const shadow *copy, size_t first, size_t end) {
    if (copy->regions.count > 0 || copy->table->graph.leads.count > 0) return first;
    const edge *const edges = table_edge(copy->table, 0);
    const space where = *copy->route->space;
    char *const bytes = copy->bytes;
    uint8_t *const holes = copy->holes.at;
    for (; first < end; first++) {
        const edge *link = &edges[first];
        edge_fetch_ahead(link);
        if (!link->type || !type_is(link->type, KINDS_RELOCATED & ~KIND_BIT(ROOT)) ||
            edge_is_retired(link))
            break;
        const size_t slot = edge_offset(&edges[link->parent]) + link->slot;
        const size_t offset = edge_offset(link);
        if (slot % WORD) break;
        const char **word = (const char **)(void *)(bytes + slot);
        prefetch(shift_pointer(bytes + slot, 2048));
        if (__atomic_load_n(word, __ATOMIC_RELAXED) != space_address(&where, offset)) break;
        __atomic_store_n(word, bytes + offset, __ATOMIC_RELAXED);
        __atomic_store_n(&holes[slot / 8], UINT8_MAX, __ATOMIC_RELAXED);
    }
    return first;
}

typedef struct taking {
    shadow *shadow;
    const uint32_t *edges;
    slicing slices;
    atomic_bool has_changed;
} taking;

static um_status take_slice(void *shared, size_t slice) {
    taking *job = shared;
    const table *of = job->shadow->table;
    bool is_same = true;
    memory_tool_hush(true);
    const size_t end = slice_start(job->slices, slice + 1);
    for (size_t i = slice_start(job->slices, slice); i < end; i++) {
        if (!job->edges) i = take_plain_links(job->shadow, i, end);
        if (i < end)
            is_same &= take_link(job->shadow, table_edge(of, job->edges ? job->edges[i] : i));
    }
    memory_tool_hush(false);
    if (!is_same) atomic_store(&job->has_changed, true);
    return UM_OK;
}

bool shadow_take_links(shadow *copy, const uint32_t *edges, size_t count) {
    taking job = {.shadow = copy, .edges = edges, .slices = threads_slice(count)};
    threads_run_slices(take_slice, &job, job.slices);
    return !atomic_load(&job.has_changed);
}

void shadow_restore_buried(shadow *copy) {
    for (size_t i = 0; i < copy->table->buried.count; i++) {
        const buried_pointer each = copy->table->buried.at[i];
        part_cursor cursor = route_parts_in(copy->route, each.offset, each.offset + WORD);
        for (span part; part_cursor_next(&cursor, &part);) {
            const size_t lead = part.offset - each.offset;
            if (shadow_has(copy, part.offset / WINDOW_SIZE) &&
                memcmp(shadow_at(copy, part.offset), (const char *)&each.on_device + lead,
                       part.size) == 0)
                memcpy(shadow_at(copy, part.offset), (const char *)&each.on_host + lead, part.size);
        }
    }
}
