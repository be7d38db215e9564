#include "image/solids.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/threads.h"

um_status solids_reserve(solid_list *all, size_t windows) {
    if (windows < 2 || settings_get()->test == TEST_SLOW) return UM_OK;
    TRY(VECTOR_RESERVE(*all, windows));
    while (all->count < windows) all->at[all->count++] = (solid_window){0};
    return UM_OK;
}

typedef struct solid_search {
    solid_list *found;
    const graph *graph;
    const range_list *ranges;
    slicing slices;
} solid_search;

/* The ranges follow each other in the image with no gap. No window from `limit` on is noted. */
static void note_row(const solid_search *job, const range *each, const range *end, size_t limit) {
    const edge *edges = job->graph->edges.at;
    while (each < end) {
        const edge first = edges[each->edge];
        const size_t start = each->key;
        size_t reached = start;
        for (; each < end && edge_shift(&edges[each->edge]) == edge_shift(&first) &&
               edge_is_always_written(&edges[each->edge]) == edge_is_always_written(&first);
             each++)
            reached += edges[each->edge].live;
        for (size_t at = start + -start % WINDOW_SIZE; at + WINDOW_SIZE <= reached && at < limit;
             at += WINDOW_SIZE)
            job->found->at[at / WINDOW_SIZE] =
                (solid_window){(char *)first.target + (at - start), edge_is_always_written(&first)};
    }
}

static um_status search_slice(void *shared, size_t slice) {
    const solid_search *job = shared;
    const range *all = job->ranges->at;
    const range *end = all + slice_start(job->slices, slice + 1);
    /* Ranges may overlap, and each window is one thread's. */
    const size_t limit = slice + 1 < job->slices.count ? end->key : SIZE_MAX;
    for (const range *each = all + slice_start(job->slices, slice); each < end;) {
        const range *first = each;
        size_t reached = each->key;
        for (; each < end && each->key == reached && !(each->flags & RANGE_SHAPE); each++)
            reached += range_live(job->graph, each);
        if (reached - first->key >= WINDOW_SIZE) note_row(job, first, each, limit);
        each += each == first;
    }
    return UM_OK;
}

void solids_find(solid_list *all, const graph *of, const range_list *ranges) {
    if (all->count == 0 || ranges->count == 0) return;
    solid_search job = {all, of, ranges, threads_slice(ranges->count)};
    threads_run_slices(search_slice, &job, job.slices);
}

void solids_forget(solid_list *all, const edge *gone) {
    const size_t end = edge_has_range(gone) ? edge_offset(gone) + gone->live : 0;
    for (size_t i = edge_offset(gone) / WINDOW_SIZE; i * WINDOW_SIZE < end && i < all->count; i++)
        all->at[i].host = NULL;
}

static bool is_covered(solid_window solid, size_t start, const order *by_offset) {
    size_t covered = 0;
    search around = {0};
    search_for(&around, by_offset, start, WINDOW_SIZE - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        edge own = by_offset->graph->edges.at[i];
        own.room = own.live;
        if (edge_shift(&own) == start - (uintptr_t)solid.host &&
            !(solid.is_writable && own.type->flags & UM_IS_CONST))
            covered += edge_shared_room(&own, (span){(uintptr_t)solid.host, WINDOW_SIZE}).size;
    }
    return covered >= WINDOW_SIZE;
}

bool solids_are_valid(const solid_list *all, const order *by_offset) {
    for (size_t i = 0; i < all->count; i++)
        if (all->at[i].host && !is_covered(all->at[i], i * WINDOW_SIZE, by_offset)) return false;
    return true;
}
