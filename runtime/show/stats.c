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
    if (block_role_of(live) != ROLE_BOOKS) all->bytes += live->size;
    all->ranges += block_is_users(live);
}

static um_stats stats_of_process(void) {
    um_stats all = stats_of_traffic(&backend_traffic);
    live_blocks_visit(count_block, &all);
    all.peak_bytes = chunks_peak_bytes();
    return all;
}

static size_t count_rooms(const rooms *all) {
    size_t count = 0;
    for (size_t i = 0; i < all->spans.count; i++) count += all->spans.at[i].size > 0;
    return count;
}

/* A range that lies within another does not count, unless that one is retired. */
static um_status count_ranges(const table *of, size_t *count) {
    range_list live = {0};
    rooms outer = {0};
    um_status status = ranges_of(&of->graph, 0, RANGES_BY_OFFSET, &live);
    size_t kept = 0;
    for (size_t i = 0; status == UM_OK && i < live.count; i++)
        if (!edge_is_retired(table_edge(of, live.at[i].edge))) live.at[kept++] = live.at[i];
    live.count = kept;
    if (status == UM_OK) status = rooms_of(&of->graph, &live, 0, &outer);
    *count = count_rooms(&outer);
    rooms_release(&outer);
    VECTOR_RELEASE(live);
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
    return (um_stats){.bytes = where->block.size,
                      .peak_bytes = where->block.size,
                      .ranges = count_rooms(&where->copy->rooms)};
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
