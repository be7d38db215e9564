#include "nursery/outsiders.h"

#include "base/error.h"
#include "walk/walk.h"

typedef struct noting {
    outsider_list *all;
    const char *arguments;
    um_status status;
} noting;

static bool note_argument(void *shared, leaf found) {
    noting *job = shared;
    const um_type *item = found.type->element;
    if (!type_is(found.type, KINDS_FOLLOWED) || (item && !(item->flags & UM_HAS_FOLLOWED)))
        return false;
    const outsider added = {scan_pointer(job->arguments + found.offset), item};
    place where;
    if (!place_in_um(added.root, &where) || !place_is_readable(&where)) return false;
    for (const outsider *each = job->all->at; each < VECTOR_END(*job->all); each++)
        if (each->root == added.root && each->seen_as == item) return false;
    job->status = VECTOR_RESERVE(*job->all, job->all->count + 1);
    if (job->status == UM_OK) job->all->at[job->all->count++] = added;
    return job->status != UM_OK;
}

um_status outsiders_note(outsider_list *all, const um_type *type, const char *arguments) {
    noting job = {all, arguments, UM_OK};
    type_visit(type, (span){0, type->size}, note_argument, &job);
    return job.status;
}

typedef struct hunt {
    walker walk;
    const nursery *newest;
    bool only_fields, has_found;
} hunt;

/* NULL unless the address lies in a young block that is alive. */
static const kernel_site *find_maker(const nursery *in, const char *address) {
    while (in && (uintptr_t)address - (uintptr_t)in->start >= in->size) in = in->older;
    young_block found;
    return in && nursery_block_around(in, (size_t)(address - in->start), &found) &&
                   found.state <= UM_BLOCK_OWNER_
               ? found.site
               : NULL;
}

static um_status admit_outside(walker *walk, size_t index, size_t *room) {
    hunt *job = (hunt *)walk;
    edge *link = walk_edge(walk, index);
    place where;
    if (place_in_um(link->target, &where) && place_is_readable(&where))
        return walk_accept(walk, index, &where, room);
    link->flags |= EDGE_CLOSED;
    const kernel_site *by = find_maker(job->newest, link->target);
    job->has_found |= by != NULL;
    if (!by || (job->only_fields && (!link_owns(link->type) || type_has_no_word(link->type))))
        return UM_OK;
    text who = {0};
    site_describe(by, &who);
    const um_status status =
        graph_fail(walk->graph, index, UM_ERROR_DANGLING,
                   "lies outside a mirror, but points to a block that %s has made in it, and that "
                   "has not come home; clear it, and make such blocks in a launch with no mirror",
                   text_chars(&who));
    text_release(&who);
    return status;
}

/* A root stands for its whole block, unless that holds mere bytes. */
static um_status search_from(hunt *job, outsider from) {
    static const walk_rules rules = {.admit = admit_outside, .flaws = FLAWS_IGNORE};
    place where;
    if (!place_in_um(from.root, &where) || !place_is_readable(&where) ||
        block_role_of(&where.block) > ROLE_CLONE || block_type_is_lost(&where.block))
        return UM_OK;
    const um_type *type = block_type(&where.block);
    const bool has_bytes = type->kind == UM_KIND_DATA;
    const char *root = has_bytes ? from.root : where.copy ? where.copy->root : where.block.start;
    if ((has_bytes && !from.seen_as) || type_uses_scope(type)) return UM_OK;
    graph found;
    graph_begin(&found);
    walk_begin(&job->walk, &rules, &found, thread_context);
    const um_status status = walk_from(&job->walk, has_bytes ? from.seen_as : type, root,
                                       has_bytes ? 1 : place_count(&where, root, NULL));
    walk_end(&job->walk);
    graph_end(&found);
    return status;
}

um_status outsiders_refuse(outsider_list *all, nursery *newest, bool only_fields) {
    if (all->count == 0 || !nursery_may_have_young(newest)) {
        all->count = 0;
        return UM_OK;
    }
    TRY(nursery_read_records(newest));
    um_status status = UM_OK;
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        const outsider each = all->at[i];
        hunt job = {.newest = newest, .only_fields = only_fields};
        if (status == UM_OK) status = search_from(&job, each);
        bool is_kept = job.has_found || status != UM_OK;
        for (size_t k = 0; is_kept && k < kept; k++) is_kept = all->at[k].root != each.root;
        if (is_kept) all->at[kept++] = (outsider){each.root, NULL};
    }
    all->count = kept;
    return status;
}
