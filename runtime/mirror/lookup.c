/* um_by_value and um_device_address. */
#include <string.h>

#include "mirror/session.h"

typedef struct root_copy {
    const route *route;
    char *value;
    size_t size;
} root_copy;

static bool wants_any(const void *job, size_t index) {
    (void)job, (void)index;
    return true;
}

static void take_root(void *job, size_t index, const char *bytes) {
    const root_copy *copy = job;
    const size_t start = index * WINDOW_SIZE;
    part_cursor cursor = route_parts_in(copy->route, start, start + WINDOW_SIZE);
    for (span part; part_cursor_next(&cursor, &part);)
        memcpy(copy->value + (part.offset - copy->route->parts.at->offset),
               bytes + (part.offset - start), part.size);
}

static um_status fetch_root(session *call) {
    root_copy *copy = call->job;
    const mirror *of = call->mirror;
    TRY(mirror_require_whole(of));
    if (copy->size != of->type->size)
        return fail(UM_ERROR_ARGUMENT, "this is a mirror of %s; give the pointer that type",
                    of->type->name);
    if (of->record.head.count == 0)
        return fail(UM_ERROR_LENGTH, "this mirror of %s has no object in it", of->type->name);
    const span root = {table_root_offset(of->table), copy->size};
    call->route.parts.at[call->route.parts.count++] = root;
    copy->route = &call->route;
    return transfer_download(
        &call->route,
        &(download){0, (root.offset + root.size) / WINDOW_SIZE + 1, wants_any, take_root, copy});
}

void um_impl_by_value(um_site site, const void *handle, void *value, size_t size) {
    root_copy copy = {.value = value, .size = size};
    if (mirror_call("um_by_value", site, handle, &no_options, NULL, fetch_root, &copy) != UM_OK)
        memset(value, 0, size);
}

/* Where one range ends and another starts, an address belongs to the second. */
static um_status find_address(const void *handle, const char *host, char **found) {
    mirror *of = NULL;
    TRY(mirror_find(handle, &of));
    TRY(mirror_require_whole(of));
    const edge *best = NULL;
    search around = {0};
    search_for(&around, &of->table->by_host, (uintptr_t)host, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *next = table_edge(of->table, i);
        if (next->flags & EDGE_UNPLACED || (edge_is_retired(next) && next->room == 0)) continue;
        if (!best || next->target + next->room > best->target + best->room ||
            (next->room == 0 && best->target + best->room == host))
            best = next;
    }
    if (!best)
        return fail(
            UM_ERROR_ARGUMENT,
            "%p is not in the mirrored graph; give a host pointer into it, or push first if "
            "it is new",
            (const void *)host);
    atomic_store_explicit(&of->is_pinned, true, memory_order_relaxed);
    *found = space_address(&of->space, (uintptr_t)host + edge_shift(best));
    return UM_OK;
}

void *um_impl_device_address(um_site site, const void *handle, const void *host) {
    api_call call;
    call_begin(&call, "um_device_address", site);
    char *found = NULL;
    find_address(handle, host, &found);
    call_end(&call);
    return found;
}
