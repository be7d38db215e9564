#include "walk/walk.h"

#include "base/error.h"
#include "walk/link.h"
#include "walk/spread.h"

static const unsigned range_kinds = KIND_BIT(TAIL) | KIND_BIT(ONE) | KIND_BIT(LEN) | KIND_BIT(STR) |
                                    KIND_BIT(UNTIL) | KIND_BIT(ROOT);

bool type_uses_scope(const um_type *type) {
    if (!type || type->kind == UM_KIND_STRUCT) return false;
    return type->length || type->capacity || type->test || type->base ||
           type_uses_scope(type->element);
}

static um_status set_frames(walker *walk, size_t index, uint32_t chain) {
    TRY(VECTOR_RESERVE(walk->frames, index + 1));
    while (walk->frames.count <= index) walk->frames.at[walk->frames.count++] = 0;
    walk->frames.at[index] = chain;
    return UM_OK;
}

static uint32_t frames_of(const walker *walk, size_t index) {
    return index < walk->frames.count ? walk->frames.at[index] : 0;
}

um_status walk_enter_copy(walker *walk, size_t index, const copy_record *copy) {
    if (!copy->context.address) return UM_OK;
    uint32_t chain = frames_of(walk, index);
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

/* For an edge that needs the scope in which it was found. */
static um_status finish_now(walker *walk, size_t index, const char *slot, bool is_inline) {
    size_t room = 0;
    TRY(admit(walk, index, &room));
    edge *found = walk_edge(walk, index);
    const um_type *type = found->type;
    if (found->flags & EDGE_CLOSED) return UM_OK;
    link_value link = {found->target, {found->live, found->room}};
    if (type_has_sentinel(type)) {
        if (!scan_sentinel(&walk->scan, type, link.target, room, &link.size)) {
            found->flags |= EDGE_CLOSED;
            return walk_report_flaw(&walk->scan, type, slot);
        }
        found->live = link.size.live;
        found->room = link.size.room;
    }
    if (!is_inline) return UM_OK;
    found->flags |= EDGE_INLINE;
    if (type->kind == UM_KIND_TAIL) return link_scan_inline(&walk->scan, type, slot, &link);
    const size_t holder = walk->holder;
    const char *items = walk->items;
    walk->holder = index;
    walk->items = link.target;
    TRY(link_scan_inline(&walk->scan, type, slot, &link));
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
    if (index >> PARENT_BITS || slot_offset >> SLOT_BITS)
        return fail(UM_ERROR_UNSUPPORTED, "the graph is past um's limits of 268 million pointers, "
                                          "and 64 GiB for an array that holds pointers");
    VECTOR_PUSH(found->edges, (edge){.target = link->target,
                                     .type = type,
                                     .live = link->size.live,
                                     .room = link->size.room,
                                     .flags = flags,
                                     .slot = slot_offset,
                                     .parent = walk->holder});
    return walk->scan.inherited ? set_frames(walk, index, walk->scan.inherited) : UM_OK;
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

/* Any link that is more than a plain pointer to follow later. */
static um_status take_special(walker *walk, const um_type *type, const char *slot,
                              link_value link) {
    const walk_rules *rules = walk->rules;
    const bool has_range = type->kind <= UM_KIND_ROOT;
    const bool is_indirect = type->flags & UM_IS_INDIRECT;
    if (rules->seeks_owned && is_disowned(walk, type, slot, link.target)) return UM_OK;
    if (is_indirect && walk->flawed == walk->scan.scope.self) return UM_OK;

    const bool is_unmeasured = (rules->seeks_owned && !(type->element->flags & UM_HAS_FOLLOWED)) ||
                               scan_skips(&walk->scan, type);
    const bool is_spare = walk_is_in_spare(walk);
    if (!is_unmeasured && !link_measure(&walk->scan, type, slot, &link) && !is_spare)
        return walk_report_flaw(&walk->scan, type, slot);

    const bool is_empty = !is_unmeasured && link.size.room == 0 && has_range &&
                          type->kind != UM_KIND_ROOT && !type_has_sentinel(type);
    if (is_empty && !rules->admits_empty)
        return add_edge(walk, type, slot, &link, empty_flags(link.target));

    const bool is_closed = !has_range || is_unmeasured || !type->element || rules->is_shallow;
    TRY(add_edge(walk, type, slot, &link,
                 (is_closed ? EDGE_CLOSED : 0) | (is_spare ? EDGE_FROM_SPARE : 0)));
    const bool is_inline =
        !is_closed && (type->kind == UM_KIND_TAIL || type_uses_scope(type->element));
    if (!walk->is_eager && !is_inline && (is_closed || !type_has_sentinel(type))) return UM_OK;
    return finish_now(walk, walk->graph->edges.count - 1, slot, is_inline);
}

static um_status take_link(scanner *scan, const um_type *type, const char *slot) {
    walker *walk = (walker *)scan;
    if (!(walk->kinds & 1U << type->kind)) return UM_OK;
    link_value link = {.target = link_target(scan, type, slot)};
    if (!link.target) return UM_OK;
    const bool is_plain = walk->takes_shortcut &&
                          (type->kind == UM_KIND_ONE || type->kind == UM_KIND_LEN) &&
                          type->element->kind <= UM_KIND_STRUCT;
    if (!is_plain) return take_special(walk, type, slot, link);
    if (!link_measure(scan, type, slot, &link)) return walk_report_flaw(scan, type, slot);
    return add_edge(walk, type, slot, &link,
                    link.size.room > 0 || walk->rules->admits_empty ? 0 : empty_flags(link.target));
}

um_status walk_spare(walker *walk, size_t index, const um_type *type, const char *objects,
                     size_t count) {
    scanner *scan = &walk->scan;
    const size_t holder = walk->holder;
    const char *items = walk->items;
    const uint32_t inherited = scan->inherited;
    const bool was_in_spare = scan->is_in_spare;
    walk->holder = index;
    walk->items = walk_edge(walk, index)->target;
    scan->inherited = frames_of(walk, index);
    scan->is_in_spare = true;
    for (size_t i = 0; i < count; i++) TRY(scan_value(scan, type, objects + i * type->size));
    walk->holder = holder;
    walk->items = items;
    scan->inherited = inherited;
    scan->is_in_spare = was_in_spare;
    return UM_OK;
}

static um_status add_checkpoint(walker *walk, size_t element) {
    graph *found = walk->graph;
    VECTOR_PUSH(found->checkpoints, (checkpoint){walk->holder, element, found->edges.count});
    walk->next_checkpoint = walk->scanned + found->edges.count + CHECKPOINT_WORK;
    return UM_OK;
}

static inline um_status scan_holder(walker *walk, size_t index) {
    const edge *holder = walk_edge(walk, index);
    const um_type *item = holder->type->element;
    const size_t count = link_count(item, holder->live);
    const char *at = holder->target;
    const size_t scanned_before = walk->scanned;
    walk->holder = index;
    walk->items = at;
    walk->graph->holders_end = index + 1;
    walk->scan.inherited = frames_of(walk, index);
    for (size_t i = 0; i < count; i++, at += item->size) {
        uint64_t *word = visited_word(&walk->scan.known, item, (uintptr_t)at);
        if (!word) return UM_ERROR_MEMORY;
        if (*word & visited_bit((uintptr_t)at)) continue;
        *word |= visited_bit((uintptr_t)at);
        if (walk->scanned + walk->graph->edges.count >= walk->next_checkpoint)
            TRY(add_checkpoint(walk, i));
        walk->scanned++;
        TRY(scan_value(&walk->scan, item, at));
    }
    if (walk->scanned - scanned_before == count)
        walk_edge(walk, index)->flags |= EDGE_SCANNED;
    else if (walk->scanned > scanned_before)
        walk->graph->is_replayable = false;
    return UM_OK;
}

/* Each look-up is a chain of cache misses. In tight loops, those of many edges overlap. */
void walk_prefetch(const walker *walk, size_t first, size_t end) {
    const edge *edges = walk->graph->edges.at;
    for (const edge *coming = edges + first; coming < edges + end; coming++)
        if (!(coming->flags & EDGE_ADMITTED)) block_prefetch(coming->target);
    for (const edge *coming = edges + first; coming < edges + end; coming++) {
        if (!walk_will_scan(walk, coming) || coming->live == 0) continue;
        __builtin_prefetch(coming->target);
        __builtin_prefetch(coming->target + (coming->live < 64 ? (size_t)coming->live - 1 : 63));
    }
}

um_status walk_admit(walker *walk, size_t index) {
    size_t room = 0;
    return admit(walk, index, &room);
}

static um_status run(walker *walk) {
    graph *found = walk->graph;
    size_t fetched = 1;
    size_t next_spread = walk->may_spread ? 0 : SIZE_MAX;
    for (size_t i = 0; i < found->edges.count;) {
        if (i >= next_spread && walk_is_wide_at(walk, i)) {
            const size_t first = i;
            TRY(walk_spread(walk, &i));
            fetched = i;
            if (i == first) next_spread = i + SPREAD_EDGES;
            continue;
        }
        if (i + WALK_BATCH > fetched && found->edges.count > i + 2) {
            const size_t end =
                i + 2 * WALK_BATCH < found->edges.count ? i + 2 * WALK_BATCH : found->edges.count;
            walk_prefetch(walk, fetched > i ? fetched : i, end);
            fetched = end;
        }
        size_t room = 0;
        if (!(found->edges.at[i].flags & EDGE_ADMITTED)) TRY(admit(walk, i, &room));
        if (walk_will_scan(walk, &found->edges.at[i])) TRY(scan_holder(walk, i));
        i++;
    }
    if (walk->scan.frames.count > 0) found->is_replayable = false;
    return walk->flaw_count > 0 ? walk_conclude(walk) : UM_OK;
}

static um_status start(walker *walk, const um_type *type, const char *root, size_t size,
                       unsigned flags) {
    graph *found = walk->graph;
    const walk_rules *rules = walk->rules;
    found->root_link = (um_type){.kind = UM_KIND_ROOT, .element = type};
    found->is_replayable = rules->keeps_checkpoints;
    found->edges.count = found->holders_end = walk->frames.count = walk->holder = 0;
    /* An expression may read through a pointer, so that is looked at first. */
    walk->is_eager = type && type->flags & UM_REACHES_INDIRECT && !rules->seeks_owned;
    walk->takes_shortcut = !walk->is_eager && !rules->seeks_owned && !rules->is_shallow;
    walk->items = root;
    walk->flawed = NULL;
    walk->scan.frames.count = walk->scan.inherited = 0;
    TRY(add_edge(walk, &found->root_link, root, &(link_value){root, {size, size}}, flags));
    const um_status status = run(walk);
    if (!walk->has_given_up) return status;

    /* Threads met something that needs the walk's order. One thread goes through it all again. */
    walk->may_spread = walk->has_given_up = false;
    text_release(&walk->report);
    walk->flaw_count = walk->scanned = found->checkpoints.count = 0;
    walk->next_checkpoint = rules->keeps_checkpoints ? 0 : SIZE_MAX;
    visited_clear(&walk->scan.known);
    return start(walk, type, root, size, flags);
}

um_status walk_from(walker *walk, const um_type *type, const void *root, size_t count) {
    walk->graph->is_arguments = false;
    if (!type) return start(walk, NULL, root, 0, EDGE_CLOSED);
    size_t size = 0;
    if (__builtin_mul_overflow(count, type->size, &size) || size > MAX_RANGE_SIZE)
        return fail(UM_ERROR_LENGTH,
                    "a .count of %td %s is negative, or overflows the limit of "
                    "1 TiB",
                    (ptrdiff_t)count, type->name);
    return start(walk, type, root, type_span(type, count), 0);
}

um_status walk_arguments(walker *walk, const um_type *type, const void *arguments) {
    walk->graph->is_arguments = true;
    return start(walk, type, arguments, type->size, EDGE_ADMITTED);
}

void walk_begin(walker *walk, const walk_rules *rules, graph *found, context given) {
    walk->client = (scan_client){.wanted = rules->seeks_owned ? UM_HAS_FOLLOWED : UM_HAS_LINKS,
                                 .link = take_link,
                                 .flaw = walk_report_flaw,
                                 .covers_spare = rules->seeks_owned,
                                 .is_shallow = rules->is_shallow};
    scan_begin(&walk->scan, &walk->client, given);
    walk->rules = rules;
    walk->graph = found;
    walk->flaws = rules->flaws;
    walk->kinds = range_kinds | rules->kinds;
    walk->flawed = NULL;
    walk->has_flaws = walk->has_given_up = false;
    walk->may_spread = rules->walker_size > 0;
    walk->crew = NULL;
    walk->scanned = walk->flaw_count = 0;
    walk->next_checkpoint = rules->keeps_checkpoints ? 0 : SIZE_MAX;
    walk->frames = (__typeof__(walk->frames)){0};
    walk->report = (text){0};
}

void walk_end(walker *walk) {
    if (walk->crew) walk_dismiss(walk);
    if (walk->flaw_count > 0) text_release(&walk->report);
    VECTOR_RELEASE(walk->frames);
    scan_end(&walk->scan);
}
