#include "objects/bytes.h"

#include "objects/links.h"
#include "walk/step.h"

/* The bytes may be garbage, so no annotation is evaluated on them and no pointer followed. */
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
    if (link_owns(found.type) && type_is_shifted(found.type))
        return slot + sizeof(void *) <= own->bytes.start + own->bytes.size && scan_pointer(slot);
    return link_owns(found.type) && may_own_more(job, found.offset, link_is_deep(found.type));
}

static bool object_may_own_more(search *job, const um_type *type) {
    if (type_visit(type, (span){0, type->size}, leaf_may_own_more, job)) return true;
    if (!type_has_tail(type)) return false;
    /* In an array, a tail has the elements that fit inside its struct. */
    for (size_t at = type->head; at < type->size; at += sizeof(void *))
        if (may_own_more(job, at, true)) return true;
    return false;
}

static um_status refuse_rest(walker *walk, size_t index, const block *bytes) {
    const edge *leading = walk_edge(walk, index);
    const um_type *type = leading->type->element;
    const size_t first = type_count(type, leading->live);
    /* C has no arrays of a struct that ends in []. */
    if (first > 0 && type_has_tail(type) && type->head == type->size) return UM_OK;
    search job = {.walk = walk, .bytes = *bytes};
    for (size_t i = first; i * type->size < bytes->size; i++) {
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

/* Whether it is the root, or a pointer that is reached from there through no struct. */
static bool has_no_word(const walker *walk, const edge *asked) {
    if (asked->type->kind == UM_KIND_ROOT) return true;
    const edge *parent = walk_edge(walk, asked->parent);
    return parent->type->element == asked->type && has_no_word(walk, parent);
}

um_status bytes_refuse_uncounted(walker *walk, bool is_root_counted) {
    bool knows_slots = false;
    for (size_t i = is_root_counted; i < walk->graph->edges.count; i++) {
        const edge *leading = walk_edge(walk, i);
        if (!has_no_word(walk, leading)) break; /* those that have none come first */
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
