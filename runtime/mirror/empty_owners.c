#include "mirror/empty_owners.h"

#include "mirror/host_blocks.h"
#include "mirror/made_rooms.h"
#include "mirror/whole_blocks.h"
#include "walk/path.h"

static bool ends_a_range(const table *in, const char *host) {
    search around = {0};
    search_for(&around, &in->by_host, (uintptr_t)host, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (own->room > 0 && !edge_is_retired(own) && own->target + own->room == host) return true;
    }
    return false;
}

static bool is_in_doubt(const location *where) {
    return where->room > 0 && is_in_doubtful_room(where->origin, where->offset);
}

static bool meets_other(const translator *job, const location *where) {
    const char *host = host_address(where);
    block own;
    if (is_between_blocks(job, where) || is_in_doubt(where)) return true;
    return block_find(host, &own) == BLOCK_LIVE ? block_follows_another(&own)
                                                : ends_a_range(job->old, host);
}

bool empty_owner_may_claim(const translator *job, const location *where) {
    return !meets_other(job, where) &&
           !(where->origin->type->element->flags & (UM_HAS_FINI | UM_HAS_ALLOC) &&
             find_live(job->old, where->offset) > 0);
}

/* Whether a kernel can have got that address only from a pointer to the room's elements. */
static bool is_only_a_start(const translator *job, const location *where) {
    const span *own = &job->rooms.spans.at[where->index];
    if (own->size == 0 || (where->index > 0 && own[-1].offset + own[-1].size >= own->offset))
        return false;
    search around = {0};
    search_for(&around, &job->old->by_host, (uintptr_t)host_address(where), 0, FIND_POINTS);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(job->old, i);
        if (edge_has_range(other) && other->room == 0 && edge_offset(other) == where->offset)
            return false;
    }
    return true;
}

/* Whether a pull has made the block. A push places no range in a nursery, so an empty or retired
 * one that lies there alone is a kernel's. */
static bool has_come_home(const translator *job, const location *where) {
    return space_extent(&job->home->mirror->space, where->offset)->is_nursery &&
           (where->origin->room == 0 || edge_is_retired(where->origin)) &&
           !is_between_blocks(job, where);
}

bool empty_owner_must_wait(const translator *job, size_t slot, const location *where) {
    if (is_young(job, where)) return false;
    if (where->offset != edge_offset(where->origin)) return is_in_doubt(where);
    const size_t was = find_old_link(job->old, slot, where, FIND_RANGES);
    if ((was != NO_EDGE && table_edge(job->old, was)->room > 0) || has_come_home(job, where) ||
        is_only_a_start(job, where))
        return false;
    return block_find(host_address(where), &(block){0}) != BLOCK_LIVE || meets_other(job, where);
}

static um_status refuse(const translator *job, const empty_owner *of) {
    const mirror *in = job->home->mirror;
    const size_t was =
        find_old_link(job->old, of->claim.slot, &of->where, FIND_RANGES | FIND_DEPENDENTS);
    const bool lacks_size = !in->heap.block_size && !find_um_block(&of->claim, &(block){0});
    text cause = {0};
    site_describe(of->claim.by, &cause);
    text_add(&cause, " has deleted the owner of a pointer to no %s ", of->claim.type->name);
    if (was != NO_EDGE) {
        text_add(&cause, "(");
        graph_add_edge_path(&job->old->graph, was, &cause);
        text_add(&cause, ") ");
    }
    text_add(&cause,
             "that may start a block, or belong to the one before; push to undo its work, and "
             "%sset such a pointer to NULL first, after deleting its block if it has one",
             lacks_size ? GIVE_BLOCK_SIZE : "");
    return fail_with(UM_ERROR_UNSUPPORTED, &cause);
}

um_status empty_owners_refuse_unclear(const translator *job) {
    for (const empty_owner *each = job->empties.at; each < VECTOR_END(job->empties); each++)
        if ((!claim_on(job, each->where.index) || is_in_doubt(&each->where)) &&
            !table_starts_range(job->fresh, each->where.offset) &&
            host_may_free(job->home->mirror, each->claim.host))
            return refuse(job, each);
    return UM_OK;
}
