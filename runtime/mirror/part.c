/* Finds the stretches of an image that a .part stands for. */
#include "mirror/mirror.h"

/* With more ranges than this, it pays to join them across their gaps. */
enum { FEW_RANGES = 8 };

typedef struct selection {
    const plan *plan;
    VECTOR(uint32_t) chosen; /* edges */
    VECTOR(bool) is_chosen;
    range_list slots;
    VECTOR(uint32_t) skips; /* for each slot: how many from it on are known to be chosen */
    range_list ranges;
} selection;

static um_status choose(selection *set, size_t index) {
    if (set->is_chosen.at[index] || !edge_has_range(&set->plan->graph.edges.at[index]))
        return UM_OK;
    set->is_chosen.at[index] = true;
    VECTOR_PUSH(set->chosen, (uint32_t)index);
    return UM_OK;
}

/* The ranges that start at the part, or else the smallest that holds it. */
static um_status choose_start(selection *set, const char *part) {
    const graph *in = &set->plan->graph;
    const edge *around = NULL;
    for (const edge *each = in->edges.at; each < in->edges.at + in->edges.count; each++) {
        const size_t lead = (uintptr_t)part - (uintptr_t)each->target;
        if ((lead > 0 && lead >= each->room) || !edge_has_range(each)) continue;
        if (lead == 0)
            TRY(choose(set, (size_t)(each - in->edges.at)));
        else if (!around || each->room < around->room)
            around = each;
    }
    if (set->chosen.count > 0) return UM_OK;
    if (around) return choose(set, (size_t)(around - in->edges.at));
    return fail(UM_ERROR_ARGUMENT,
                ".part is %p, which is not in the mirrored graph; give one of its host pointers",
                (const void *)part);
}

static size_t next_unchosen(selection *set, size_t position) {
    size_t found = position;
    while (set->skips.at[found] > 0) found += set->skips.at[found];
    while (position < found) {
        const size_t next = position + set->skips.at[position];
        set->skips.at[position] = (uint32_t)(found - position);
        position = next;
    }
    return found;
}

static um_status choose_closure(selection *set) {
    const graph *in = &set->plan->graph;
    for (size_t i = 0; i < set->chosen.count; i++) {
        const edge *from = &in->edges.at[set->chosen.at[i]];
        const span live = {edge_offset(from), from->live};
        if (!plan_has_shape_in(set->plan, live)) continue;
        if (set->skips.count == 0) {
            TRY(ranges_of(in, LINKS_BY_SLOT, &set->slots));
            TRY(VECTOR_ZEROS(set->skips, set->slots.count + 1));
        }
        size_t at = next_unchosen(set, ranges_find(&set->slots, live.offset));
        for (; at < set->slots.count && set->slots.at[at].key < live.offset + live.size;
             at = next_unchosen(set, at)) {
            TRY(choose(set, set->slots.at[at].edge));
            set->skips.at[at] = 1;
        }
    }
    return UM_OK;
}

static um_status list_ranges(selection *set) {
    const graph *in = &set->plan->graph;
    if (set->chosen.count > FEW_RANGES) return ranges_of(in, RANGES_BY_OFFSET, &set->ranges);
    for (size_t i = 0; i < set->chosen.count; i++)
        VECTOR_PUSH(set->ranges, (range){.key = edge_offset(&in->edges.at[set->chosen.at[i]]),
                                         .edge = set->chosen.at[i]});
    return ranges_sort(&set->ranges);
}

static um_status list_spans(const selection *set, span_list *parts) {
    const graph *in = &set->plan->graph;
    size_t end = 0;
    size_t others_end = set->chosen.count > FEW_RANGES ? 0 : SIZE_MAX;
    for (const range *each = set->ranges.at; each < set->ranges.at + set->ranges.count; each++) {
        const size_t room = range_room(in, each);
        if (room == 0) continue;
        if (!set->is_chosen.at[each->edge]) {
            if (each->key + room > others_end) others_end = each->key + room;
            continue;
        }
        if (parts->count == 0 || (each->key > end && others_end > end))
            VECTOR_PUSH(*parts, (span){each->key, 0});
        if (each->key + room > end) end = each->key + room;
        parts->at[parts->count - 1].size = end - parts->at[parts->count - 1].offset;
    }
    return UM_OK;
}

static um_status select_part(selection *set, const char *part, span_list *parts) {
    TRY(VECTOR_ZEROS(set->is_chosen, set->plan->graph.edges.count));
    TRY(choose_start(set, part));
    TRY(choose_closure(set));
    TRY(list_ranges(set));
    return list_spans(set, parts);
}

um_status session_select(session *call, const plan *in) {
    span_list *parts = &call->route.parts;
    VECTOR_ON(*parts, call->few_parts);
    if (!call->has_part) {
        parts->at[parts->count++] = (span){0, in->size};
        return UM_OK;
    }
    selection set = {.plan = in};
    const um_status status = select_part(&set, call->part, parts);
    VECTOR_RELEASE(set.chosen);
    VECTOR_RELEASE(set.is_chosen);
    VECTOR_RELEASE(set.slots);
    VECTOR_RELEASE(set.skips);
    VECTOR_RELEASE(set.ranges);
    return status;
}
