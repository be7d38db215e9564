#include "mirror/whole_blocks.h"

#include "mirror/host_blocks.h"
#include "walk/path.h"

static um_status refuse_inside(const translator *job, const claim *of) {
    text cause = {0};
    site_describe(of->by, &cause);
    text_add(&cause, " has deleted the owner of a pointer to %s ", of->type->name);
    if (!edge_is_retired(origin_of(job, of->room))) {
        text_add(&cause, "(");
        graph_add_edge_path(&job->old->graph, job->origins.at[of->room].edge, &cause);
        text_add(&cause, ") ");
    }
    text_add(&cause,
             "that starts no live block; mark that field UM_BORROWED, or push to undo its "
             "work%s",
             job->home->part ? ". If its block goes with the rest of the graph, pull all" : "");
    return fail_with(UM_ERROR_ARGUMENT, &cause);
}

/* So links to it are refused, and it is not kept as retired room. */
static void claim_room(translator *job, size_t room, size_t number) {
    job->claimed.at[room] = (uint32_t)number + 1;
    job->home->freed += origin_of(job, room)->room;
}

static void claim_rooms(translator *job, size_t number, size_t size) {
    const span whole = {(uintptr_t)job->claims.at[number].host, size};
    const edge *first = origin_of(job, job->claims.at[number].room);
    if ((uintptr_t)first->target == whole.offset && first->room >= size) return;
    search within = {0};
    search_for(&within, &job->old->by_host, whole.offset, size, FIND_RANGES | FIND_DEPENDENTS);
    for (size_t i; (i = search_next(&within)) != NO_EDGE;) {
        const edge *own = table_edge(job->old, i);
        location where;
        /* An empty pointer to its start may mean the end of another. */
        const size_t lead = (uintptr_t)own->target - whole.offset;
        if (!edge_has_range(own) || (own->room == 0 && lead == 0) || lead >= size ||
            !locate(job, edge_offset(own), &where))
            continue;
        const claim *earlier = claim_on(job, where.index);
        if (!earlier || !earlier->is_due) claim_room(job, where.index, number);
    }
}

/* Only a pointer that no earlier block holds is asked for its size. An empty one at a block's end
 * is its last row if it can be nothing else; otherwise it loses its claim. */
static um_status measure(translator *job, const range_list *by_address) {
    size_t last = 0;
    uintptr_t end = 0;
    for (const range *at = by_address->at; at < VECTOR_END(*by_address); at++) {
        claim *each = &job->claims.at[at->edge];
        const bool is_end = at->key == end && each->may_be_an_end;
        if (is_end && host_may_free(job->home->mirror, each->host)) {
            each->is_due = false;
            job->claimed.at[each->room] = 0;
        } else if (is_end || at->key < end) {
            each->container = last + 1;
        } else {
            const size_t size = host_measure_block(job->home->mirror, each->host);
            if (size == 0) return refuse_inside(job, each);
            last = at->edge, end = at->key + size;
            claim_rooms(job, last, size);
        }
    }
    return UM_OK;
}

/* ---- Blocks of unknown size ---- */

/* Retired room is where a block once was, so it tells nothing. An owner may lead to any of it. */
static void note_owner(const translator *job, const edge *link, size_t offset, bool *is_owned) {
    location where;
    if (link->type && link_owns(link->type) && link->room > 0 && !edge_is_retired(link) &&
        locate(job, offset, &where) && !is_young(job, &where) &&
        (offset == edge_offset(where.origin) || edge_is_retired(where.origin)))
        is_owned[where.index] = true;
}

/* A block may reach as far as the next that has an owner. */
static um_status claim_up_to_owned(translator *job, range_list *by_address, bool *is_owned) {
    for (const edge *each = table_edge(job->old, 0); each < VECTOR_END(job->old->graph.edges);
         each++)
        note_owner(job, each, edge_offset(each), is_owned);
    for (const edge *each = table_edge(job->fresh, 0); each < VECTOR_END(job->fresh->graph.edges);
         each++)
        note_owner(job, each, offset_of(job, each->target), is_owned);
    by_address->count = 0;
    for (size_t i = 0; i < job->origins.count; i++)
        VECTOR_PUSH(*by_address, (range){.key = (uintptr_t)origin_of(job, i)->target, .edge = i});
    TRY(ranges_sort(by_address));
    const claim *last = NULL;
    for (const range *at = by_address->at; at < VECTOR_END(*by_address); at++) {
        const edge *room = origin_of(job, at->edge);
        const claim *own = claim_on(job, at->edge);
        const bool is_ums = room->flags & EDGE_IN_UM;
        if (own && own->is_due && !is_ums)
            last = own;
        else if (is_ums || is_owned[at->edge] || !last ||
                 !host_block_may_reach(last->host, room->target))
            last = NULL;
        else if (room->room > 0 || !link_owns(room->type))
            claim_room(job, at->edge, (size_t)(last - job->claims.at));
    }
    return UM_OK;
}

static um_status guess_sizes(translator *job, range_list *by_address) {
    VECTOR(bool) is_owned = {0};
    TRY(VECTOR_ZEROS(is_owned, job->origins.count));
    const um_status status = claim_up_to_owned(job, by_address, is_owned.at);
    VECTOR_RELEASE(is_owned);
    job->has_guessed = true;
    return status;
}

static bool has_borrowed(const table *in) {
    for (const edge *each = table_edge(in, 0); each < VECTOR_END(in->graph.edges); each++)
        if (each->type && each->type->flags & UM_IS_BORROWED) return true;
    return false;
}

um_status whole_blocks_refuse_guessed(const translator *job) {
    for (size_t i = 0; job->has_guessed && i < job->origins.count; i++) {
        const claim *of = claim_on(job, i);
        if (!of || !of->is_due || of->room == i || job->uses.at[i] == ROOM_UNUSED ||
            origin_of(job, i)->flags & EDGE_IN_UM)
            continue;
        text cause = {0};
        text_add(&cause,
                 "a pointer to %s that is out of use may point into the rest of a block that ",
                 origin_of(job, i)->type->element->name);
        site_describe(of->by, &cause);
        text_add(&cause, " has deleted; " GIVE_BLOCK_SIZE "let kernels clear such pointers");
        return fail_with(UM_ERROR_DANGLING, &cause);
    }
    return UM_OK;
}

/* ---- All blocks ---- */

static um_status claim_all(translator *job, range_list *by_address) {
    const mirror *of = job->home->mirror;
    for (size_t i = 0; i < job->claims.count; i++) {
        const claim *each = &job->claims.at[i];
        block own;
        if (!each->is_due || !each->host) continue;
        if (find_um_block(each, &own))
            claim_rooms(job, i, own.size);
        else if (of->heap.release)
            VECTOR_PUSH(*by_address, (range){.key = (uintptr_t)each->host, .edge = i});
    }
    if (!of->heap.block_size)
        return by_address->count > 0 && has_borrowed(job->old) ? guess_sizes(job, by_address)
                                                               : UM_OK;
    TRY(ranges_sort(by_address));
    return measure(job, by_address);
}

um_status whole_blocks_claim(translator *job) {
    range_list by_address = {0};
    const um_status status = claim_all(job, &by_address);
    VECTOR_RELEASE(by_address);
    return status;
}
