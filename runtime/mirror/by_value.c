/* um_by_value. */
#include <string.h>

#include "mirror/mirror.h"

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
    const span root = {plan_root_offset(of->plan), copy->size};
    VECTOR_ON(call->route.parts, call->few_parts);
    call->route.parts.at[call->route.parts.count++] = root;
    copy->route = &call->route;
    return transfer_download(
        &call->route,
        &(download){0, (root.offset + root.size) / WINDOW_SIZE + 1, wants_any, take_root, copy});
}

void um_impl_by_value(um_site site, const void *handle, void *value, size_t size) {
    UM_OPTIONS_(none, const void *, ~);
    root_copy copy = {.value = value, .size = size};
    if (mirror_call("um_by_value", site, handle, &none, fetch_root, &copy) != UM_OK)
        memset(value, 0, size);
}
