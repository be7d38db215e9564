/* Moves windows of an image between pinned stages and the device, on several threads. */
#ifndef UM_MIRROR_TRANSFER_H
#define UM_MIRROR_TRANSFER_H

#include <stdatomic.h>

#include "backend/backend.h"
#include "image/table.h"

typedef VECTOR(span) span_list;

typedef struct route {
    int device;
    backend_stream *stream;
    bool is_queued; /* an upload is left in the stream, not waited for */
    const space *space;
    traffic *moved;
    span_list parts; /* all that may be copied: in order, and apart */
} route;

/* The same, with no parts yet. */
static inline route route_like(const route *way) {
    route same = *way;
    same.parts = (span_list){0};
    return same;
}

/* Goes through the stretches of parts that lie in [from, end). */
typedef struct part_cursor {
    const span *next, *last;
    size_t from, end;
} part_cursor;

part_cursor route_parts_in(const route *way, size_t from, size_t end);
bool part_cursor_next(part_cursor *cursor, span *found);

/* Whether these bytes lie in one of the parts. */
bool route_covers(const route *way, size_t offset, size_t size);
bool route_touches(const route *way, size_t offset, size_t size);

um_status route_select_all(route *way);

/* Adds spans to its parts. It uses the list for its own work. */
um_status route_add(route *way, range_list *more);

/* Calls `begin`, unless it is NULL, once it has all that it needs; it reads the table's windows
 * before that, and the rest after. */
um_status transfer_upload(route *way, const table *from, void (*begin)(void *job), void *job);

typedef struct download {
    size_t first, end; /* windows */
    bool (*wants)(const void *job, size_t index);
    /* Only the bytes of the route's parts are the device's. Called on any thread. */
    void (*take)(void *job, size_t index, const char *bytes);
    void *job;
} download;

/* Complete when it returns. */
um_status transfer_download(route *way, const download *wanted);

/* How many threads are worth waking for so many windows. */
size_t transfer_width(size_t windows);

#endif
