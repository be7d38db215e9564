#include "image/solids.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/threads.h"

/* Linked only under ThreadSanitizer, to which the read of another thread's block is a race. */
__attribute__((weak, visibility("default"))) void __tsan_acquire(void *address);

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
    bool spans_headers;
    slicing slices;
} solid_search;

/* The ranges follow each other closely in the image. No window from `limit` on is noted. */
static void note_row(const solid_search *job, const range *each, const range *end, size_t limit) {
    const edge *edges = job->graph->edges.at;
    while (each < end) {
        const edge first = edges[each->edge];
        const bool is_written = edge_is_always_written(&first);
        const size_t start = each->key;
        size_t at = start + -start % WINDOW_SIZE, reached = start, last_gap = 0;
        for (; each < end && edge_shift(&edges[each->edge]) == edge_shift(&first) &&
               edge_is_always_written(&edges[each->edge]) == is_written;
             each++) {
            edge_fetch_ahead(&edges[each->edge]);
            if (each->key > reached) last_gap = each->key;
            reached = each->key + edges[each->edge].live;
            for (; at + WINDOW_SIZE <= reached && at < limit; at += WINDOW_SIZE)
                job->found->at[at / WINDOW_SIZE] =
                    (solid_window){(char *)first.target + (at - start),
                                   is_written && last_gap <= at, last_gap > at};
        }
    }
}

/* If the two ranges are as far apart on the host, which note_row sees to. */
static bool can_read_gap_before(const graph *in, const range *later, size_t gap) {
    if (!(later[-1].flags & later->flags & RANGE_STARTS_BLOCK)) return gap <= LONGEST_HEADER;
    if (gap < 1 << PAGE_BITS) return true;
    const char *before = shift_pointer(in->edges.at[later->edge].target, -(ptrdiff_t)gap - 1);
    return gap <= LONGEST_SLACK && memory_is_pinned(before, gap + 2);
}

static um_status search_slice(void *shared, size_t slice) {
    const solid_search *job = shared;
    const range *all = job->ranges->at;
    const range *end = all + slice_start(job->slices, slice + 1);
    /* Ranges may overlap, and each window is one thread's. */
    const size_t limit = slice + 1 < job->slices.count ? end->key : SIZE_MAX;
    const range *beyond = end; /* those that fill its last window */
    while (beyond < VECTOR_END(*job->ranges) &&
           beyond->key < limit + -limit % WINDOW_SIZE + LONGEST_SLACK)
        beyond++;
    for (const range *each = all + slice_start(job->slices, slice); each < end;) {
        const range *first = each;
        size_t reached = each->key;
        /* Spare room must be zero, and an empty range tells nothing of what can be read. */
        for (bool is_full = false; each < beyond && !(each->flags & RANGE_SHAPE); each++) {
            const bool was_full = is_full;
            is_full = each->flags & RANGE_SIMPLE && each->size > 0;
            if (each->key != reached &&
                !(was_full && is_full && job->spans_headers &&
                  can_read_gap_before(job->graph, each, each->key - reached)))
                break;
            reached = each->key + range_live(job->graph, each);
        }
        if (reached - first->key >= WINDOW_SIZE) note_row(job, first, each, limit);
        each += each == first;
    }
    return UM_OK;
}

void solids_find(solid_list *all, const graph *of, const range_list *ranges, bool spans_headers) {
    if (all->count == 0 || ranges->count == 0) return;
    solid_search job = {all, of, ranges, spans_headers && !memory_has_tool() && !__tsan_acquire,
                        threads_slice(ranges->count)};
    threads_run_slices(search_slice, &job, job.slices);
}

void solids_forget(solid_list *all, const edge *of) {
    const size_t end = edge_has_range(of) ? edge_offset(of) + of->room : 0;
    for (size_t i = edge_offset(of) / WINDOW_SIZE; i * WINDOW_SIZE < end && i < all->count; i++)
        all->at[i].host = NULL;
}

static bool is_covered(solid_window solid, size_t start, const order *by_offset) {
    size_t covered = 0;
    search around = {0};
    search_for(&around, by_offset, start, WINDOW_SIZE - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        edge own = by_offset->graph->edges.at[i];
        const bool is_in_step = edge_shift(&own) == start - (uintptr_t)solid.host;
        const bool is_within = edge_offset(&own) + own.room > start && own.room > 0;
        if (solid.has_headers && is_within && (!is_in_step || own.live < own.room) &&
            edge_offset(&own) + (is_in_step ? own.live : 0) < start + WINDOW_SIZE)
            return false;
        own.room = own.live;
        if (is_in_step && !(solid.is_writable && own.type->flags & UM_IS_CONST))
            covered +=
                edge_shared_room(&own, (span){(uintptr_t)solid.host, WINDOW_SIZE}).size +
                (solid.has_headers ? 2 * (own.flags & EDGE_IN_UM ? LONGEST_SLACK : LONGEST_HEADER)
                                   : 0);
    }
    return covered >= WINDOW_SIZE;
}

bool solids_are_valid(const solid_list *all, const order *by_offset) {
    for (size_t i = 0; i < all->count; i++)
        if (all->at[i].host && !is_covered(all->at[i], i * WINDOW_SIZE, by_offset)) return false;
    return true;
}
