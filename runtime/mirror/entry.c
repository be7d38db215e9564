#include "mirror/entry.h"

#include "walk/path.h"

/* Those that start there count before those that merely hold it; the longest, or the shortest. */
static void prefer_for_pointer(const table *in, size_t index, const char *pointer, size_t *best) {
    const edge *next = table_edge(in, index);
    const size_t lead = (uintptr_t)pointer - (uintptr_t)next->target;
    if (!edge_has_range(next) || edge_is_retired(next) || (lead > 0 && lead >= next->room)) return;
    const edge *so_far = *best == NO_EDGE ? NULL : table_edge(in, *best);
    if (!so_far || (so_far->target == pointer ? lead == 0 && next->room > so_far->room
                                              : lead == 0 || next->room < so_far->room))
        *best = index;
}

static um_status find_range(const table *in, const char *pointer, entry *found) {
    size_t best = NO_EDGE;
    bool is_enclosed = false;
    search around = {0};
    search_for(&around, &in->by_host, (uintptr_t)pointer, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        is_enclosed |= own->target < pointer && pointer < own->target + own->room;
        prefer_for_pointer(in, i, pointer, &best);
    }
    /* There may be millions of other pointers to a range, and none is longer than it. */
    search_for(&around, &in->by_host, (uintptr_t)pointer, 0,
               is_enclosed || best == NO_EDGE ? FIND_DEPENDENTS : 0);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;)
        prefer_for_pointer(in, i, pointer, &best);
    if (best == NO_EDGE)
        return fail(
            UM_ERROR_ARGUMENT,
            ".part is %p, which is not in the mirrored graph; give one of its host pointers",
            (const void *)pointer);
    const uintptr_t start = (uintptr_t)table_edge(in, best)->target;
    search_for(&around, &in->by_host, start, (uintptr_t)pointer - start,
               start < (uintptr_t)pointer ? FIND_DEPENDENTS : 0);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;)
        prefer_for_pointer(in, i, pointer, &best);
    const edge *own = table_edge(in, best);
    *found = (entry){best, own->target, own->target + own->room};
    return UM_OK;
}

static um_status find_objects(const table *in, const char *start, size_t size, entry *found) {
    size_t most = 0;
    size_t spare = NO_EDGE;
    search around = {0};
    search_for(&around, &in->by_host, (uintptr_t)start, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        const size_t lead = (size_t)(start - own->target);
        if (edge_is_retired(own) || lead == own->room) continue;
        if (own->room - lead > most) most = own->room - lead;
        if (size > edge_reach(own) - lead) continue;
        /* A sentinel moves with its part, and so tells how much of that is live. */
        if (own->live < own->room && lead + size > own->live &&
            !type_is(own->type, KINDS_SENTINEL)) {
            spare = i;
            continue;
        }
        *found = (entry){i, start, start + (size < own->room - lead ? size : own->room - lead)};
        return UM_OK;
    }
    if (spare != NO_EDGE)
        return graph_fail(&in->graph, spare, UM_ERROR_LENGTH,
                          "has spare room where the part lies, and that never moves; give only "
                          "live objects, or move a part that holds their length");
    if (most > 0)
        return fail(UM_ERROR_LENGTH,
                    "the part has %zu bytes, but its range ends after %zu; give fewer objects, or "
                    "push all if the range has grown",
                    size, most);
    return fail(
        UM_ERROR_ARGUMENT,
        "the part %p is not in the mirrored graph; give a host pointer into it, or push all "
        "if it is new",
        (const void *)start);
}

um_status entry_find(const table *in, const part_request *asked, entry *found) {
    return asked->is_range ? find_range(in, asked->start, found)
                           : find_objects(in, asked->start, asked->size * asked->count, found);
}
