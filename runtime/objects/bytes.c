#include "objects/bytes.h"

#include "objects/links.h"
#include "walk/step.h"

/* The bytes may be garbage, so no annotation is evaluated on them, and only um's memory is read. */
typedef struct search {
    walker *walk;
    block bytes;
    const char *object;
    um_status status;
} search;

/* The tag of the slots that the walk has been through. */
static const char followed;

static um_status note_slots(walker *walk) {
    bool is_new = false;
    for (size_t i = 1; i < walk->graph->edges.count; i++)
        TRY(visited_add(&walk->scan.known, (uintptr_t)&followed,
                        (uintptr_t)graph_slot(walk->graph, walk_edge(walk, i)), &is_new));
    return UM_OK;
}

static bool is_set(void *object, leaf found) {
    return link_owns(found.type) && scan_pointer((const char *)object + found.offset);
}

/* Whether the link leads to one object that is surely there, and has no pointer to follow. */
static bool is_dead_end(const um_type *link, const char *target) {
    place where;
    const um_type *type = link->element;
    return link->kind == UM_KIND_ONE && !type_has_tail(type) && place_in_um(target, &where) &&
           place_is_readable(&where) && !place_is_handle(&where, target) &&
           where.room >= type->size &&
           !type_visit(type, (span){0, type->size}, is_set, (char *)target);
}

/* With `is_deep`, what the slot points to would have pointers of its own. */
static bool may_own_more(search *job, size_t offset, bool is_deep) {
    const char *slot = job->object + offset;
    if (slot + sizeof(void *) > job->bytes.start + job->bytes.size) return false;
    const char *target = scan_pointer(slot);
    if (!target || (uintptr_t)target - (uintptr_t)job->bytes.start <= job->bytes.size) return false;
    place where;
    if (!place_in_um(target, &where) && is_deep)
        job->status = place_ask(&job->walk->scan.known, target, &where);
    bool may_own = place_is_handle(&where, target) && !block_is_marked(&where.block);
    if (!may_own && is_deep && place_is_readable(&where) && job->status == UM_OK)
        job->status =
            visited_add(&job->walk->scan.known, (uintptr_t)&followed, (uintptr_t)slot, &may_own);
    return may_own || job->status != UM_OK;
}

static bool leaf_may_own_more(void *job, leaf found) {
    const search *own = job;
    const char *slot = own->object + found.offset;
    if (!link_owns(found.type) || slot + sizeof(void *) > own->bytes.start + own->bytes.size)
        return false;
    const char *target = scan_pointer(slot);
    if (type_is_shifted(found.type)) return target;
    return may_own_more(job, found.offset,
                        link_is_deep(found.type) && !is_dead_end(found.type, target));
}

static bool object_may_own_more(search *job, const um_type *type) {
    if (type_visit(type, (span){0, type->size}, leaf_may_own_more, job)) return true;
    if (!type_has_tail(type)) return false;
    /* In an array, a tail has the elements that fit inside its struct. */
    for (size_t at = type->head; at < type->size; at += sizeof(void *))
        if (may_own_more(job, at, true)) return true;
    return false;
}

/* How far the objects of an edge go, with a tail that runs on past them. */
static size_t size_with_tail(const walker *walk, size_t index) {
    const edge *leading = walk_edge(walk, index);
    size_t size = leading->live;
    if (!type_has_tail(leading->type->element)) return size;
    for (size_t i = index + 1; i < walk->graph->edges.count; i++) {
        const edge *tail = walk_edge(walk, i);
        if (tail->parent == index && tail->type->kind == UM_KIND_TAIL &&
            (size_t)(tail->target - leading->target) + tail->live > size)
            size = (size_t)(tail->target - leading->target) + tail->live;
    }
    return size;
}

static um_status refuse_rest(walker *walk, size_t index, const block *bytes) {
    const edge *leading = walk_edge(walk, index);
    const um_type *type = leading->type->element;
    const size_t first = type_count(type, leading->live);
    /* C has no arrays of a struct that ends in []. */
    if (first > 0 && type_has_tail(type) && type->head == type->size) return UM_OK;
    search job = {.walk = walk, .bytes = *bytes};
    const size_t taken = size_with_tail(walk, index);
    for (size_t i = (taken + type->size - 1) / element_size(type); i * type->size < bytes->size;
         i++) {
        job.object = bytes->start + i * type->size;
        if (!object_may_own_more(&job, type)) continue;
        TRY(job.status);
        return walk_refuse(walk, index, UM_ERROR_LENGTH,
                           "leads to %zu bytes that do not say how many %s they hold, and element "
                           "%zu may own more; %s, or delete through a void * to free one block "
                           "alone",
                           bytes->size, type->name, i,
                           index == 0 ? "give .count" : "delete them first, with .count");
    }
    return UM_OK;
}

um_status bytes_refuse_uncounted(walker *walk, bool is_root_counted) {
    bool knows_slots = false;
    const size_t end =
        type_has_no_word(walk->graph->root_link.element) ? walk->graph->edges.count : 1;
    for (size_t i = is_root_counted; i < end; i++) {
        const edge *leading = walk_edge(walk, i);
        if (i > 0 && !type_has_no_word(leading->type)) continue;
        block bytes;
        if (!(leading->flags & EDGE_STARTS_BLOCK) ||
            block_find(leading->target, &bytes) != BLOCK_LIVE || bytes.size <= leading->live ||
            block_role_of(&bytes) != ROLE_ARRAY ||
            !is_seen_as(leading->type->element, block_type(&bytes)))
            continue;
        if (!knows_slots) TRY(note_slots(walk));
        knows_slots = true;
        TRY(refuse_rest(walk, i, &bytes));
    }
    return UM_OK;
}
