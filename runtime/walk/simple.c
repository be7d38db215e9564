#include "walk/simple.h"

#include "base/settings.h"

enum { CLAIMS_AHEAD = 16, NODES_AHEAD = 24 };

bool type_is_simple(const um_type *item) {
    if (!type_is(item, KIND_BIT(STRUCT) | KIND_BIT(ONE)) || item->flags & UM_IS_UP_TARGET)
        return false;
    um_field room;
    for (simple_links left = simple_links_of(item, &room); left.first < left.end; left.first++) {
        const um_type *link = left.first->type;
        if (!type_is(link, KIND_BIT(ONE) | KIND_BIT(LEN)) || link->capacity ||
            type_is_shifted(link))
            return false;
    }
    return settings_get()->test != TEST_SLOW;
}

static void study(walker *walk, const um_type *item) {
    const scan_client *client = &walk->client;
    bool is_simple = walk->takes_shortcut && client->link == walk_take_link && !client->enter &&
                     !client->leave && !client->data && type_is_simple(item);
    walk->studied.passes_frames = false;
    um_field room;
    for (simple_links left = simple_links_of(item, &room); is_simple && left.first < left.end;
         left.first++) {
        const um_type *target = left.first->type->element;
        is_simple = type_is(target, KIND_BIT(DATA) | KIND_BIT(STRUCT)) && target->size > 0 &&
                    type_span(target, 1) == target->size;
        walk->studied.passes_frames |= (target->flags & UM_HAS_LINKS) != 0;
    }
    walk->studied.item = item;
    walk->studied.is_simple = is_simple;
}

static inline bool suits(walker *walk, const um_type *item) {
    if (walk->studied.item != item) study(walk, item);
    return walk->studied.is_simple;
}

static bool is_vouched(walker *walk, const char *target) {
    const span found = place_vouched(&walk->scan.known, target);
    if (found.size > 0) walk->vouched = found;
    return found.size > 0;
}

/* Whether admitting a range that starts there is known to change nothing. */
static inline bool is_plain(walker *walk, const char *target, size_t size) {
    return walk->passes_host && size < LONG_RANGE && !run_at(target) &&
           ((uintptr_t)target - walk->heap.offset < walk->heap.size ||
            (uintptr_t)target - walk->vouched.offset < walk->vouched.size ||
            is_vouched(walk, target));
}

um_status simple_admit(walker *walk, size_t first, size_t end) {
    TRY(walk_admit(walk, first));
    for (edge *each = walk_edge(walk, first + 1), *last = walk_edge(walk, end);
         each < last && !(each->flags & EDGE_ADMITTED) &&
         type_is(each->type, KIND_BIT(ONE) | KIND_BIT(LEN)) &&
         is_plain(walk, each->target, each->room);
         each++)
        each->flags |= EDGE_ADMITTED;
    return UM_OK;
}

/* Adds the edges of one object from `next` on, and gives their end; or NULL for the scanner to do
 * it. Which pointers to nodes are NULL cannot be foretold, so there is no branch on that. */
__attribute__((always_inline)) static inline edge *add_links(walker *walk, simple_links links,
                                                             const char *object, size_t holder,
                                                             size_t offset, edge *next) {
    for (const um_field *field = links.first; field < links.end; field++) {
        const um_type *link = field->type;
        const char *target = scan_pointer(object + field->offset);
        size_t size = link->element->size;
        if (link->length) {
            if (!target) continue;
            um_scope *scope = &walk->scan.scope;
            scope->self = object;
            scope->fault = UM_FAULT_NONE;
            const int64_t count = link->length(scope);
            if (scope->fault || count <= 0 || __builtin_mul_overflow(count, size, &size) ||
                size > MAX_RANGE_SIZE)
                return NULL;
        }
        const uintptr_t is_null = target == NULL;
        const char *asked = shift_pointer(target, (ptrdiff_t)((uintptr_t)object & -is_null));
        *next = (edge){.target = target,
                       .type = link,
                       .live = size,
                       .room = size,
                       .flags = is_plain(walk, asked, size) ? EDGE_ADMITTED : 0,
                       .slot = offset + field->offset,
                       .parent = holder};
        next += 1 - is_null;
    }
    return next;
}

/* Adds the edges of as many elements as it can, and gives the first that is left to the scanner. */
__attribute__((always_inline)) static inline size_t add_elements(walker *walk, size_t holder,
                                                                 const um_type *item,
                                                                 elements which,
                                                                 const frame *frames) {
    graph *found = walk->graph;
    const char *items = walk_edge(walk, holder)->target;
    um_field room;
    const simple_links links = simple_links_of(item, &room);
    const size_t size = item->size, most = (size_t)(links.end - links.first);
    const size_t limit = found->edges.capacity < NO_EDGE ? found->edges.capacity : NO_EDGE - 1;
    if ((which.end * size) >> SLOT_BITS || (frames && walk->studied.passes_frames) || limit < most)
        return which.first;
    edge *next = walk_edge(walk, found->edges.count);
    walk->scan.visible = frames;
    for (const edge *last = walk_edge(walk, limit - most); which.first < which.end && next <= last;
         which.first++) {
        const size_t offset = which.first * size;
        edge *end = add_links(walk, links, items + offset, holder, offset, next);
        if (!end) break;
        next = end;
    }
    walk->scan.visible = NULL;
    found->edges.count = (size_t)(next - found->edges.at);
    return which.first;
}

um_status simple_scan(walker *walk, size_t index, elements which) {
    const um_type *item = walk_edge(walk, index)->type->element;
    const char *items = walk_edge(walk, index)->target;
    const frame *frames = walk_frames_of(walk, index);
    if (!suits(walk, item)) return walk_scan(walk, index, items, which, frames);
    for (; (which.first = add_elements(walk, index, item, which, frames)) < which.end;
         which.first++)
        TRY(walk_scan(walk, index, items, (elements){which.first, which.first + 1}, frames));
    return UM_OK;
}

/* ---- Nodes ---- */

static inline bool is_node(const edge *of, const um_type *item, unsigned flags) {
    return of->type->element == item && of->live == item->size &&
           (of->flags & (flags | EDGE_CLOSED | EDGE_INLINE)) == flags;
}

/* The type of the nodes that start at an edge, or NULL. */
static inline const um_type *node_type(walker *walk, size_t index, unsigned flags) {
    const edge *first = walk_edge(walk, index);
    const um_type *item = first->type->element;
    return walk_will_scan(walk, first) && is_node(first, item, flags) &&
                   !(item->flags & UM_LOOKS_ABOVE) && suits(walk, item)
               ? item
               : NULL;
}

um_status simple_claim_nodes(walker *walk, size_t first, size_t *end, unsigned flags) {
    edge *const edges = walk_edge(walk, 0);
    const size_t count = walk->graph->edges.count;
    const um_type *item = node_type(walk, first, flags);
    visited *known = &walk->scan.known;
    size_t i = first;
    for (const size_t limit = item ? *end : 0; i < limit && is_node(&edges[i], item, flags); i++) {
        if (i + 4 * CLAIMS_AHEAD < count) {
            prefetch(&edges[i + 4 * CLAIMS_AHEAD]);
            visited_prefetch(known, (uintptr_t)item, (uintptr_t)edges[i + 2 * CLAIMS_AHEAD].target);
            visited_prefetch_word(known, (uintptr_t)item,
                                  (uintptr_t)edges[i + CLAIMS_AHEAD].target);
        }
        bool is_new = false;
        TRY(visited_add(known, (uintptr_t)item, (uintptr_t)edges[i].target, &is_new));
        if (is_new) edges[i].flags |= EDGE_SCANNED;
    }
    *end = i;
    return UM_OK;
}

um_status simple_scan_nodes(walker *walk, size_t first, size_t *end, size_t limit) {
    const um_type *item = node_type(walk, first, EDGE_ADMITTED);
    size_t i = first;
    for (const size_t stop = item ? *end : 0;
         i < stop && is_node(walk_edge(walk, i), item, EDGE_ADMITTED); i++) {
        if (i + NODES_AHEAD < limit) {
            const edge *coming = walk_edge(walk, i + NODES_AHEAD);
            prefetch(coming->target);
            prefetch(
                shift_pointer(coming->target, item->size < 128 ? (ptrdiff_t)item->size - 1 : 64));
        }
        const elements one = {0, 1};
        if (walk_edge(walk, i)->flags & EDGE_SCANNED &&
            add_elements(walk, i, item, one, walk_frames_of(walk, i)) == 0)
            TRY(walk_scan(walk, i, walk_edge(walk, i)->target, one, walk_frames_of(walk, i)));
    }
    *end = i;
    return UM_OK;
}
