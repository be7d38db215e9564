#include "mirror/translate.h"

#include "mirror/shifted.h"
#include "walk/walk.h"

enum { WORD = sizeof(uintptr_t) };

typedef enum room_use { ROOM_UNUSED, ROOM_POINTED_INTO, ROOM_TAKEN } room_use;

typedef struct translator translator;

/* Scans one struct to see which of its links are live. */
typedef struct chooser {
    scanner scan;
    translator *job;
} chooser;

struct translator {
    walker walk;
    shadow *shadow;
    const table *old;
    table *fresh;
    rooms rooms;           /* of the old table */
    range_list origins;    /* the edge of each of those */
    VECTOR(uint8_t) uses;  /* and its room_use */
    VECTOR(size_t) wanted; /* rooms that are used, but not yet looked into */

    chooser chooser;
    const um_type *item; /* that was opened last */
    bool has_conditions, has_shifted;
    size_t element;
    const char *host;     /* of that element, if it is one of the old table's */
    VECTOR(size_t) slots; /* of the pointers in such elements that the host is to get */
    shifted_slots shifted;
    shifted_slots undecided; /* those in unions whose arm could not be told */
    um_status failure;
};

/* ---- Relocating ---- */

typedef struct location {
    size_t offset, room;
    size_t index; /* of the room */
    const edge *origin;
} location;

static bool locate(const translator *job, size_t offset, location *found) {
    const span *room = offset < job->shadow->size ? rooms_find(&job->rooms, offset) : NULL;
    if (!room) return false;
    const size_t index = (size_t)(room - job->rooms.spans.at);
    *found = (location){offset, room->offset + room->size - offset, index,
                        table_edge(job->old, job->origins.at[index].edge)};
    return true;
}

static void store(const shadow *copy, size_t slot, const char *pointer) {
    memcpy(copy->bytes + slot, &pointer, WORD);
}

/* The offset that a slot leads to, if it has been relocated. */
static bool read_relocated(const shadow *copy, size_t slot, size_t *offset) {
    *offset = (uintptr_t)scan_pointer(copy->bytes + slot) - (uintptr_t)copy->bytes;
    return shadow_is_hole(copy, slot) && *offset < copy->size;
}

static void note_slot(translator *job, size_t slot) {
    if (job->failure == UM_OK) job->failure = VECTOR_RESERVE(job->slots, job->slots.count + 1);
    if (job->failure == UM_OK) job->slots.at[job->slots.count++] = slot;
}

static void relocate(translator *job, const um_type *type, size_t slot, bool is_live) {
    shadow *copy = job->shadow;
    size_t offset = 0;
    if (type->kind == UM_KIND_HOST) shadow_mark(copy, slot, type->size, true);
    if (!type_is(type, KINDS_RELOCATED)) return;
    if (!shadow_is_hole(copy, slot)) {
        if (!space_offset(copy->route->space, (uintptr_t)scan_pointer(copy->bytes + slot), &offset))
            return;
        store(copy, slot, copy->bytes + offset);
        shadow_mark(copy, slot, WORD, true);
    }
    if (!job->host) return;
    /* If one that is out of use leads to retired room, the host may have freed that since. */
    location where;
    if (is_live || (read_relocated(copy, slot, &offset) && locate(job, offset, &where) &&
                    !edge_is_retired(where.origin)))
        note_slot(job, slot);
}

static um_status relocate_live(translator *job, scanner *scan, const um_type *type,
                               const char *slot) {
    const size_t offset = (size_t)(slot - job->shadow->bytes);
    if (!type_is_shifted(type))
        relocate(job, type, offset, true);
    else if (!scan_skips(scan, type))
        TRY(shifted_relocate(&job->shifted, job->shadow, scan, type, offset));
    return UM_OK;
}

/* Until it is known which arm of a union is live, its bytes are as the device has them. */
static bool open_pointer(void *shared, leaf link) {
    translator *job = shared;
    shadow *copy = job->shadow;
    const size_t slot = job->element + link.offset;
    size_t offset = 0;
    if (!type_is(link.type, KINDS_RELOCATED)) return false;
    if (type_is_shifted(link.type)) {
        job->has_shifted = true;
        if (job->failure == UM_OK && !type_is_ambiguous(job->item, link))
            job->failure = shifted_note(&job->shifted, slot, NULL);
    } else if (!type_is_ambiguous(job->item, link)) {
        relocate(job, link.type, slot, !job->has_conditions);
    } else if (read_relocated(copy, slot, &offset) && !shifted_is_relocated(&job->shifted, slot)) {
        store(copy, slot, space_address(copy->route->space, offset));
        shadow_mark(copy, slot, WORD, false);
    }
    return false;
}

/* A UM_HOST field stays as the host has it, so that is what annotations must see. */
static bool open_host_field(void *shared, leaf link) {
    translator *job = shared;
    if (link.type->kind != UM_KIND_HOST) return false;
    const span field = {link.offset, link.type->size};
    const bool is_ambiguous = type_is_ambiguous(job->item, link);
    shadow_mark(job->shadow, job->element + field.offset, field.size, !is_ambiguous);
    if (!is_ambiguous && job->host && type_is_read(job->item, field, false))
        memcpy(job->shadow->bytes + job->element + field.offset, job->host + field.offset,
               field.size);
    return false;
}

static um_status take_chosen(scanner *scan, const um_type *type, const char *slot) {
    return relocate_live(((chooser *)scan)->job, scan, type, slot);
}

static um_status pass_over(scanner *scan, const um_type *type, const char *at) {
    (void)type, (void)at;
    scan->has_skipped = true;
    return UM_OK;
}

static bool note_undecided(void *shared, leaf link) {
    translator *job = shared;
    if (!type_is(link.type, KINDS_RELOCATED) || !type_is_ambiguous(job->item, link)) return false;
    if (!type_is_shifted(link.type))
        note_slot(job, job->element + link.offset);
    else if (job->failure == UM_OK)
        job->failure = shifted_note(&job->undecided, job->element + link.offset, link.type);
    return false;
}

/* Relocates the pointers of one value, before any annotation subtracts or follows them. */
static um_status open_value(translator *job, const um_type *item, size_t offset,
                            const frame *frames) {
    if (!job->item || item != job->item) job->has_conditions = type_has_conditions(item);
    job->item = item;
    job->element = offset;
    job->has_shifted = false;
    const span all = {0, type_span(item, 1)};
    type_visit(item, all, open_pointer, job);
    type_visit(item, all, open_host_field, job);
    if (!(job->has_conditions || job->has_shifted) || item->kind != UM_KIND_STRUCT)
        return job->failure;
    job->chooser.scan.inherited = frames;
    job->chooser.scan.frame_count = 0;
    job->chooser.scan.has_skipped = false;
    TRY(scan_value(&job->chooser.scan, item, job->shadow->bytes + offset));
    if (job->host && job->chooser.scan.has_skipped) type_visit(item, all, note_undecided, job);
    return job->failure;
}

/* The program may still hold what a kernel has unlinked, so all the old table's objects are opened.
 */
static um_status open_range(translator *job, size_t index) {
    const edge *own = table_edge(job->old, index);
    if (!own->type || !edge_is_holder(own) || !(own->type->element->flags & UM_HAS_LINKS))
        return UM_OK;
    const um_type *item = own->type->element;
    const size_t head = table_head(job->old, own);
    const elements which = own->flags & EDGE_SCANNED
                               ? graph_scanned(&job->old->graph, index)
                               : (elements){0, type_count(item, own->live - head)};
    for (size_t i = which.first; i < which.end; i++) {
        job->host = own->target + head + i * item->size;
        TRY(open_value(job, item, edge_offset(own) + head + i * item->size, NULL));
    }
    job->host = NULL;
    return UM_OK;
}

/* ---- Walking ---- */

static const char *host_address(const location *of) {
    return of->origin->target + (of->offset - edge_offset(of->origin));
}

static size_t offset_of(const translator *job, const char *pointer) {
    return (uintptr_t)pointer - (uintptr_t)job->shadow->bytes;
}

/* A view and its base must lie in one range, or in ranges that touch on both sides. */
static bool is_in_range_of_base(const translator *job, const edge *view, const location *target) {
    location base;
    if (!locate(job, edge_base(view) - (uintptr_t)job->shadow->bytes, &base)) return false;
    const span *rooms = job->rooms.spans.at;
    const size_t last = base.index > target->index ? base.index : target->index;
    for (size_t i = base.index + target->index - last; i < last; i++)
        if (rooms[i].offset + rooms[i].size < rooms[i + 1].offset) return false;
    return edge_shift(base.origin) == edge_shift(target->origin);
}

static um_status refuse_stray(walker *walk, size_t index) {
    return walk_refuse(
        walk, index, UM_ERROR_DANGLING,
        "points out of the graph on the device, so the host has no such pointer; let "
        "kernels link only what was mirrored, or mark the field UM_DEVICE");
}

/* Retired room may belong to a block that has since been deleted or cut short. */
static um_status admit_um_block(walker *walk, size_t index, const location *where, size_t *room) {
    place host;
    if (!place_in_um(host_address(where), &host) && heap_is_known)
        place_in_heap(host_address(where), &host);
    if (!place_is_readable(&host)) return walk_refuse_dangling(walk, index, &host);
    if (host.room < *room) *room = host.room;
    if (host.kind != PLACE_UM) return UM_OK;
    walk_edge(walk, index)->flags |=
        EDGE_IN_UM | (host.block.start == host_address(where) ? EDGE_STARTS_BLOCK : 0);
    return host.copy ? walk_enter_copy(walk, index, host.copy) : UM_OK;
}

static um_status admit_pulled(walker *walk, size_t index, size_t *room) {
    translator *job = (translator *)walk;
    shadow *copy = job->shadow;
    edge *found = walk_edge(walk, index);
    const um_type *type = found->type;
    block outside;
    if (type->kind == UM_KIND_DEVICE && block_find(found->target, &outside) == BLOCK_LIVE)
        found->flags |= EDGE_IN_UM;
    if (!type_is(type, KINDS_WITH_RANGE | KIND_BIT(VIEW))) return UM_OK;
    const bool is_relocated = index == 0 || type->kind == UM_KIND_TAIL ||
                              shadow_is_hole(copy, offset_of(job, graph_slot(walk->graph, found)));
    const bool is_empty =
        edge_has_range(found) && found->room == 0 && !type_is(type, KINDS_SENTINEL);
    if (is_empty) found->flags |= EDGE_CLOSED;
    /* An empty pointer may hold anything but a device address, which the host must not get. */
    size_t unused = 0;
    if (is_empty && !is_relocated &&
        !space_offset(copy->route->space,
                      (uintptr_t)shift_pointer(found->target, graph_lead(walk->graph, index)),
                      &unused)) {
        found->flags |= EDGE_UNPLACED;
        return UM_OK;
    }
    location where;
    if (!is_relocated || !locate(job, offset_of(job, found->target), &where) ||
        (where.room == 0 && type_is_node(type) && !is_empty))
        return refuse_stray(walk, index);
    if (type->kind == UM_KIND_VIEW)
        return is_in_range_of_base(job, found, &where) ? UM_OK : refuse_stray(walk, index);
    *room = where.room;
    if (!is_empty && where.room > 0 && (where.origin->flags & EDGE_IN_UM || heap_is_known))
        TRY(admit_um_block(walk, index, &where, room));
    if (found->room > *room || !type_leads_to_shape(type)) return UM_OK;
    const size_t read = type_is(type, KINDS_SENTINEL) ? *room : (size_t)found->live;
    return read > 0 ? shadow_fetch(copy, (span){where.offset, read}, true) : UM_OK;
}

static um_status enter_struct(scanner *scan, const um_type *type, const char *object) {
    translator *job = (translator *)scan;
    const size_t offset = offset_of(job, object);
    const bool is_open = job->item && type != job->item && offset >= job->element &&
                         offset + type->head <= job->element + type_span(job->item, 1);
    return is_open ? UM_OK : open_value(job, type, offset, scan->visible);
}

static um_status take_link(scanner *scan, const um_type *type, const char *slot) {
    translator *job = (translator *)scan;
    TRY(relocate_live(job, scan, type, slot));
    return walk_take_link(scan, type, slot);
}

static um_status walk_shadow(translator *job, const session *call) {
    static const walk_rules rules = {.admit = admit_pulled,
                                     .kinds = KINDS_IN_SLOT,
                                     .admits_empty = true,
                                     .link = take_link,
                                     .enter = enter_struct};
    static const scan_client choosing = {
        .wanted = UM_HAS_LINKS, .link = take_chosen, .flaw = pass_over, .is_shallow = true};
    shadow *copy = job->shadow;
    walk_begin(&job->walk, &rules, &job->fresh->graph, call->context);
    scan_begin(&job->chooser.scan, &choosing, call->context);
    job->chooser.job = job;
    job->walk.scan.image = job->chooser.scan.image = &copy->for_scans;
    um_status status = UM_OK;
    memory_tool_hush(true);
    for (size_t i = 0; status == UM_OK && i < job->old->graph.edges.count; i++)
        status = open_range(job, i);
    job->item = NULL;
    if (status == UM_OK)
        status =
            walk_from(&job->walk, call->mirror->type, copy->bytes + table_root_offset(job->old),
                      call->mirror->record.head.count);
    memory_tool_hush(false);
    side_reads_merge(&call->mirror->aside, &job->walk.scan.aside);
    scan_end(&job->chooser.scan);
    walk_end(&job->walk);
    return status;
}

/* ---- Settling ---- */

static um_status use_room(translator *job, size_t index, room_use use) {
    const bool has_links =
        table_edge(job->old, job->origins.at[index].edge)->type->element->flags & UM_HAS_LINKS;
    if (job->uses.at[index] == ROOM_UNUSED && has_links) VECTOR_PUSH(job->wanted, index);
    if (use > job->uses.at[index]) job->uses.at[index] = use;
    return UM_OK;
}

/* A parent comes before its children, so it is the host's by the time that they need it. */
static um_status turn_to_host(translator *job) {
    const graph *found = &job->fresh->graph;
    for (edge *each = found->edges.at; each < found->edges.at + found->edges.count; each++) {
        location where = {.offset = table_root_offset(job->old)};
        if (each->type->kind == UM_KIND_HOST) each->target = graph_slot(found, each);
        if (!type_is(each->type, KINDS_WITH_RANGE | KIND_BIT(VIEW))) continue;
        if (!(each->flags & EDGE_UNPLACED) && locate(job, offset_of(job, each->target), &where)) {
            each->target = host_address(&where);
            if (edge_has_range(each)) each->flags |= where.origin->flags & EDGE_UNPLACED;
            const bool takes_all = edge_has_range(each) && each->room == where.origin->room;
            TRY(use_room(job, where.index, takes_all ? ROOM_TAKEN : ROOM_POINTED_INTO));
            /* An empty pointer at the end of a room points into that too. */
            const span *own = &job->rooms.spans.at[where.index];
            if (own->size == 0 && where.index > 0 && own[-1].offset + own[-1].size == own->offset)
                TRY(use_room(job, where.index - 1, ROOM_POINTED_INTO));
        }
        edge_set_offset(each, where.offset);
        if (each > found->edges.at && edge_is_relocated(each)) {
            store(job->shadow, graph_slot_offset(found, each),
                  shift_pointer(each->target, graph_lead(found, (size_t)(each - found->edges.at))));
            shadow_mark(job->shadow, graph_slot_offset(found, each), WORD, false);
        }
    }
    return UM_OK;
}

static bool use_dead_pointer(void *shared, leaf link) {
    translator *job = shared;
    const shadow *copy = job->shadow;
    const size_t slot = job->element + link.offset;
    size_t offset = 0;
    location where;
    if (type_is(link.type, KINDS_RELOCATED) && !type_is_shifted(link.type) &&
        (read_relocated(copy, slot, &offset) ||
         space_offset(copy->route->space, (uintptr_t)scan_pointer(copy->bytes + slot), &offset)) &&
        locate(job, offset, &where))
        job->failure = use_room(job, where.index, ROOM_POINTED_INTO);
    return job->failure != UM_OK;
}

/* A pointer that is out of use may come alive again, so what it leads to keeps its room. Spare room
 * counts as far as it has been live, which is as far as it was fetched. */
static um_status follow_dead_pointers(translator *job) {
    while (job->wanted.count > 0) {
        const edge *room =
            table_edge(job->old, job->origins.at[job->wanted.at[--job->wanted.count]].edge);
        const um_type *item = room->type->element;
        const size_t end = edge_offset(room) + room->room;
        const span all = {0, type_span(item, 1)};
        for (job->element = edge_offset(room) + table_head(job->old, room);
             job->element + all.size <= end &&
             shadow_has(job->shadow, job->element / WINDOW_SIZE) &&
             shadow_has(job->shadow, (job->element + all.size - 1) / WINDOW_SIZE);
             job->element += item->size)
            if (type_visit(item, all, use_dead_pointer, job)) return job->failure;
    }
    return UM_OK;
}

/* Outside a part, the device may hold pointers that the shadow has not seen; and a dead one
 * with UM_FIRST may lead anywhere. In either case all rooms stay. */
static um_status retire_rooms(translator *job, size_t *freed) {
    const bool keeps_all = job->shadow->fills_from_host || job->old->graph.leads.count > 0;
    for (size_t i = 0; i < job->uses.count; i++) {
        edge room = *table_edge(job->old, job->origins.at[i].edge);
        if (job->uses.at[i] == ROOM_TAKEN || room.room == 0) continue;
        if (job->uses.at[i] == ROOM_UNUSED && !keeps_all) {
            *freed += room.room;
            continue;
        }
        room.slot = table_head(job->old, &room);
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
static um_status settle_unlinked(const translator *job) {
    shadow *copy = job->shadow;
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
            !locate(job, offset, &where))
            continue;
        store(copy, slot, host_address(&where));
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
        if (!each.is_relocated || !locate(job, each.offset, &where)) continue;
        const char *pointer = shift_pointer(host_address(&where), each.lead);
        store(copy, each.slot, pointer);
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

static um_status translate(translator *job, const session *call, revision *change, size_t *freed) {
    TRY(ranges_of(&job->old->graph, 0, RANGES_BY_OFFSET, &job->origins));
    TRY(rooms_of(&job->old->graph, &job->origins, 0, &job->rooms));
    TRY(VECTOR_ZEROS(job->uses, job->origins.count));
    shifted_restore(job->shadow);
    TRY(walk_shadow(job, call));
    TRY(table_keep_leads(job->fresh));
    TRY(settle_shifted(job));
    TRY(turn_to_host(job));
    memory_tool_hush(true);
    const um_status status = follow_dead_pointers(job);
    memory_tool_hush(false);
    TRY(status);
    TRY(retire_rooms(job, freed));
    TRY(ranges_of(&job->fresh->graph, 0, FILLED_BY_ADDRESS, &change->ranges));
    TRY(revision_prepare(change, job->shadow->size, true));
    TRY(settle_undecided(job));
    TRY(settle_unlinked(job));
    for (size_t i = 0; i < job->fresh->windows.count && i < job->old->windows.count; i++)
        job->fresh->windows.at[i] |= job->old->windows.at[i] & WINDOW_HAS_SHAPE;
    return UM_OK;
}

um_status shadow_translate(shadow *copy, const session *call, table **changed, size_t *freed) {
    revision change = {.next = table_create()};
    translator *job = change.next ? calloc(1, sizeof *job) : NULL;
    if (!job) {
        table_destroy(change.next);
        return fail_no_memory();
    }
    job->shadow = copy;
    job->old = copy->table;
    job->fresh = change.next;
    const um_status status = translate(job, call, &change, freed);
    rooms_release(&job->rooms);
    VECTOR_RELEASE(job->origins);
    VECTOR_RELEASE(job->uses);
    VECTOR_RELEASE(job->wanted);
    VECTOR_RELEASE(job->slots);
    shifted_release(&job->shifted);
    shifted_release(&job->undecided);
    free(job);
    revision_release(&change);
    if (status == UM_OK)
        *changed = change.next;
    else
        table_destroy(change.next);
    return status;
}
