#include "image/pinned.h"

#include "image/solids.h"

enum { SAMPLE_STEP = 64, LEAST_SIZE = 2 * WINDOW_SIZE };

/* It is plain data, and as aligned as its type asks. */
static bool is_lone_block(const range_list *list, size_t position) {
    const range *own = &list->at[position];
    return (own->flags & (RANGE_STARTS_BLOCK | RANGE_SHAPE)) == RANGE_STARTS_BLOCK &&
           own->edge > 0 && (own->key & (((size_t)1 << own->align_log) - 1)) == 0 &&
           range_is_alone(list, position);
}

bool pinned_are_many(const graph *in, const range_list *list) {
    for (size_t i = SAMPLE_STEP; i < list->count; i += SAMPLE_STEP)
        if (is_lone_block(list, i) && memory_is_pinned(in->edges.at[list->at[i].edge].target, 1))
            return true;
    return false;
}

size_t pinned_widen(const graph *in, const range_list *list, segment *first) {
    if (!is_lone_block(list, first->first)) return first->end;
    segment all = *first;
    size_t end = all.end;
    for (size_t live = all.size, size = all.size; end < list->count && is_lone_block(list, end);) {
        const range *next = &list->at[end];
        const size_t lead = next->key - all.start, align = (size_t)1 << next->align_log;
        /* The slack takes device memory too, so it may be a third of the whole. Later blocks may
         * make up for a little more. */
        if (lead - size > LONGEST_SLACK || lead > live + live / 2 + LONGEST_SLACK) break;
        end++;
        live += next->size;
        size = lead + next->size;
        if (align > all.align) all.align = align;
        if (size > live + live / 2) continue;
        all.end = end;
        all.size = all.reach = size;
    }
    all.is_node = all.is_single = false;
    if (all.end > first->end && all.size >= LEAST_SIZE &&
        memory_is_pinned(in->edges.at[list->at[all.first].edge].target, all.size))
        *first = all;
    return end;
}
