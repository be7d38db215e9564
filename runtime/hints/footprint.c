#include "hints/footprint.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "memory/chunks.h"
#include "walk/admit.h"
#include "walk/request.h"

enum {
    /* Gaps between runs are bridged, smallest first, only to get down to this many. */
    FEW_RUNS = 16,
    LEAST_GAP = 16 << 10,
    WIDEST_GAP = 1 << 20,
    RECENT_COUNT = 256
};

typedef struct hinted {
    const char *start, *end;
    const char *allocation; /* no driver call may span two */
} hinted;

typedef struct collector {
    VECTOR(hinted) stretches;
    uintptr_t page_size;
    const char *recent[RECENT_COUNT]; /* pages, most of which hold many small blocks */
} collector;

static bool is_managed(const place *where) {
    return (where->kind == PLACE_UM || where->kind == PLACE_CUDA) &&
           where->block.space == UM_SPACE_MANAGED;
}

static um_status admit_hinted(walker *walk, size_t index, size_t *room) {
    edge *found = walk_edge(walk, index);
    place where;
    TRY(place_of(&walk->scan.known, found->target, &where));
    /* Finding the end of a string would fetch its pages, so all of its room counts instead. */
    const bool is_bulk = !(found->type->element->flags & UM_HAS_LINKS);
    const bool is_left_unread =
        where.kind == PLACE_UM && is_bulk && type_is(found->type, KINDS_SENTINEL);
    if (is_left_unread) found->room = where.room;
    if (is_left_unread || place_is_closed_to_host(&where)) {
        found->flags |= EDGE_CLOSED;
        return UM_OK;
    }
    return admit_readable(walk, index, room);
}

static const walk_rules hint_rules = {.admit = admit_hinted, .flaws = FLAWS_STOP};

/* um's chunks consist of whole pages. */
static um_status add_um_range(collector *all, const block *in, const char *start, size_t size) {
    const char *end = start + size;
    start -= (uintptr_t)start & (all->page_size - 1);
    end += -(uintptr_t)end & (all->page_size - 1);
    if ((uintptr_t)(end - start) == all->page_size) {
        const char **recent = &all->recent[(uintptr_t)start / all->page_size % RECENT_COUNT];
        if (*recent == start) return UM_OK;
        *recent = start;
    }
    hinted *last = all->stretches.count ? &all->stretches.at[all->stretches.count - 1] : NULL;
    if (last && last->start == start && last->end == end) return UM_OK;
    VECTOR_PUSH(all->stretches, (hinted){start, end, in->run->chunk->memory});
    return UM_OK;
}

/* The user's allocations need not, and the driver rounds out to pages itself. */
static um_status add_foreign_range(collector *all, const char *start, size_t size) {
    foreign_memory memory;
    TRY(backend_identify(start, &memory));
    VECTOR_PUSH(all->stretches, (hinted){start, start + size, memory.start ? memory.start : start});
    return UM_OK;
}

static um_status collect(collector *all, walker *walk) {
    for (size_t i = 0; i < walk->graph->edges.count; i++) {
        const edge *found = walk_edge(walk, i);
        if (found->room == 0) continue;
        place where;
        TRY(place_of(&walk->scan.known, found->target, &where));
        if (!is_managed(&where)) continue;
        if (where.kind == PLACE_CUDA)
            TRY(add_foreign_range(all, found->target, found->room));
        else if (where.copy)
            TRY(add_um_range(all, &where.block, where.block.start, where.block.size));
        else
            TRY(add_um_range(all, &where.block, found->target, found->room));
    }
    return UM_OK;
}

static int lowest_first(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t)((const hinted *)left)->start;
    const uintptr_t b = (uintptr_t)((const hinted *)right)->start;
    return (a > b) - (a < b);
}

/* Joins neighbours in one allocation that are at most `gap` apart. Returns how many are left. */
static size_t join(hinted *sorted, size_t count, ptrdiff_t gap) {
    hinted *last = sorted;
    for (const hinted *next = sorted + 1; next < sorted + count; next++) {
        if (next->allocation != last->allocation || next->start - last->end > gap)
            *++last = *next;
        else if (next->end > last->end)
            last->end = next->end;
    }
    return (size_t)(last - sorted) + 1;
}

static um_status make_runs(collector *all, footprint *taken) {
    hinted *stretches = all->stretches.at;
    if (all->stretches.count == 0) return UM_OK;
    qsort(stretches, all->stretches.count, sizeof *stretches, lowest_first);
    size_t count = join(stretches, all->stretches.count, 0);
    for (ptrdiff_t gap = LEAST_GAP; count > FEW_RUNS && gap <= WIDEST_GAP; gap *= 4)
        count = join(stretches, count, gap);
    for (const hinted *at = stretches; at < stretches + count; at++)
        VECTOR_PUSH(*taken, (page_run){(char *)at->start, (size_t)(at->end - at->start)});
    return UM_OK;
}

typedef struct footprint_request {
    request asked;
    footprint *taken;
} footprint_request;

static um_status take(request *asked) {
    const um_type *type = asked->type;
    const void *root = asked->root;
    const um_options *options = asked->options;
    TRY(request_require_root(type, root));
    const bool reads_graph = type->flags & UM_HAS_LINKS;
    if (reads_graph) TRY(backend_begin_host_access(WAIT_FOR_HOST_WRITERS));
    graph found;
    walker walk;
    graph_begin(&found);
    walk_begin(&walk, &hint_rules, &found, request_context(options, root));
    um_status status = walk_from(&walk, type, root, request_count(options, type, root));
    if (reads_graph) backend_end_host_access();

    collector all = {.page_size = (uintptr_t)getpagesize()};
    if (status == UM_OK) status = collect(&all, &walk);
    if (status == UM_OK) status = make_runs(&all, ((footprint_request *)asked)->taken);
    VECTOR_RELEASE(all.stretches);
    walk_end(&walk);
    graph_end(&found);
    return status;
}

um_status footprint_take(const um_type *type, const void *root, const um_options *options,
                         footprint *taken) {
    return request_run(take, &(footprint_request){{type, root, options, NULL}, taken}.asked);
}
