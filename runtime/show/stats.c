/* um_stats_of. */
#include "memory/chunks.h"
#include "memory/live.h"
#include "mirror/session.h"

static um_stats stats_of_traffic(const traffic *moved) {
    return (um_stats){.bytes_to_device = atomic_load(&moved->to_device),
                      .bytes_to_host = atomic_load(&moved->to_host)};
}

static void count_block(void *user, const block *live) {
    um_stats *all = user;
    all->bytes += live->size;
    all->ranges += block_role_of(live) != ROLE_EXTENT;
}

static um_stats stats_of_process(void) {
    um_stats all = stats_of_traffic(&backend_traffic);
    live_blocks_visit(count_block, &all);
    all.peak_bytes = chunks_peak_bytes();
    return all;
}

/* A range that lies within another does not count. */
static um_status count_ranges(const table *of, size_t *count) {
    range_list outer = {0};
    rooms own = {0};
    um_status status = ranges_of(&of->graph, 0, RANGES_BY_OFFSET, &outer);
    if (status == UM_OK) status = rooms_of(&of->graph, &outer, 0, &own);
    for (size_t i = 0; status == UM_OK && i < outer.count; i++)
        *count += own.spans.at[i].size > 0 && !edge_is_retired(table_edge(of, outer.at[i].edge));
    rooms_release(&own);
    VECTOR_RELEASE(outer);
    return status;
}

static um_status stats_of_mirror(const mirror *of, um_stats *found) {
    size_t ranges = 0;
    TRY(count_ranges(of->table, &ranges));
    *found = stats_of_traffic(&of->moved);
    found->bytes = space_bytes(&of->space);
    found->peak_bytes = of->peak_bytes;
    found->ranges = ranges;
    return UM_OK;
}

static um_stats stats_of_clone(const place *where) {
    um_stats found = {.bytes = where->block.size, .peak_bytes = where->block.size};
    const rooms *own = &where->copy->rooms;
    for (size_t i = 0; i < own->spans.count; i++) found.ranges += own->spans.at[i].size > 0;
    return found;
}

static um_status find_stats(const void *handle, um_stats *found) {
    place where;
    TRY(request_find_handle(handle, &where));
    if (block_role_of(&where.block) == ROLE_CLONE) {
        *found = stats_of_clone(&where);
        return UM_OK;
    }
    if (block_role_of(&where.block) != ROLE_MIRROR) {
        text cause = {0};
        text_add(&cause, "the pointer leads to ");
        place_describe(&where, &cause);
        text_add(&cause, "; give a mirror, a clone or NULL, or use um_dump");
        return fail_with(UM_ERROR_ARGUMENT, &cause);
    }
    mirror *of = NULL;
    const um_status status = mirror_find(handle, &of);
    return of ? stats_of_mirror(of, found) : status;
}

um_stats um_stats_of(const void *copy) {
    if (!copy) return stats_of_process();
    um_stats found = {0};
    api_call call;
    call_begin(&call, "um_stats_of", (um_site){0});
    find_stats(copy, &found);
    call_end(&call);
    return found;
}
