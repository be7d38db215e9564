/* Walks a device graph that a kernel has reshaped, holds it against the room that the host has, and
 * turns it into the host's graph. */
#include "mirror/shadow.h"
#include "walk/link.h"
#include "walk/walk.h"

typedef struct saved_word {
    char *at;
    const char *value;
} saved_word;

typedef struct translator {
    walker walk;
    shadow *shadow;
    plan *fresh;
    rooms rooms;                  /* of the graph as it was */
    VECTOR(const char *) origins; /* where each of those is on the host */
    VECTOR(saved_word) unaligned; /* relocated for the walk alone */
} translator;

static um_status add_rooms(translator *job, const graph *old, const range_list *ranges) {
    TRY(VECTOR_RESERVE(job->origins, ranges->count));
    TRY(VECTOR_RESERVE(job->rooms.spans, ranges->count));
    for (const range *each = ranges->at; each < ranges->at + ranges->count; each++) {
        if (rooms_add(job->rooms.spans.at, &job->rooms.spans.count,
                      (span){each->key, range_room(old, each)}))
            job->origins.at[job->rooms.spans.count - 1] = old->edges.at[each->edge].target;
    }
    return rooms_finish(&job->rooms);
}

static um_status list_rooms(translator *job) {
    const graph *old = &job->shadow->plan->graph;
    range_list ranges = {0};
    um_status status = ranges_of(old, RANGES_BY_OFFSET, &ranges);
    if (status == UM_OK) status = add_rooms(job, old, &ranges);
    VECTOR_RELEASE(ranges);
    return status;
}

typedef struct location {
    size_t offset, room;
    const char *host;
} location;

static bool locate(const translator *job, const char *pointer, location *found) {
    if (!shadow_offset(job->shadow, pointer, &found->offset)) return false;
    const span *room = rooms_find(&job->rooms, found->offset);
    if (!room) return false;
    const size_t lead = found->offset - room->offset;
    found->room = room->size - lead;
    found->host = job->origins.at[room - job->rooms.spans.at] + lead;
    return true;
}

static um_status refuse_stray(walker *walk, size_t index) {
    return walk_refuse(
        walk, index, UM_ERROR_DANGLING,
        "points out of the graph on the device, so the host has no such pointer; let "
        "kernels link only what was mirrored, or mark the field UM_DEVICE");
}

/* A view and its base must be as far apart on the host as on the device. */
static bool is_in_range_of_base(const translator *job, const edge *view, const location *target) {
    location base;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return locate(job, (const char *)edge_base(view), &base) &&
           (uintptr_t)base.host - base.offset == (uintptr_t)target->host - target->offset;
}

static um_status admit_pulled(walker *walk, size_t index, size_t *room) {
    translator *job = (translator *)walk;
    edge *found = walk_edge(walk, index);
    const um_type *type = found->type;
    if (type->kind > UM_KIND_VIEW) return UM_OK;
    location where;
    const bool is_located = locate(job, found->target, &where);
    if (type->kind == UM_KIND_VIEW)
        return is_located && is_in_range_of_base(job, found, &where) ? UM_OK
                                                                     : refuse_stray(walk, index);
    if (!is_located) {
        /* An empty pointer may hold anything but a device address, which the host must not get. */
        const bool is_empty = found->room == 0 && !type_has_sentinel(type);
        found->flags |= EDGE_CLOSED;
        return is_empty && !shadow_offset(job->shadow, found->target, &where.offset)
                   ? UM_OK
                   : refuse_stray(walk, index);
    }
    found->target = job->shadow->bytes + where.offset;
    *room = where.room;
    if (found->room == 0 && !type_has_sentinel(type)) found->flags |= EDGE_CLOSED;
    if (found->room > where.room) return UM_OK;
    const size_t read = type_has_sentinel(type)               ? where.room
                        : type->element->flags & UM_HAS_LINKS ? (size_t)found->live
                                                              : 0;
    return read > 0 ? shadow_fetch(job->shadow, (span){where.offset, read}, true) : UM_OK;
}

/* The shadow relocates only aligned words. Annotations must be able to follow and subtract the
 * other pointers of a packed struct too. */
static um_status relocate_unaligned(scanner *scan, const um_type *type, const char *object) {
    translator *job = (translator *)scan;
    const shadow *copy = job->shadow;
    if (type->align >= sizeof(void *)) return UM_OK;
    for (size_t within = 0; within + sizeof(void *) <= type->head; within++) {
        const saved_word word = {(char *)object + within, scan_pointer(object + within)};
        size_t offset = 0;
        if (!image_offset(copy->call->route.map, (uintptr_t)word.value, &offset) ||
            !type_has_pointer_at(type, within))
            continue;
        VECTOR_PUSH(job->unaligned, word);
        memcpy(word.at, &(const char *){copy->bytes + offset}, sizeof word.value);
    }
    return UM_OK;
}

static um_status walk_shadow(translator *job, graph *found) {
    static const walk_rules rules = {.admit = admit_pulled,
                                     .kinds = KIND_BIT(VIEW) | KIND_BIT(HOST) | KIND_BIT(DEVICE) |
                                              KIND_BIT(FUNCTION),
                                     .admits_empty = true,
                                     .keeps_checkpoints = true};
    const shadow *copy = job->shadow;
    const mirror *of = copy->call->mirror;
    walk_begin(&job->walk, &rules, found, copy->call->context);
    job->walk.client.enter = relocate_unaligned;
    job->walk.scan.image = copy->bytes;
    job->walk.scan.image_size = copy->plan->size;
    const um_status status = walk_from(
        &job->walk, of->type, copy->bytes + plan_root_offset(copy->plan), of->record.head.count);
    walk_end(&job->walk);
    for (size_t i = job->unaligned.count; i-- > 0;)
        memcpy(job->unaligned.at[i].at, &job->unaligned.at[i].value, sizeof(void *));
    return status;
}

/* A parent comes before its children, so it is the host's by the time that they need it. */
static void turn_to_host(const translator *job, graph *found) {
    shadow *copy = job->shadow;
    for (edge *each = found->edges.at; each < found->edges.at + found->edges.count; each++) {
        location where = {.offset = plan_root_offset(copy->plan), .host = each->target};
        location located;
        if (each->type->kind == UM_KIND_HOST) {
            each->target = found->edges.at[each->parent].target + each->slot;
            continue;
        }
        if (each->type->kind > UM_KIND_VIEW) continue;
        if (locate(job, each->target, &located)) where = located;
        each->target = where.host;
        edge_set_offset(each, where.offset);
        place host;
        if (edge_has_range(each) && each->room > 0 && place_in_um(where.host, &host))
            each->flags |= EDGE_IN_UM | (host.block.start == where.host ? EDGE_STARTS_BLOCK : 0);
        if (each != found->edges.at && edge_is_relocated(each))
            shadow_set_pointer(copy, graph_slot_offset(found, each), each->target);
    }
}

static void settle_loose(const translator *job, size_t slot) {
    location where;
    if (locate(job, scan_pointer(job->shadow->bytes + slot), &where))
        shadow_set_pointer(job->shadow, slot, where.host);
}

/* In a range that is still live, the walk has found every pointer that is. */
static void settle_unless_data(void *shared, loose_word word) {
    const translator *job = shared;
    if (!word.may_be_data || !plan_copies_from(job->fresh, word.offset, word.host))
        settle_loose(job, word.offset);
}

/* The type of the element that holds an edge's slot, and the slot's offset within it. */
static const um_type *element_around(const graph *in, const edge *each, size_t *within) {
    const edge *holder = &in->edges.at[each->parent];
    const um_type *item = holder->type->element;
    *within = holder->live > item->size ? each->slot % item->size : each->slot;
    return item;
}

/* The program may still hold what the kernel has unlinked, so that gets host pointers too. Those
 * in packed structs are not marked as relocated, and are known only where the old graph had them.
 */
static void settle_unlinked(translator *job) {
    const graph *old = &job->shadow->plan->graph;
    for (const edge *each = old->edges.at + 1; each < old->edges.at + old->edges.count; each++) {
        const size_t slot = graph_slot_offset(old, each);
        size_t offset = 0;
        if (!edge_is_relocated(each) || slot % sizeof(void *) == 0 ||
            !image_offset(job->shadow->call->route.map,
                          (uintptr_t)scan_pointer(job->shadow->bytes + slot), &offset))
            continue;
        const um_type *item = element_around(old, each, &offset);
        settle_unless_data(job, (loose_word){slot, old->edges.at[each->parent].target + each->slot,
                                             !type_has_only_pointer_at(item, offset)});
    }
    shadow_each_loose_word(job->shadow, old, settle_unless_data, job);
}

/* Unless a UM_IF may have given its bytes another meaning. */
static void keep_unlinked_host_fields(shadow *copy) {
    const graph *old = &copy->plan->graph;
    for (const edge *each = old->edges.at; each < old->edges.at + old->edges.count; each++) {
        if (each->type->kind != UM_KIND_HOST) continue;
        size_t within = 0;
        const um_type *item = element_around(old, each, &within);
        if (type_always_holds(item, within, each->type))
            memcpy(copy->bytes + graph_slot_offset(old, each), each->target, each->live);
    }
}

static um_status translate(translator *job) {
    plan *fresh = job->fresh;
    shadow *copy = job->shadow;
    graph *found = &fresh->graph;
    TRY(list_rooms(job));
    TRY(walk_shadow(job, found));
    turn_to_host(job, found);
    fresh->size = copy->plan->size - 1;
    fresh->align = copy->plan->align;
    TRY(plan_index(fresh));

    settle_unlinked(job);
    shadow_restore_data(copy, found);
    keep_unlinked_host_fields(copy);
    for (edge *each = found->edges.at; each < found->edges.at + found->edges.count; each++)
        if (each->type->kind >= UM_KIND_DEVICE)
            each->target = scan_pointer(copy->bytes + graph_slot_offset(found, each));
    return UM_OK;
}

um_status shadow_translate(shadow *copy, plan **changed) {
    plan *fresh = plan_create(copy->plan->keeps_rooms);
    if (!fresh) return UM_ERROR_MEMORY;
    translator job;
    job.shadow = copy;
    job.fresh = fresh;
    job.rooms = (rooms){0};
    job.unaligned = (__typeof__(job.unaligned)){0};
    job.origins = (__typeof__(job.origins)){0};
    const um_status status = translate(&job);
    rooms_release(&job.rooms);
    VECTOR_RELEASE(job.origins);
    VECTOR_RELEASE(job.unaligned);
    if (status == UM_OK)
        *changed = fresh;
    else
        plan_destroy(fresh);
    return status;
}
