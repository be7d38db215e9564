#include "walk/step.h"

static um_status set_frames(walker *walk, size_t index, const frame *chain) {
    index -= walk->first_framed;
    TRY(VECTOR_RESERVE(walk->frames, index + 1));
    while (walk->frames.count <= index) walk->frames.at[walk->frames.count++] = NULL;
    walk->frames.at[index] = chain;
    return UM_OK;
}

um_status walk_enter_copy(walker *walk, size_t index, const copy_record *copy) {
    if (!copy->context.address) return UM_OK;
    const frame *chain = walk_frames_of(walk, index);
    TRY(scan_push_frame(&walk->scan, &chain, 0, &copy->context));
    return set_frames(walk, index, chain);
}

static inline um_status admit(walker *walk, size_t index, size_t *room) {
    walk_edge(walk, index)->flags |= EDGE_ADMITTED;
    *room = SIZE_MAX;
    TRY(walk->rules->admit(walk, index, room));
    const edge *admitted = walk_edge(walk, index);
    if (admitted->room <= *room || !edge_has_range(admitted)) return UM_OK;
    return walk_report_overrun(walk, index, *room);
}

um_status walk_admit(walker *walk, size_t index) {
    size_t room = 0;
    return admit(walk, index, &room);
}

/* For an edge that needs the scope in which it was found. */
static um_status finish_now(walker *walk, size_t index, const char *slot, bool is_inline) {
    size_t room = 0;
    TRY(admit(walk, index, &room));
    edge *found = walk_edge(walk, index);
    if (found->flags & EDGE_CLOSED) return UM_OK;
    if (type_is(found->type, KINDS_SENTINEL)) {
        lengths size = {found->live, found->room};
        if (!scan_sentinel(&walk->scan, found->type, found->target, room, &size)) {
            found->flags |= EDGE_CLOSED;
            return walk_report_flaw(&walk->scan, found->type, slot);
        }
        found->live = size.live;
        found->room = size.room;
    }
    if (is_inline) found->flags |= EDGE_INLINE;
    return UM_OK;
}

um_status walk_scan_inline(walker *walk, size_t index, const char *slot, const char *target) {
    const um_type *type = walk_edge(walk, index)->type;
    const size_t live = walk_edge(walk, index)->live;
    if (type->kind == UM_KIND_TAIL)
        return scan_items(&walk->scan, type, slot, 0,
                          type_count(type->element, live - (size_t)(slot - target)));
    const size_t holder = walk->holder;
    const char *items = walk->items;
    walk->holder = index;
    walk->items = target;
    TRY(scan_items(&walk->scan, type, target, 0, type_count(type->element, live)));
    walk->holder = holder;
    walk->items = items;
    return UM_OK;
}

__attribute__((always_inline)) static inline um_status add_edge(walker *walk, const um_type *type,
                                                                const char *slot,
                                                                const link_value *link,
                                                                unsigned flags) {
    graph *found = walk->graph;
    const size_t index = found->edges.count;
    const size_t slot_offset = (size_t)(slot - walk->items);
    if (index >= NO_EDGE || slot_offset >> SLOT_BITS)
        return fail(UM_ERROR_UNSUPPORTED, "the graph is past um's limits of 268 million pointers, "
                                          "and 64 GiB for an array that holds pointers");
    VECTOR_PUSH(found->edges, (edge){.target = link->target,
                                     .type = type,
                                     .live = link->size.live,
                                     .room = link->size.room,
                                     .flags = flags,
                                     .slot = slot_offset,
                                     .parent = walk->holder});
    const bool needs_frames =
        walk->scan.inherited && type->element && type->element->flags & UM_HAS_LINKS;
    return needs_frames ? set_frames(walk, index, walk->scan.inherited) : UM_OK;
}

um_status walk_add_edge(walker *walk, const um_type *type, const char *slot, const link_value *link,
                        unsigned flags) {
    return add_edge(walk, type, slot, link, flags);
}

static bool is_in_one_clone(const char *slot, const char *target) {
    block around;
    return block_find(slot, &around) == BLOCK_LIVE && block_role_of(&around) == ROLE_CLONE &&
           (uintptr_t)target - (uintptr_t)around.start < around.size;
}

static bool is_disowned(const walker *walk, const um_type *type, const char *slot,
                        const char *target) {
    if (walk->scan.is_in_spare && !(type->flags & UM_HAS_ALLOC)) return true;
    return type->flags & UM_IS_BORROWED && !is_in_one_clone(slot, target);
}

/* An empty block must not be taken for the end of the block before it. */
static unsigned empty_flags(const char *target) {
    block around;
    const bool starts_block = block_find(target, &around) == BLOCK_LIVE && around.start == target;
    return EDGE_ADMITTED | EDGE_CLOSED | (starts_block ? EDGE_STARTS_BLOCK : 0);
}

um_status walk_add_link(walker *walk, const um_type *type, const char *slot) {
    link_value link = {.target = link_target(&walk->scan, type, slot)};
    const walk_rules *rules = walk->rules;
    const bool has_range = type_is(type, KINDS_WITH_RANGE);
    const bool is_indirect = type->flags & UM_IS_INDIRECT;
    if (is_indirect && walk->flawed == walk->scan.scope.self) return UM_OK;
    if (type_is_shifted(type) && scan_skips(&walk->scan, type)) return UM_OK;
    const bool is_located = link_shift(&walk->scan, type, &link);
    if (rules->seeks_owned && is_disowned(walk, type, slot, link.target)) return UM_OK;
    if (!is_located)
        return walk_is_in_spare(walk) ? UM_OK : walk_report_flaw(&walk->scan, type, slot);

    const bool is_unmeasured = (rules->seeks_owned && !(type->element->flags & UM_HAS_FOLLOWED)) ||
                               scan_skips(&walk->scan, type);
    const bool is_spare = walk_is_in_spare(walk);
    if (!is_unmeasured && !link_measure(&walk->scan, type, slot, &link) && !is_spare)
        return walk_report_flaw(&walk->scan, type, slot);

    const bool is_empty = !is_unmeasured && link.size.room == 0 && has_range &&
                          type->kind != UM_KIND_ROOT && !type_is(type, KINDS_SENTINEL);
    if (is_empty && !rules->admits_empty)
        return walk_add_edge(walk, type, slot, &link, empty_flags(link.target));

    const bool is_closed = !has_range || is_unmeasured || !type->element || rules->is_shallow;
    TRY(walk_add_edge(walk, type, slot, &link,
                      (is_closed ? EDGE_CLOSED : 0) | (is_spare ? EDGE_FROM_SPARE : 0)));
    const bool is_inline =
        !is_closed && (type->kind == UM_KIND_TAIL || type_uses_scope(type->element));
    if (!walk->is_eager && !is_inline && (is_closed || !type_is(type, KINDS_SENTINEL)))
        return UM_OK;
    return finish_now(walk, walk->graph->edges.count - 1, slot, is_inline);
}

um_status walk_take_link(scanner *scan, const um_type *type, const char *slot) {
    walker *walk = (walker *)scan;
    link_value link = {.target = link_target(scan, type, slot)};
    if (!type_is(type, walk->kinds) || !link.target) return UM_OK;
    if (walk->takes_shortcut && type_is(type, KIND_BIT(ONE) | KIND_BIT(LEN)) &&
        !type_is_shifted(type) && type_is(type->element, KIND_BIT(DATA) | KIND_BIT(STRUCT))) {
        if (!link_measure(scan, type, slot, &link)) return walk_report_flaw(scan, type, slot);
        const bool is_empty = link.size.room == 0 && !walk->rules->admits_empty;
        return add_edge(walk, type, slot, &link, is_empty ? empty_flags(link.target) : 0);
    }
    const size_t index = walk->graph->edges.count;
    TRY(walk_add_link(walk, type, slot));
    if (index == walk->graph->edges.count || !(walk_edge(walk, index)->flags & EDGE_INLINE))
        return UM_OK;
    return walk_scan_inline(walk, index, slot, walk_edge(walk, index)->target);
}

const char *walk_owned_start(const walker *walk, size_t index) {
    const char *target = walk_edge(walk, index)->target;
    const ptrdiff_t lead = graph_lead(walk->graph, index);
    block around;
    const bool is_start =
        lead < 0 && block_find(shift_pointer(target, lead), &around) == BLOCK_LIVE &&
        around.start == shift_pointer(target, lead) && block_role_of(&around) == ROLE_ARRAY &&
        (size_t)-lead + (walk_edge(walk, index)->room > 0) <= around.size;
    return is_start ? around.start : target;
}

um_status walk_spare(walker *walk, size_t index, const um_type *type, const char *objects,
                     size_t count) {
    scanner *scan = &walk->scan;
    const size_t holder = walk->holder;
    const char *items = walk->items;
    const frame *inherited = scan->inherited;
    const bool was_in_spare = scan->is_in_spare;
    walk->holder = index;
    walk->items = walk_edge(walk, index)->target;
    scan->inherited = walk_frames_of(walk, index);
    scan->is_in_spare = true;
    for (size_t i = 0; i < count; i++) TRY(scan_value(scan, type, objects + i * type->size));
    walk->holder = holder;
    walk->items = items;
    scan->inherited = inherited;
    scan->is_in_spare = was_in_spare;
    return UM_OK;
}

um_status walk_spare_tail(walker *walk, size_t index, size_t end) {
    const edge *tail = walk_edge(walk, index);
    const um_type *item = tail->type->element;
    if (!(item->flags & UM_HAS_ALLOC) || tail->type->flags & UM_IS_EACH || end <= tail->live)
        return UM_OK;
    return walk_spare(walk, tail->parent, item, tail->target + tail->live,
                      (end - (size_t)tail->live) / element_size(item));
}

/* Equal for chains of the same structs. */
static uintptr_t tag_under(const um_type *item, const frame *chain) {
    uintptr_t tag = (uintptr_t)item;
    for (; chain; chain = chain->outer) {
        const uint64_t mixed =
            ((uintptr_t)chain->address ^ chain->id) * UINT64_C(0x9E3779B97F4A7C15);
        tag += (mixed ^ mixed >> 29) * UINT64_C(0xBF58476D1CE4E5B9);
    }
    return tag | 1;
}

/* What UM_UP gives a shared object may depend on the way to it. So once there is more than one
 * frame, it is scanned again for each chain that it is reached under. */
um_status walk_claim_slowly(walker *walk, size_t index, elements *claimed) {
    edge *holder = walk_edge(walk, index);
    const um_type *item = holder->type->element;
    const uintptr_t start = (uintptr_t)holder->target;
    const size_t count = type_count(item, holder->live);
    *claimed = (elements){0, count};
    TRY(visited_claim(&walk->scan.known, (uintptr_t)item, start, element_size(item), claimed));
    if (claimed->end - claimed->first < count && item->flags & UM_LOOKS_ABOVE &&
        !walk->rules->seeks_owned) {
        walk->graph->shares_under_up = true;
        const frame *chain = walk_frames_of(walk, index);
        if (chain && walk->scan.frame_count + walk->crew_frames > 1) {
            walk->has_remeasured = true;
            *claimed = (elements){0, count};
            TRY(visited_claim(&walk->scan.known, tag_under(item, chain), start, element_size(item),
                              claimed));
        }
    }
    if (claimed->end == 0) return UM_OK;
    holder->flags |= EDGE_SCANNED;
    if (claimed->end - claimed->first < count)
        VECTOR_PUSH(walk->graph->shares, (share){index, *claimed});
    return UM_OK;
}

/* Each look-up is a chain of cache misses. In tight loops, those of many edges overlap. */
void walk_prefetch(const walker *walk, size_t first, size_t end) {
    const edge *edges = walk->graph->edges.at;
    for (const edge *coming = edges + first; coming < edges + end; coming++)
        if (!(coming->flags & EDGE_ADMITTED)) block_prefetch(coming->target);
    for (const edge *coming = edges + first; coming < edges + end; coming++)
        if (walk_will_scan(walk, coming) && coming->live > 0) edge_prefetch(coming, coming->target);
}
