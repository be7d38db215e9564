#include "mirror/deletions.h"

#include <malloc.h>

#include "mirror/opening.h"
#include "objects/links.h"
#include "walk/path.h"

/* The host's block behind a claim, if it is um's. */
static bool find_um_block(const claim *of, block *found) {
    return of->host && block_find(of->host, found) == BLOCK_LIVE;
}

static um_status add_claim(translator *job, const location *where, claim made) {
    block own;
    made.room = where->index;
    if (is_young(job, where)) {
        arrival *young = arrival_at(job, where);
        young->is_deleted = made.is_due;
        made.type = young->site->type;
        made.size = where->origin->room;
        made.is_extended = young->site->is_extended;
    } else if (find_um_block(&made, &own)) {
        made.type = block_type(&own);
        made.size = own.size;
        made.is_extended = block_role_of(&own) == ROLE_EXTENDED;
    }
    job->has_hooks |= made.is_due && made.type->flags & UM_HAS_FINI;
    VECTOR_PUSH(job->claims, made);
    job->claimed.at[where->index] = (uint32_t)job->claims.count;
    return UM_OK;
}

/* ---- Ownership ---- */

/* The host's address of the block that an owning link stands for; NULL if it leads inside one. */
static um_status find_hosts_start(translator *job, size_t index, const location *where,
                                  const char **start) {
    const mirror *of = job->home->mirror;
    const ptrdiff_t lead = graph_lead(job->walk.graph, index);
    const span *own = &job->rooms.spans.at[where->index];
    const char *host = host_address(where);
    *start = NULL;
    if (where->offset != own->offset ||
        (where->index > 0 && own[-1].offset + own[-1].size > own->offset) ||
        where->offset == table_root_offset(job->old))
        return UM_OK;
    const bool is_known =
        where->origin->flags & EDGE_IN_UM || (heap_is_known && of->release == free);
    if (lead < 0 && !is_known && of->release)
        return walk_refuse(&job->walk, index, UM_ERROR_UNSUPPORTED,
                           "has UM_FIRST, which does not tell where its block starts; delete that "
                           "block first");
    if (keeping_may_free(of, host) || (lead >= 0 && !place_in_um(host, &(place){0})))
        *start = host;
    else if (lead < 0 && keeping_may_free(of, shift_pointer(host, lead)))
        *start = shift_pointer(host, lead);
    return UM_OK;
}

static um_status claim_owned(translator *job, size_t index, const location *where) {
    walker *walk = &job->walk;
    const edge *link = walk_edge(walk, index);
    const um_type *item = link->type->element;
    const size_t slot = offset_of(job, graph_slot(walk->graph, link));
    location holder;
    claim made = {.by = job->doom->by,
                  .slot = slot,
                  .owner = locate(job, slot, &holder) ? job->claimed.at[holder.index] : 0,
                  .type = item,
                  .size = link->live > 0             ? type_count(item, link->live) * item->size
                          : type_is_node(link->type) ? item->size
                                                     : where->origin->live,
                  .is_due = true};
    if (!is_young(job, where)) {
        TRY(find_hosts_start(job, index, where, &made.host));
        if (!made.host) return UM_OK;
    } else if (where->offset != edge_offset(where->origin) &&
               where->offset + (size_t)graph_lead(walk->graph, index) !=
                   edge_offset(where->origin)) {
        return UM_OK;
    }
    TRY(add_claim(job, where, made));
    const claim *added = claim_on(job, where->index);
    const size_t live = type_count(item, link->live), count = where->room / element_size(item);
    if (item != added->type || !(item->flags & UM_HAS_ALLOC) || added->is_extended || live >= count)
        return UM_OK;
    return walk_spare(walk, index, item, link->target + live * item->size, count - live);
}

/* A pointer may be a stale one, to a block that was deleted earlier, and whose place another has.
 */
static bool can_be_owned(const translator *job, const location *where) {
    if (claim_on(job, where->index)) return false;
    if (!is_young(job, where)) return !doom_spares(job->home->mirror, job->doom, where->offset);
    return was_born_by(arrival_at(job, where)->tag, job->doom->position);
}

static um_status admit_doomed(walker *walk, size_t index, size_t *room) {
    translator *job = (translator *)walk;
    edge *found = walk_edge(walk, index);
    const bool is_link = index > 0 && found->type->kind != UM_KIND_TAIL;
    location where;
    if ((is_link && !shadow_is_hole(job->shadow, offset_of(job, graph_slot(walk->graph, found)))) ||
        !locate(job, offset_of(job, found->target), &where) ||
        (is_link && !can_be_owned(job, &where))) {
        found->flags |= EDGE_CLOSED;
        return UM_OK;
    }
    const um_type *item = found->type->element;
    if (found->flags & EDGE_FROM_SPARE && found->room > where.room) found->live = found->room = 0;
    if (is_link && type_has_no_word(found->type) && item->flags & UM_HAS_FOLLOWED &&
        !type_has_tail(item))
        found->live = found->room = where.room / item->size * item->size;
    *room = where.room;
    if (found->room > *room) return UM_OK;
    if (item->flags & UM_HAS_FOLLOWED && where.room > 0)
        TRY(shadow_fetch(job->shadow, (span){where.offset, where.room}, true));
    return is_link ? claim_owned(job, index, &where) : UM_OK;
}

/* The walk does not measure what holds no pointers, so only here can empty ones be told. */
static um_status take_doomed(scanner *scan, const um_type *type, const char *slot) {
    translator *job = (translator *)scan;
    TRY(open_link(job, scan, type, slot));
    const char *target = type->kind == UM_KIND_LEN ? scan_pointer(slot) : NULL;
    ptrdiff_t lead = 0;
    if (target && type_is_shifted(type) && scan_first(scan, type, &lead))
        target = shift_pointer(target, lead);
    location where;
    lengths size;
    const bool may_be_an_end = target && locate(job, offset_of(job, target), &where) &&
                               is_between_blocks(job, &where) && scan_lengths(scan, type, &size) &&
                               size.room == 0;
    return may_be_an_end ? UM_OK : walk_take_link(scan, type, slot);
}

/* As on the host, it stands for its whole block. Words that need the struct around them are lost.
 */
static const um_type *type_of_root(const translator *job, const location *where, size_t *count) {
    const edge *own = where->origin;
    const um_type *type = own->type->element, *pointee = job->doom->by->type;
    const bool is_one = own->type->kind == UM_KIND_TAIL ||
                        (is_young(job, where) && arrival_at(job, where)->site->is_extended);
    const bool is_seen_as =
        type->kind == UM_KIND_DATA && pointee && pointee->flags & UM_HAS_FOLLOWED;
    if (own->type->kind == UM_KIND_TAIL)
        type = edge_is_retired(own) ? pointee : table_edge(job->old, own->parent)->type->element;
    else if (is_seen_as || type_uses_scope(type) || type->kind == UM_KIND_VIEW ||
             type->flags & UM_IS_BORROWED)
        type = pointee;
    if (!type) type = UM_ROOT_TYPE_((char *)NULL);
    *count = is_one || is_seen_as ? own->room >= type_span(type, 1) : type_count(type, own->room);
    return type;
}

/* The most bytes that are live in any range which starts there. */
static size_t find_live(const table *in, size_t offset) {
    size_t live = 0;
    search around = {0};
    search_for(&around, &in->by_offset, offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (edge_offset(own) == offset && own->live > live) live = own->live;
    }
    return live;
}

/* Of the host's blocks outside a part, the shadow does not have what kernels have left there. */
static bool owns_outside(const translator *job, size_t first) {
    for (size_t i = first; job->home->part && i < job->claims.count; i++) {
        const edge *own = origin_of(job, job->claims.at[i].room);
        if (job->claims.at[i].host &&
            !route_touches(job->home->part, edge_offset(own), own->room + !own->room))
            return true;
    }
    return false;
}

/* Leaves the deletion whose claim is `first` to a later pull. */
static void put_off(translator *job, size_t first) {
    for (size_t i = first; i < job->claims.count; i++) {
        const size_t room = job->claims.at[i].room;
        if (i > first) job->claimed.at[room] = 0;
        if (room >= job->origins.count)
            job->home->arrivals.at[room - job->origins.count].is_deleted = false;
    }
    job->claims.at[first].is_due = false;
    job->claims.count = first + 1;
}

static um_status claim_doom(translator *job, doom *asked) {
    location where;
    if (!locate(job, asked->offset, &where)) return UM_OK;
    job->doom = asked;
    const claim *earlier = claim_on(job, where.index);
    if (earlier) return fail(UM_ERROR_DANGLING, "that block was deleted already, with its owner");
    size_t count = 0;
    const um_type *type = type_of_root(job, &where, &count);
    const size_t live = is_young(job, &where) || count <= 1 ? count * type->size
                                                            : find_live(job->old, where.offset);
    TRY(add_claim(job, &where,
                  (claim){.by = asked->by,
                          .host = asked->host,
                          .type = type,
                          .size = live,
                          .is_due = asked->is_settled}));
    if (!asked->is_settled || !(type->flags & UM_HAS_FOLLOWED)) return UM_OK;
    const size_t owned = job->claims.count;
    TRY(walk_from(&job->walk, type, job->shadow->bytes + where.offset, count));
    asked->is_settled = !owns_outside(job, owned);
    if (!asked->is_settled) put_off(job, owned - 1);
    return UM_OK;
}

/* The first cause wins, so the pull fails once for all that are void. */
static um_status claim_dooms(translator *job) {
    mirror *of = job->home->mirror;
    um_status refusal = UM_OK;
    for (doom *each = of->dooms.at; each < VECTOR_END(of->dooms); each++) {
        api_call attempt;
        call_begin(&attempt, current_call->name, current_call->site);
        const um_status status = claim_doom(job, each);
        each->is_void = status != UM_OK && !is_passing_failure(status);
        if (!each->is_void) {
            call_forward(&attempt, attempt.outer);
            TRY(status);
            continue;
        }
        text cause = {0};
        site_describe(each->by, &cause);
        text_add(&cause, " could not delete: %s", fail_cause());
        call_discard(&attempt);
        fail_with(status, &cause);
        if (refusal == UM_OK) refusal = status;
    }
    if (refusal == UM_OK) return UM_OK;
    for (doom *each = of->dooms.at; each < VECTOR_END(of->dooms); each++)
        each->is_settled = each->is_void;
    keeping_sift_dooms(of);
    return refusal;
}

static um_status claim_abandoned(translator *job) {
    const homecoming *home = job->home;
    for (size_t i = 0; i < home->rooms.count; i++) {
        location where;
        if (home->arrivals.at[i].state == UM_BLOCK_ABANDONED_ &&
            locate(job, edge_offset(&home->rooms.at[i]), &where))
            TRY(add_claim(job, &where,
                          (claim){.by = home->arrivals.at[i].site,
                                  .type = home->arrivals.at[i].site->type,
                                  .is_due = !home->part}));
    }
    return UM_OK;
}

/* ---- Links to what is deleted ---- */

static um_status refuse_link(const translator *job, size_t index, const claim *of) {
    text who = {0};
    site_describe(of->by, &who);
    const um_status status = graph_fail(
        &job->fresh->graph, index, UM_ERROR_DANGLING,
        "points to a block that %s has deleted%s; let kernels clear such pointers, or push to undo "
        "their work%s",
        text_chars(&who), of->slot ? " with its owner" : "",
        job->home->part ? ". If the pointer lies outside the part, pull all" : "");
    text_release(&who);
    return status;
}

static um_status refuse_links(const translator *job) {
    const graph *found = &job->fresh->graph;
    for (size_t i = 1; i < found->edges.count; i++) {
        const edge *each = &found->edges.at[i];
        location where;
        if (!type_is(each->type, KINDS_RELOCATED) || each->flags & EDGE_UNPLACED ||
            !locate(job, offset_of(job, each->target), &where))
            continue;
        if ((!edge_has_range(each) || each->room == 0) && is_between_blocks(job, &where) &&
            !claim_on(job, where.index - 1))
            continue;
        /* Outside a part, the shadow has the host's links, which are older than the deletion. */
        const claim *of = claim_on(job, where.index);
        if (of && (of->is_due || is_young(job, &where))) return refuse_link(job, i, of);
    }
    return UM_OK;
}

um_status deletions_claim(translator *job, const session *call) {
    static const walk_rules rules = {.admit = admit_doomed,
                                     .admits_empty = true,
                                     .seeks_owned = true,
                                     .link = take_doomed,
                                     .enter = open_entered};
    homecoming *home = job->home;
    mirror *of = home->mirror;
    if (home->is_trial || home->rooms.count + of->dooms.count == 0) return UM_OK;
    TRY(VECTOR_ZEROS(job->claimed, job->uses.count));
    TRY(keeping_sort_spared(of));
    TRY(claim_abandoned(job));
    for (doom *each = of->dooms.at; each < VECTOR_END(of->dooms); each++)
        each->is_settled = !home->part || !each->host || doom_is_in_part(of, each, home->part);

    graph owned;
    graph_begin(&owned);
    walk_begin(&job->walk, &rules, &owned, call->context);
    job->walk.scan.image = &job->shadow->for_scans;
    memory_tool_hush(true);
    const um_status status = claim_dooms(job);
    memory_tool_hush(false);
    walk_end(&job->walk);
    graph_end(&owned);
    return status == UM_OK && job->claims.count > 0 ? refuse_links(job) : status;
}

/* ---- The host's side ---- */

/* The graph may hold other parts of the block, as ranges of their own. */
static um_status refuse_neighbours(const translator *job, const claim *of, size_t size) {
    search around = {0};
    search_for(&around, &job->fresh->by_host, (uintptr_t)of->host, size, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(job->fresh, i);
        if (!edge_is_retired(other) &&
            edge_shared_room(other, (span){(uintptr_t)of->host, size}).size > 0)
            return refuse_link(job, i, of);
    }
    return UM_OK;
}

static um_status refuse_inside(const claim *of) {
    text cause = {0};
    site_describe(of->by, &cause);
    text_add(&cause,
             " has deleted the owner of a pointer to %s that starts no live block of malloc's; "
             "mark that field UM_BORROWED, or push to undo its work",
             of->type->name);
    return fail_with(UM_ERROR_ARGUMENT, &cause);
}

/* One block of malloc's may hold several ranges, as it does the rows of a matrix. Only a pointer
 * that free is about to get is asked for its size. */
static um_status measure_for_free(translator *job, range_list *by_address) {
    for (size_t i = 0; i < job->claims.count; i++) {
        const claim *each = &job->claims.at[i];
        if (each->is_due && each->host && !find_um_block(each, &(block){0}))
            VECTOR_PUSH(*by_address, (range){.key = (uintptr_t)each->host, .edge = i});
    }
    TRY(ranges_sort(by_address));
    uintptr_t end = 0;
    for (size_t i = 0; i < by_address->count; i++) {
        claim *each = &job->claims.at[by_address->at[i].edge];
        each->is_inside = (uintptr_t)each->host < end;
        if (each->is_inside) continue;
        if (!keeping_may_free(job->home->mirror, each->host)) return refuse_inside(each);
        const size_t size = malloc_usable_size((char *)each->host);
        TRY(refuse_neighbours(job, each, size));
        end = (uintptr_t)each->host + size;
    }
    return UM_OK;
}

static bool is_held(const table *in, const block *asked) {
    search around = {0};
    search_for(&around, &in->by_host, (uintptr_t)asked->start, asked->size, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;)
        if (!edge_is_retired(table_edge(in, i))) return true;
    return false;
}

typedef struct stray_search {
    translator *job;
    const char *element;
    bool owns_all; /* and not only what UM_ALLOC has made */
} stray_search;

static bool add_stray(void *shared, leaf link) {
    const stray_search *hunt = shared;
    translator *job = hunt->job;
    if (!type_is(link.type, KINDS_FOLLOWED) || link.type->flags & UM_IS_BORROWED ||
        link.is_conditional || !(hunt->owns_all || link.type->flags & UM_IS_ALLOC))
        return false;
    char *target = (char *)scan_pointer(hunt->element + link.offset);
    block own;
    if (!block_find_start(target, ROLE_EXTENDED, &own) || is_held(job->old, &own) ||
        is_held(job->fresh, &own))
        return false;
    job->failure = VECTOR_RESERVE(job->home->strays, job->home->strays.count + 1);
    if (job->failure == UM_OK) job->home->strays.at[job->home->strays.count++] = target;
    return job->failure != UM_OK;
}

/* The device has not got the host's spare elements. They have had their UM_ALLOC, and in a block
 * that is deleted by name they are elements like the rest. */
static um_status list_strays(translator *job, const claim *of, size_t live) {
    const um_type *type = of->type;
    const bool is_named = of->slot == 0, has_alloc = type->flags & UM_HAS_ALLOC;
    if (!(has_alloc || (is_named && type->flags & UM_HAS_FOLLOWED)) || of->is_extended ||
        !find_um_block(of, &(block){0}))
        return UM_OK;
    for (size_t at = has_alloc ? 0 : live; at + type->size <= of->size; at += type->size)
        if (type_visit(type, (span){0, type->size}, add_stray,
                       &(stray_search){job, of->host + at, is_named && at >= live}))
            return job->failure;
    return UM_OK;
}

static um_status list_claim(translator *job, claim *of) {
    homecoming *home = job->home;
    const edge *origin = origin_of(job, of->room);
    const bool was_young = of->room >= job->origins.count;
    const arrival *young = was_young ? &home->arrivals.at[of->room - job->origins.count] : NULL;
    home->freed += um_impl_grains_for(origin->room) * UM_GRAIN_;
    if (young && !origin->target) return UM_OK;
    if (!young) {
        TRY(refuse_neighbours(job, of, of->size > origin->room ? of->size : origin->room));
        TRY(list_strays(job, of, find_live(job->old, edge_offset(origin))));
    }
    location slot;
    const bool has_slot = job->has_hooks && of->slot && locate_on_host(job, of->slot, &slot);
    VECTOR_PUSH(
        home->corpses,
        (corpse){.start = (char *)(young ? origin->target : of->host),
                 .size = of->size,
                 .type = of->type,
                 .is_extended = of->is_extended,
                 .finished = young && young->state == UM_BLOCK_ABANDONED_ ? young->tag : UINT32_MAX,
                 .site = of->by->place,
                 .is_inside = of->is_inside,
                 .slot = has_slot ? host_address(&slot) : NULL,
                 .owner = of->owner ? job->claims.at[of->owner - 1].corpse : 0});
    of->corpse = home->corpses.count;
    return UM_OK;
}

um_status deletions_list(translator *job) {
    range_list by_address = {0};
    const um_status status =
        job->home->mirror->release == free ? measure_for_free(job, &by_address) : UM_OK;
    VECTOR_RELEASE(by_address);
    TRY(status);
    for (size_t i = 0; i < job->claims.count; i++)
        if (job->claims.at[i].is_due) TRY(list_claim(job, &job->claims.at[i]));
    return UM_OK;
}
