#include "image/placement.h"

#include "base/error.h"
#include "base/threads.h"

bool placement_is_free(placement *state, size_t offset, size_t size) {
    const range_list *reused = &state->reused;
    const size_t after = ranges_find(reused, offset + size);
    bool is_free = after == 0 || reused->at[after - 1].key + reused->at[after - 1].length <= offset;
    search_for(&state->by_offset, &state->change->old->by_offset, offset, size - 1, FIND_RANGES);
    for (size_t i; is_free && (i = search_next(&state->by_offset)) != NO_EDGE;) {
        const edge *other = table_edge(state->change->old, i);
        is_free = !revision_keeps(state->change, i) ||
                  (edge_offset(other) + other->room == offset &&
                   placement_gap(state, type_is_single(other->type), 0) == 0);
    }
    if (!is_free) state->space->freed += size;
    return is_free;
}

typedef struct settling {
    edge *edges;
    const range *members;
    size_t shift; /* from their addresses to their offsets */
    slicing slices;
} settling;

static um_status settle_slice(void *shared, size_t slice) {
    const settling job = *(const settling *)shared;
    const range *end = job.members + slice_start(job.slices, slice + 1);
    for (const range *each = job.members + slice_start(job.slices, slice); each < end; each++) {
        edge *member = &job.edges[each->edge];
        edge_fetch_ahead(member);
        edge_set_offset(member, each->key + job.shift);
        member->flags |= EDGE_TAKEN;
    }
    return UM_OK;
}

void placement_settle(const placement *state, const segment *of, size_t offset) {
    enum { FEW = 8 };
    const size_t count = of->end - of->first;
    settling job = {table_edge(state->change->next, 0),
                    state->change->ranges.at + of->first,
                    offset - of->start,
                    {count, 1}};
    if (count < FEW) {
        settle_slice(&job, 0);
        return;
    }
    job.slices = threads_slice(count);
    threads_run_slices(settle_slice, &job, job.slices);
}

um_status placement_defer(placement *state, const segment *of) {
    if (of->end - of->first == 1 && !state->has_tool) return UM_OK;
    placement_settle(state, of, 0);
    VECTOR_PUSH(state->groups, *of);
    return UM_OK;
}

void placement_release(placement *done) {
    VECTOR_RELEASE(done->points);
    VECTOR_RELEASE(done->reused);
    VECTOR_RELEASE(done->groups);
}
