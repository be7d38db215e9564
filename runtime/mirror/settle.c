#include "mirror/settle.h"

#include "base/threads.h"
#include "mirror/made_rooms.h"
#include "mirror/opening.h"
#include "objects/links.h"
#include "walk/path.h"

static void raise_use(const translator *job, size_t index, room_use use) {
    uint8_t old = __atomic_load_n(&job->uses.at[index], __ATOMIC_RELAXED);
    while (old < use && !__atomic_compare_exchange_n(&job->uses.at[index], &old, (uint8_t)use, true,
                                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static um_status use_room(translator *job, size_t index, room_use use) {
    if (job->uses.at[index] == ROOM_UNUSED && room_may_have_links(origin_of(job, index)))
        VECTOR_PUSH(job->wanted, index);
    raise_use(job, index, use);
    return UM_OK;
}

/* An empty pointer at the end of a room points into that too. */
static bool is_at_end_of_last(const translator *job, size_t index) {
    const span *own = &job->rooms.spans.at[index];
    return own->size == 0 && index > 0 && own[-1].offset + own[-1].size == own->offset;
}

static void note_housed(edge *link, const location *where) {
    if (!edge_has_range(link) || link->room == 0) return;
    const unsigned flags =
        EDGE_IN_UM | (link->target == where->origin->target ? EDGE_STARTS_BLOCK : 0);
    link->flags |= where->origin->flags & flags;
}

typedef struct turning {
    translator *job;
    slicing slices;
} turning;

/* A pointer into rooms that overlap points into each; and so may one between two blocks. */
static void use_earlier_rooms(const translator *job, const location *where) {
    const span *rooms = job->rooms.spans.at;
    if (is_at_end_of_last(job, where->index) ||
        (claim_on(job, where->index) && is_between_blocks(job, where)))
        raise_use(job, where->index - 1, ROOM_POINTED_INTO);
    for (size_t i = where->index; i-- > 0 && rooms[i].offset + rooms[i].size > where->offset;)
        raise_use(job, i, ROOM_POINTED_INTO);
}

static room_use use_by(const edge *link, const edge *origin) {
    if (!edge_has_range(link) || link->room != origin->room) return ROOM_POINTED_INTO;
    const um_type *item = origin->type->element;
    const bool is_walked = link->live == link->room && link->type->element == item &&
                           link->type->kind != UM_KIND_TAIL && edge_is_holder(link) &&
                           !type_has_conditions(item);
    return !room_may_have_links(origin) || is_walked ? ROOM_WALKED : ROOM_TAKEN;
}

/* Until it is turned to the host, an edge leads into the shadow. */
static inline bool locate_edge(const translator *job, const edge *link, location *where) {
    return !(link->flags & EDGE_UNPLACED) && locate(job, offset_of(job, link->target), where);
}

static inline bool has_place(const edge *link) {
    return type_is(link->type, KINDS_WITH_RANGE | KIND_BIT(VIEW));
}

static um_status place_slice(void *shared, size_t slice) {
    const turning *all = shared;
    const translator *job = all->job;
    for (edge *each = table_edge(job->fresh, slice_start(all->slices, slice)),
              *end = table_edge(job->fresh, slice_start(all->slices, slice + 1));
         each < end; each++) {
        location where = {.offset = table_root_offset(job->old)};
        if (!has_place(each)) continue;
        if (locate_edge(job, each, &where)) {
            raise_use(job, where.index, use_by(each, where.origin));
            if (!is_young(job, &where)) use_earlier_rooms(job, &where);
        }
        edge_set_offset(each, where.offset);
    }
    return UM_OK;
}

void settle_offsets(translator *job) {
    turning all = {job, threads_slice(job->fresh->graph.edges.count)};
    threads_run_slices(place_slice, &all, all.slices);
}

static um_status turn_slice(void *shared, size_t slice) {
    const turning *all = shared;
    const translator *job = all->job;
    for (edge *each = table_edge(job->fresh, slice_start(all->slices, slice)),
              *end = table_edge(job->fresh, slice_start(all->slices, slice + 1));
         each < end; each++) {
        location where;
        edge_fetch_ahead(each);
        if (!has_place(each) || !locate_edge(job, each, &where)) continue;
        each->target = host_address(&where);
        if (edge_has_range(each)) each->flags |= where.origin->flags & EDGE_UNPLACED;
        if (is_young(job, &where)) note_housed(each, &where);
    }
    return UM_OK;
}

static um_status store_slice(void *shared, size_t slice) {
    const turning *all = shared;
    shadow *copy = all->job->shadow;
    const graph *found = &all->job->fresh->graph;
    for (size_t i = slice_start(all->slices, slice), end = slice_start(all->slices, slice + 1);
         i < end; i++) {
        edge *each = &found->edges.at[i];
        if (each->type->kind == UM_KIND_HOST) each->target = graph_slot(found, each);
        if (i == 0 || !edge_is_relocated(each)) continue;
        const size_t slot = graph_slot_offset(found, each);
        shadow_store(copy, slot, shift_pointer(each->target, graph_lead(found, i)));
        shadow_mark(copy, slot, WORD, false);
    }
    return UM_OK;
}

/* The first room from that one on that is not ROOM_WALKED, as nearly all are; or their count. */
static size_t skip_walked(const translator *job, size_t room) {
    enum { STEP = 32 };
    const uint8_t *uses = job->uses.at;
    while (room < job->uses.count && uses[room] == ROOM_WALKED)
        room += room % STEP == 0 && room + STEP < job->uses.count &&
                        memcmp(uses + room, uses + room + 1, STEP) == 0
                    ? STEP
                    : 1;
    return room;
}

static um_status turn_to_host(translator *job) {
    turning all = {job, threads_slice(job->fresh->graph.edges.count)};
    threads_run_slices(turn_slice, &all, all.slices);
    threads_run_slices(store_slice, &all, all.slices);
    for (size_t i = 0; (i = skip_walked(job, i)) < job->uses.count; i++)
        if (job->uses.at[i] != ROOM_UNUSED && job->uses.at[i] < ROOM_WALKED &&
            room_may_have_links(origin_of(job, i)))
            VECTOR_PUSH(job->wanted, i);
    return UM_OK;
}

static um_status use_slot(translator *job, size_t slot) {
    const shadow *copy = job->shadow;
    size_t offset = 0;
    location where;
    const bool is_pointer =
        read_relocated(copy, slot, &offset) ||
        space_offset(copy->route->space, (uintptr_t)scan_pointer(copy->bytes + slot), &offset);
    return is_pointer && locate_on_host(job, offset, &where)
               ? use_room(job, where.index, ROOM_POINTED_INTO)
               : UM_OK;
}

static bool use_dead_pointer(void *shared, leaf link) {
    translator *job = shared;
    if (type_is(link.type, KINDS_RELOCATED) && !type_is_shifted(link.type))
        job->failure = use_slot(job, job->element + link.offset);
    return job->failure != UM_OK;
}

/* A room has the type of a struct or of its trailing array, but not both. So there every word
 * counts, since to keep too much does no harm. */
static um_status use_dead_pointers(translator *job, const edge *room) {
    const um_type *item = room->type->element;
    const size_t start = edge_offset(room), head = table_head(job->old, room);
    const size_t end = start + (item->flags & UM_HAS_LINKS ? room->room : head);
    TRY(shadow_fetch(job->shadow, (span){start, end - start}, true));
    const size_t words_end = type_has_tail(item) ? end : start + head;
    const size_t step = item->align < WORD ? 1 : WORD;
    for (size_t slot = start; slot + WORD <= words_end; slot += step) TRY(use_slot(job, slot));
    const span all = {0, type_span(item, 1)};
    for (job->element = words_end; job->element < end && job->element + all.size <= end;
         job->element += item->size)
        if (type_visit(item, all, use_dead_pointer, job)) return job->failure;
    return UM_OK;
}

/* A pointer that is out of use may come alive again, so what it leads to keeps its room. */
static um_status follow_dead_pointers(translator *job) {
    /* So may a young block that stays on the device. */
    const bool are_all_home = job->home->wanted_count == job->home->rooms.count;
    for (size_t i = job->origins.count; !are_all_home && i < job->uses.count; i++)
        if (!origin_of(job, i)->target && !claim_on(job, i)) TRY(use_room(job, i, ROOM_UNUSED));
    while (job->wanted.count > 0)
        TRY(use_dead_pointers(job, origin_of(job, job->wanted.at[--job->wanted.count])));
    return UM_OK;
}

/* Empty room may stand for a block, unless it is the end of another. It is kept only for a pointer
 * that is known. The pull of a part may not see that, so it keeps what surely was a block. */
static bool is_worth_keeping(const translator *job, size_t index) {
    const edge *room = origin_of(job, index);
    if (room->room > 0) return true;
    if (job->uses.at[index] == ROOM_UNUSED) {
        if (index >= job->origins.count || !job->shadow->fills_from_host) return false;
        if (edge_is_retired(room)) return true;
        if (!room_is_made(job->home->mirror, room) && !(room->flags & EDGE_STARTS_BLOCK))
            return false;
    }
    const location own = {.offset = edge_offset(room), .index = index, .origin = room};
    return !(room->flags & EDGE_UNPLACED) && link_owns(room->type) && !is_between_blocks(job, &own);
}

static um_status retire_rooms(translator *job) {
    for (size_t i = 0; (i = skip_walked(job, i)) < job->uses.count; i++) {
        if (job->uses.at[i] >= ROOM_TAKEN && job->uses.at[i] != ROOM_CUT) continue;
        edge room = *origin_of(job, i);
        if (job->uses.at[i] == ROOM_CUT) {
            room.room -= room_in_doubt(&room);
            room.slot = 0;
        }
        const claim *deleted = claim_on(job, i);
        if (!room.target || (deleted && deleted->is_due) || !is_worth_keeping(job, i)) continue;
        if (job->uses.at[i] == ROOM_UNUSED && !keeps_all_rooms(job)) {
            job->home->freed += room.room;
            continue;
        }
        if (!edge_is_retired(&room)) room.slot = table_head(job->old, &room);
        room.parent = NO_EDGE;
        room.live = 0;
        room.flags = (room.flags & (EDGE_IN_UM | EDGE_STARTS_BLOCK)) | EDGE_ADMITTED | EDGE_CLOSED;
        VECTOR_PUSH(job->fresh->graph.edges, room);
        job->fresh->retired_count++;
    }
    return UM_OK;
}

static bool is_scanned(const table *in, size_t offset) {
    search around = {0};
    search_for(&around, &in->by_offset, offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (edge_is_holder(own) && offset < edge_offset(own) + own->live) return true;
    }
    return false;
}

/* Where nothing tells which arm an unlinked union has, a device address counts as a pointer. */
static um_status settle_unlinked(translator *job) {
    shadow *copy = job->shadow;
    TRY(open_note_plain_slots(job));
    for (size_t i = 0; i < job->old->buried.count; i++)
        VECTOR_PUSH(job->fresh->buried, job->old->buried.at[i]);
    for (size_t i = 0; i < job->slots.count; i++) {
        const size_t slot = job->slots.at[i];
        const uintptr_t bits = (uintptr_t)scan_pointer(copy->bytes + slot);
        size_t offset = 0;
        location where;
        const bool is_pointer =
            read_relocated(copy, slot, &offset) ||
            (space_offset(copy->route->space, bits, &offset) && !is_scanned(job->fresh, slot));
        if (!is_pointer || shifted_is_relocated(&job->shifted, slot) ||
            !locate_on_host(job, offset, &where))
            continue;
        shadow_store(copy, slot, host_address(&where));
        shadow_mark(copy, slot, WORD, false);
        VECTOR_PUSH(job->fresh->buried,
                    (buried_pointer){slot, space_address(copy->route->space, offset),
                                     host_address(&where)});
    }
    table_sift_buried(job->fresh);
    VECTOR_FIT(job->fresh->buried);
    return UM_OK;
}

/* Also those of objects that are unlinked. The edges have the last word. */
static um_status settle_shifted(translator *job) {
    shadow *copy = job->shadow;
    TRY(shifted_relocate_lost(&job->shifted, copy));
    shifted_hide(&job->shifted, copy);
    for (size_t i = 0; i < job->shifted.list.count; i++) {
        const shifted_slot each = job->shifted.list.at[i];
        location where;
        if (!each.is_relocated || !locate_on_host(job, each.offset, &where)) continue;
        const char *pointer = shift_pointer(host_address(&where), each.lead);
        shadow_store(copy, each.slot, pointer);
        shadow_mark(copy, each.slot, WORD, false);
        VECTOR_PUSH(job->fresh->buried,
                    (buried_pointer){
                        each.slot,
                        shift_pointer(space_address(copy->route->space, each.offset), each.lead),
                        pointer});
    }
    return UM_OK;
}

/* What the new graph reaches has had its arms told by the walk. */
static um_status settle_undecided(translator *job) {
    job->shifted.list.count = 0;
    for (size_t i = 0; i < job->undecided.list.count; i++)
        if (!is_scanned(job->fresh, job->undecided.list.at[i].slot))
            VECTOR_PUSH(job->shifted.list, job->undecided.list.at[i]);
    return settle_shifted(job);
}

/* The host has freed a block that the graph still holds, and a young one has got its memory. */
static um_status require_apart(const translator *job, const range_list *by_address) {
    const graph *found = &job->fresh->graph;
    if (!ranges_touch(found, by_address, RANGE_SIMPLE)) return UM_OK;
    const range *farthest = by_address->at;
    for (const range *each = farthest; each < VECTOR_END(*by_address); each++) {
        const uintptr_t end = farthest->key + range_room(found, farthest);
        const edge *own = table_edge(job->fresh, each->edge);
        if (each->key < end &&
            edge_shift(own) != edge_shift(table_edge(job->fresh, farthest->edge)))
            return graph_fail(found, edge_is_retired(own) ? farthest->edge : each->edge,
                              UM_ERROR_DANGLING,
                              "shares its memory on the host with another block, since one that "
                              "the mirror holds was freed; free no block before it has left the "
                              "graph by a push or a pull");
        if (each->key + range_room(found, each) > end) farthest = each;
    }
    return UM_OK;
}

um_status settle_graph(translator *job) {
    revision *change = job->change;
    TRY(table_keep_leads(job->fresh));
    TRY(settle_shifted(job));
    TRY(turn_to_host(job));
    memory_tool_hush(true);
    const um_status status = follow_dead_pointers(job);
    memory_tool_hush(false);
    TRY(status);
    TRY(retire_rooms(job));
    TRY(ranges_of(&job->fresh->graph, 0, FILLED_BY_ADDRESS, &change->ranges));
    if (job->home->wanted_count > 0) TRY(require_apart(job, &change->ranges));
    TRY(revision_prepare(change, job->shadow->size, true));
    TRY(settle_undecided(job));
    TRY(settle_unlinked(job));
    for (size_t i = 0; i < job->fresh->windows.count && i < job->old->windows.count; i++)
        job->fresh->windows.at[i] |= job->old->windows.at[i] & WINDOW_HAS_SHAPE;
    return UM_OK;
}
