#include "mirror/dead_links.h"

#include "base/threads.h"
#include "walk/scan.h"

enum { WORD = sizeof(uintptr_t) };

typedef struct link_visit {
    shadow *shadow;
    span within; /* offsets */
    bool (*visit)(void *job, leaf link);
    bool hides_shifted; /* no live one has changed, and nothing tells where a dead one leads */
    const edge *holder;
    size_t element; /* its offset */
} link_visit;

/* Goes through all links in those bytes, until a visit returns true. */
static bool visit_links(link_visit *job, const table *in) {
    const span bytes = job->within;
    if (!table_window_has(in, bytes.offset / WINDOW_SIZE, WINDOW_HAS_CONDITIONS)) return false;
    search ranges = {0};
    search_for(&ranges, &in->by_offset, bytes.offset, bytes.size - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&ranges)) != NO_EDGE;) {
        const edge *own = job->holder = table_edge(in, i);
        const um_type *item = own->type->element;
        if (!edge_is_holder(own) || !(item->flags & UM_HAS_LINKS)) continue;
        const size_t size = element_size(item);
        size_t at = edge_offset(own) + table_head(in, own);
        size_t end = edge_offset(own) + own->live;
        if (end > bytes.offset + bytes.size) end = bytes.offset + bytes.size;
        if (at < bytes.offset) at += (bytes.offset - at) / size * size;
        for (job->element = at; job->element < end; job->element += size) {
            const size_t from = job->element < bytes.offset ? bytes.offset - job->element : 0;
            if (end - job->element > from &&
                type_visit(item, (span){from, end - job->element - from}, job->visit, job))
                return true;
        }
    }
    return false;
}

/* Where the shadow has an offset that lies in those bytes, or in a link that they cut. */
static size_t position_of(const link_visit *job, size_t offset) {
    return shadow_position(job->shadow, job->within.offset) + (offset - job->within.offset);
}

static bool is_whole(const link_visit *job, size_t slot) {
    return job->shadow->regions.count == 0 || route_covers(job->shadow->route, slot, WORD);
}

static const char *bits_of(const link_visit *job, leaf link) {
    const size_t slot = job->element + link.offset;
    return type_is(link.type, KINDS_RELOCATED) && is_whole(job, slot)
               ? scan_pointer(job->shadow->bytes + position_of(job, slot))
               : NULL;
}

/* The host may have freed what has left the graph, and cleared its pointers to that. */
static bool differs_from_host(const shadow *copy, size_t target, const char *on_host) {
    bool is_held = false, differs = false;
    search around = {0};
    search_for(&around, &copy->table->by_offset, target, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(copy->table, i);
        if ((uintptr_t)on_host + edge_shift(own) == target) return false;
        is_held = true;
        differs |= !edge_is_retired(own);
    }
    return is_held ? differs : space_extent(copy->route->space, target)->is_nursery;
}

static bool has_changed(void *shared, leaf link) {
    const link_visit *job = shared;
    const char *host_slot =
        job->holder->target + (job->element + link.offset - edge_offset(job->holder));
    size_t target = 0;
    return !type_is_shifted(link.type) &&
           space_offset(job->shadow->route->space, (uintptr_t)bits_of(job, link), &target) &&
           !type_is_ambiguous(job->holder->type->element, link) &&
           table_is_writable(job->shadow->table, job->holder) &&
           differs_from_host(job->shadow, target, scan_pointer(host_slot));
}

typedef struct change_search {
    shadow *shadow;
    size_t first; /* window */
    span part;
    atomic_bool has_found;
} change_search;

static um_status search_window(void *shared, size_t task) {
    change_search *all = shared;
    const size_t start = (all->first + task) * WINDOW_SIZE;
    part_cursor cursor = {&all->part, &all->part + 1, start, start + WINDOW_SIZE};
    link_visit job = {.shadow = all->shadow, .visit = has_changed};
    memory_tool_hush(true);
    if (part_cursor_next(&cursor, &job.within) && visit_links(&job, all->shadow->table))
        all->has_found = true;
    memory_tool_hush(false);
    return UM_OK;
}

bool dead_links_have_changed(shadow *copy) {
    change_search all = {.shadow = copy};
    const span_list *parts = &copy->route->parts;
    for (const span *each = parts->at; each < VECTOR_END(*parts) && !all.has_found; each++) {
        all.part = *each;
        all.first = each->offset / WINDOW_SIZE;
        size_t count = 0, with_conditions = 0;
        for (; (all.first + count) * WINDOW_SIZE < each->offset + each->size; count++)
            with_conditions +=
                table_window_has(copy->table, all.first + count, WINDOW_HAS_CONDITIONS);
        if (with_conditions > 0)
            threads_run(search_window, &all, count, transfer_width(with_conditions));
    }
    return all.has_found;
}

static bool spare(void *shared, leaf link) {
    const link_visit *job = shared;
    const size_t slot = job->element + link.offset;
    const char *bits = bits_of(job, link);
    const bool is_device_address =
        type_is_shifted(link.type)
            ? job->hides_shifted && (bits || !is_whole(job, slot))
            : space_offset(job->shadow->route->space, (uintptr_t)bits, &(size_t){0});
    if ((link.type->kind != UM_KIND_HOST && !is_device_address) ||
        type_is_ambiguous(job->holder->type->element, link))
        return false;
    const size_t first = slot > job->within.offset ? slot : job->within.offset;
    size_t end = job->within.offset + job->within.size;
    if (slot + link.type->size < end) end = slot + link.type->size;
    shadow_mark(job->shadow, position_of(job, first), end - first, true);
    return false;
}

void dead_links_spare(shadow *copy, const table *changed, span bytes) {
    link_visit job = {copy, bytes, spare, .hides_shifted = !changed};
    visit_links(&job, copy->table);
    if (changed) visit_links(&job, changed);
}
