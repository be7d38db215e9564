#include "mirror/deletions.h"

#include "mirror/deleted_links.h"
#include "mirror/empty_owners.h"
#include "mirror/host_blocks.h"
#include "mirror/made_rooms.h"
#include "mirror/opening.h"
#include "mirror/part_hooks.h"
#include "mirror/whole_blocks.h"
#include "objects/links.h"

/* In the walk from a doom: the edge of a pointer that empty_owner_must_wait. */
enum { EDGE_WAITS = EDGE_INSIDE };

static bool has_hooked_tail(const um_type *type, size_t room) {
    const um_type *tail = type_fixed_tail(type, &(size_t){0});
    return tail && tail->element->flags & UM_HAS_FINI && room > type->size;
}

/* Another allocator's block has the elements that were live at the last push or pull, and any that
 * remains_open adds. */
static um_status size_foreign(const translator *job, const location *where, bool is_array,
                              claim *made) {
    const edge *own = where->origin;
    const edge *link = edge_is_retired(own) ? table_find_link(job->old, edge_offset(own)) : own;
    const size_t live = find_live(job->old, edge_offset(own));
    if (live > made->type->size && type_has_tail(made->type)) {
        made->size = live;
        made->is_extended = true;
    } else if (is_array && link) {
        if (link->type->element == made->type) made->size = link == own ? own->live : live;
    } else if (made->is_due && made->type->flags & UM_HAS_FINI &&
               (is_array ? made->size == 0 : !link && has_hooked_tail(made->type, own->room))) {
        return fail(
            UM_ERROR_UNSUPPORTED,
            "a block of %s has left the graph, so it is not known how many elements are due for "
            "UM_FINI; link it and pull before deleting it, or free it on the host",
            made->type->name);
    }
    return UM_OK;
}

static um_status add_claim(translator *job, const location *where, bool is_array, claim made) {
    block own;
    made.room = where->index;
    if (is_young(job, where)) {
        arrival *young = arrival_at(job, where);
        young->is_deleted = made.is_due;
        made.type = young->site->type;
        made.size = where->origin->room;
        made.is_extended = young->site->is_extended;
    } else if (find_typed_block(&made, &own)) {
        made.type = block_type(&own);
        made.size = own.size;
        made.is_extended = block_role_of(&own) == ROLE_EXTENDED;
    } else if (made.type->flags & (UM_HAS_FINI | UM_HAS_ALLOC) && !made.may_be_an_end) {
        TRY(size_foreign(job, where, is_array, &made));
    }
    job->has_hooks |= made.is_due && made.type->flags & UM_HAS_FINI;
    VECTOR_PUSH(job->claims, made);
    job->claimed.at[where->index] = (uint32_t)job->claims.count;
    return UM_OK;
}

/* ---- Ownership ---- */

/* Outside a part, the shadow does not have what kernels have left there. A block with no pointers
 * may have more room than the part holds, as one behind an empty pointer has. */
static bool lies_outside(const translator *job, size_t room) {
    const edge *own = origin_of(job, room);
    const route *way = job->home->part;
    if (!way || room >= job->origins.count) return false;
    if (own->room > room_in_doubt(own) && own->type->element->flags & UM_HAS_FOLLOWED)
        return !route_covers(way, edge_offset(own), own->room - room_in_doubt(own));
    return !(own->room > 0 && route_touches(way, edge_offset(own), own->room)) &&
           !block_is_in_part(job->old, edge_offset(own), own->target, way);
}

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
        where->offset == table_root_offset(job->old) || host_is_variable(of, host))
        return UM_OK;
    const bool is_known =
        where->origin->flags & EDGE_IN_UM || (heap_is_known && host_uses_malloc(of));
    if (lead < 0 && !is_known && of->heap.release)
        return walk_refuse(&job->walk, index, UM_ERROR_UNSUPPORTED,
                           "has UM_FIRST, which does not tell where its block starts; delete that "
                           "block first");
    if (host_block_starts_at(of, host) || (lead >= 0 && !place_in_um(host, &(place){0})))
        *start = host;
    else if (lead < 0 && host_block_starts_at(of, shift_pointer(host, lead)))
        *start = shift_pointer(host, lead);
    return UM_OK;
}

static um_status add_empty(translator *job, size_t index, const location *where, claim made) {
    made.host = host_address(where);
    made.size = 0;
    made.may_be_an_end = true;
    if (where->offset == edge_offset(where->origin))
        TRY(find_hosts_start(job, index, where, &made.host));
    if (made.host)
        VECTOR_PUSH(job->empties, (empty_owner){made, *where, empty_owner_may_claim(job, where)});
    return UM_OK;
}

static um_status claim_empties(translator *job) {
    for (const empty_owner *each = job->empties.at; each < VECTOR_END(job->empties); each++)
        if (each->may_claim && !claim_on(job, each->where.index))
            TRY(add_claim(job, &each->where, true, each->claim));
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
                  .live = where->offset - edge_offset(where->origin) + link->live,
                  .is_measured = !type_has_no_word(link->type) &&
                                 (link->room > 0 || item->flags & UM_HAS_FOLLOWED),
                  .is_due = true};
    if (link->flags & EDGE_WAITS) return add_empty(job, index, where, made);
    if (!is_young(job, where)) {
        TRY(find_hosts_start(job, index, where, &made.host));
        if (!made.host) return UM_OK;
    } else if (where->offset != edge_offset(where->origin) &&
               where->offset + (size_t)graph_lead(walk->graph, index) !=
                   edge_offset(where->origin)) {
        return UM_OK;
    }
    TRY(add_claim(job, where, !type_is_node(link->type), made));
    if (lies_outside(job, where->index)) {
        walk_edge(walk, index)->flags |= EDGE_CLOSED;
        return UM_OK;
    }
    const claim *added = claim_on(job, where->index);
    const bool is_foreign = added->host && !find_um_block(added, &(block){0});
    const size_t live = type_count(item, link->live);
    const size_t count = (is_foreign ? added->size : where->room) / element_size(item);
    if (item != added->type || !(item->flags & UM_HAS_ALLOC) || added->is_extended || live >= count)
        return UM_OK;
    return walk_spare(walk, index, item, link->target + live * item->size, count - live);
}

/* The claim on an extended block tells how far its trailing array was constructed. */
static um_status own_spare_tail(translator *job, size_t index, const location *where) {
    const claim *of = claim_on(job, where->index);
    if (!of || !of->is_extended ||
        type_fixed_tail(of->type, &(size_t){0}) != walk_edge(&job->walk, index)->type)
        return UM_OK;
    const size_t lead = where->origin->room - where->room;
    const size_t end = of->size < where->origin->room ? of->size : where->origin->room;
    return end > lead ? walk_spare_tail(&job->walk, index, end - lead) : UM_OK;
}

/* A pointer may be a stale one, to a block that was deleted earlier, and in whose place another
 * lies or ends. One that the host's graph has too is not. */
static bool can_be_owned(const translator *job, const edge *link, const location *where) {
    const bool is_past = link->room > 0 && where->room == 0 && where->origin->room > 0;
    if (is_past || (claim_on(job, where->index) && !(link->flags & EDGE_WAITS))) return false;
    if (is_young(job, where)) return was_born_by(arrival_at(job, where)->tag, job->doom->position);
    const size_t slot = offset_of(job, graph_slot(job->walk.graph, link));
    return !doom_spares(job->home->mirror, job->doom, where->offset) ||
           find_old_link(job->old, slot, where, FIND_RANGES) != NO_EDGE;
}

static um_status admit_doomed(walker *walk, size_t index, size_t *room) {
    translator *job = (translator *)walk;
    edge *found = walk_edge(walk, index);
    const bool is_link = index > 0 && found->type->kind != UM_KIND_TAIL;
    location where;
    if ((is_link && !shadow_is_hole(job->shadow, offset_of(job, graph_slot(walk->graph, found)))) ||
        !locate(job, offset_of(job, found->target), &where) ||
        (is_link && !can_be_owned(job, found, &where))) {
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
    if (item->flags & UM_HAS_FOLLOWED && where.room > 0 && !(found->flags & EDGE_WAITS))
        TRY(shadow_fetch(job->shadow, (span){where.offset, where.room}, true));
    if (index == 0) return UM_OK;
    return is_link ? claim_owned(job, index, &where) : own_spare_tail(job, index, &where);
}

static bool has_no_room(scanner *scan, const um_type *type) {
    lengths size;
    return scan_lengths(scan, type, &size) && size.room == 0;
}

/* The walk does not measure what holds no pointers, but hooks go by its length. */
static um_status take_measured(translator *job, const um_type *type, const char *slot) {
    scanner *scan = &job->walk.scan;
    const size_t index = job->walk.graph->edges.count;
    TRY(walk_take_link(scan, type, slot));
    if (index == job->walk.graph->edges.count || !type_is(type, KINDS_FOLLOWED) ||
        (type->element->flags & (UM_HAS_FOLLOWED | UM_HAS_FINI)) != UM_HAS_FINI)
        return UM_OK;
    edge *added = walk_edge(&job->walk, index);
    lengths size;
    location where;
    if (!locate(job, offset_of(job, added->target), &where) || !scan_lengths(scan, type, &size))
        return UM_OK;
    if (type_is(type, KINDS_SENTINEL)) {
        TRY(shadow_fetch(job->shadow, (span){where.offset, where.room}, true));
        if (!scan_sentinel(scan, type, added->target, where.room, &size)) return UM_OK;
    }
    if (size.room <= where.room) added->live = size.live, added->room = size.room;
    return UM_OK;
}

/* An empty pointer must be told here, since its edge may get no length. One that is read through a
 * pointer of a deleted object is asked for last. */
static um_status take_doomed(scanner *scan, const um_type *type, const char *slot) {
    translator *job = (translator *)scan;
    TRY(open_link(job, scan, type, slot));
    const bool may_own = link_owns(type) && (!scan->is_in_spare || type->flags & UM_IS_ALLOC);
    const char *target = type->kind == UM_KIND_LEN && may_own ? scan_pointer(slot) : NULL;
    ptrdiff_t lead = 0;
    if (target && type_is_shifted(type) && scan_first(scan, type, &lead))
        target = shift_pointer(target, lead);
    location where;
    if (!target || (!(type->flags & UM_IS_INDIRECT) && !has_no_room(scan, type)) ||
        !locate(job, offset_of(job, target), &where) ||
        !empty_owner_must_wait(job, offset_of(job, slot), &where) || !has_no_room(scan, type))
        return take_measured(job, type, slot);
    return walk_add_edge(&job->walk, type, slot, &(link_value){.target = target},
                         EDGE_CLOSED | EDGE_WAITS);
}

/* As on the host, it stands for its whole block. Words that need the struct around them are lost.
 */
static const um_type *type_of_root(const translator *job, const location *where, size_t *count) {
    const edge *own = where->origin;
    const um_type *type = own->type->element, *pointee = job->doom->by->type;
    const bool is_one = own->type->kind == UM_KIND_TAIL ||
                        (is_young(job, where) ? arrival_at(job, where)->site->is_extended
                                              : edge_is_retired(own) && type_has_tail(type));
    const bool is_seen_as =
        type->kind == UM_KIND_DATA && pointee && pointee->flags & UM_HAS_FOLLOWED;
    if (own->type->kind == UM_KIND_TAIL)
        type = edge_is_retired(own) ? pointee : table_edge(job->old, own->parent)->type->element;
    else if (is_seen_as || type_uses_scope(type))
        type = pointee;
    if (!type) type = UM_ROOT_TYPE_((char *)NULL);
    *count = own->room < type_span(type, 1) ? 0
             : is_one || is_seen_as         ? 1
                                            : type_count(type, own->room);
    return type;
}

/* Whether the room is an array of pointers that own nothing. Its field tells, if it has one. */
static um_status judge_array(const translator *job, const location *where, claim *made) {
    const edge *own = where->origin;
    if (own->type->kind == UM_KIND_TAIL) return UM_OK;
    const edge *link = edge_is_retired(own) ? table_find_link(job->old, edge_offset(own)) : NULL;
    const um_type *item = (link ? link : own)->type->element;
    if (type_is(item, KINDS_IN_SLOT) && !type_has_no_word(item)) {
        made->has_views = !link_owns(item);
        return UM_OK;
    }
    if (!type_has_no_word(made->type)) return UM_OK;
    TRY(shadow_fetch(job->shadow, (span){where->offset, where->room}, true));
    return site_judge_array(made->by, made->type, job->shadow->bytes + where->offset, where->room,
                            &made->has_views);
}

static bool is_owner(void *unused, leaf found) {
    (void)unused;
    return link_owns(found.type);
}

/* The host's um_delete goes by the type of the block, which the range may show only a part of. */
static um_status refuse_hidden_owners(const location *where, const claim *made) {
    const um_type *real = made->type, *shown = where->origin->type->element;
    if (!made->host || real->kind != UM_KIND_STRUCT || !(real->flags & UM_HAS_FOLLOWED) ||
        real->id == shown->id || where->origin->type->kind == UM_KIND_TAIL ||
        !find_typed_block(made, &(block){0}))
        return UM_OK;
    const bool is_first_member = made->size == real->size && type_has_at(real, 0, shown->id);
    if (is_first_member &&
        !type_visit(real, (span){shown->size, real->size - shown->size}, is_owner, NULL))
        return UM_OK;
    return fail(UM_ERROR_UNSUPPORTED,
                "the block is a %s, which owns others, but the mirror holds it only as %s; give "
                "its pointer that type, or delete it on the host",
                real->name, shown->name);
}

static bool reaches_outside(const translator *job, size_t first, size_t first_empty) {
    for (size_t i = first_empty; i < job->empties.count; i++)
        if (job->empties.at[i].may_claim && lies_outside(job, job->empties.at[i].where.index))
            return true;
    for (size_t i = first; i < job->claims.count; i++)
        if (lies_outside(job, job->claims.at[i].room)) return true;
    return false;
}

/* Leaves the deletion whose claim is `first` to a later pull. */
static void put_off(translator *job, size_t first, size_t first_empty) {
    job->empties.count = first_empty;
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
    if (!locate(job, asked->offset, &where) || (where.room == 0 && where.origin->room > 0))
        return UM_OK;
    job->doom = asked;
    const claim *earlier = claim_on(job, where.index);
    if (earlier) return fail(UM_ERROR_DANGLING, "that block was deleted already, with its owner");
    if (asked->is_settled && asked->host && host_has_freed(asked->host))
        return fail(UM_ERROR_DANGLING, "that block was deleted already, on the host");
    if (asked->is_settled && asked->host && host_denies_block(job->home->mirror, asked->host))
        return fail(UM_ERROR_ARGUMENT, "on the host, .block_size finds no block that starts there");
    size_t count = 0;
    const um_type *type = type_of_root(job, &where, &count);
    claim made = {.by = asked->by,
                  .host = asked->host,
                  .type = type,
                  .size = count * type->size,
                  .is_due = asked->is_settled};
    /* Another allocator's spare room may hold anything. */
    const bool is_array = count > 1 || where.origin->type->kind == UM_KIND_LEN;
    if (!is_young(job, &where) && is_array) {
        const size_t live = find_live(job->old, where.offset);
        if (live < made.size) made.size = live;
    }
    if (made.is_due) TRY(judge_array(job, &where, &made));
    TRY(add_claim(job, &where, is_array, made));
    if (!made.is_due) return UM_OK;
    const size_t first = job->claims.count - 1, first_empty = job->empties.count;
    TRY(refuse_hidden_owners(&where, &job->claims.at[first]));
    if (!made.has_views && type->flags & UM_HAS_FOLLOWED && !lies_outside(job, where.index))
        TRY(walk_from(&job->walk, type, job->shadow->bytes + where.offset, count));
    asked->is_settled = !reaches_outside(job, first, first_empty);
    if (!asked->is_settled) put_off(job, first, first_empty);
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
    if (refusal == UM_OK) return claim_empties(job);
    for (doom *each = of->dooms.at; each < VECTOR_END(of->dooms); each++)
        each->is_settled = each->is_void;
    keeping_sift_dooms(of);
    return refusal;
}

static um_status claim_abandoned(translator *job) {
    const homecoming *home = job->home;
    for (size_t i = 0; home->has_abandoned && i < home->rooms.count; i++) {
        location where;
        if (home->arrivals.at[i].state == UM_BLOCK_ABANDONED_ &&
            locate(job, edge_offset(&home->rooms.at[i]), &where))
            TRY(add_claim(job, &where, false,
                          (claim){.by = home->arrivals.at[i].site,
                                  .type = home->arrivals.at[i].site->type,
                                  .is_due = !home->part}));
    }
    return UM_OK;
}

/* ---- Trials ---- */

static bool is_linked(const table *in, const edge *room) {
    search around = {0};
    search_for(&around, &in->by_offset, edge_offset(room), room->room, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const size_t lead = edge_offset(table_edge(in, i)) - edge_offset(room);
        if (!edge_is_retired(table_edge(in, i)) && (lead == 0 || lead < room->room)) return true;
    }
    return false;
}

/* The host would lose its pointer to such a block, and a whole push then undo the deletion. */
static um_status refuse_unreleased(translator *job, range_list *released) {
    const homecoming *home = job->home;
    for (const corpse *each = home->real->corpses.at; each < VECTOR_END(home->real->corpses);
         each++)
        VECTOR_PUSH(*released, (range){.key = (uintptr_t)each->start});
    TRY(ranges_sort(released));
    for (const claim *each = job->claims.at; each < VECTOR_END(job->claims); each++) {
        const edge *room = origin_of(job, each->room);
        const bool is_idle = ranges_have(&home->real->idle_targets, (uintptr_t)each->host);
        if (!each->host || !(is_idle || is_linked(job->old, room)) ||
            is_linked(home->outcome, room) || ranges_have(released, (uintptr_t)each->host))
            continue;
        text cause = {0};
        site_describe(each->by, &cause);
        text_add(&cause, " has deleted a block of %s that %s", each->type->name,
                 is_idle ? "had left the graph, and that the part points to; pull all"
                         : "the part held, together with memory outside it; pull a part that holds "
                           "both, or all");
        return fail_with(UM_ERROR_STALE, &cause);
    }
    return UM_OK;
}

/* It leaves no claim. A deletion that cannot be followed is for a real pull to report. */
static um_status try_dooms(translator *job) {
    const mirror *of = job->home->mirror;
    for (size_t i = 0; i < of->dooms.count; i++) {
        doom copy = of->dooms.at[i];
        copy.is_settled = true;
        const um_status status = claim_doom(job, &copy);
        if (is_passing_failure(status)) return status;
        if (status != UM_OK) fail_retract();
    }
    TRY(claim_empties(job));
    range_list released = {0};
    const um_status status = refuse_unreleased(job, &released);
    VECTOR_RELEASE(released);
    job->claims.count = job->empties.count = 0;
    job->has_hooks = false;
    return status;
}

um_status deletions_claim(translator *job) {
    static const walk_rules rules = {.admit = admit_doomed,
                                     .admits_empty = true,
                                     .seeks_owned = true,
                                     .link = take_doomed,
                                     .enter = open_entered};
    homecoming *home = job->home;
    mirror *of = home->mirror;
    if (of->dooms.count == 0 && (home->is_trial || !home->has_abandoned)) return UM_OK;
    TRY(VECTOR_ZEROS(job->claimed, job->uses.count));
    TRY(keeping_sort_spared(of));
    TRY(claim_abandoned(job));
    const doom *hooked = NULL;
    if (home->part) TRY(part_find_hooked_doom(of, &hooked));
    for (doom *each = of->dooms.at; !home->is_trial && each < VECTOR_END(of->dooms); each++)
        each->is_settled =
            !home->part || (!hooked && (!each->host || doom_is_in_part(of, each, home->part)));

    graph owned;
    graph_begin(&owned);
    walk_begin(&job->walk, &rules, &owned, job->call->context);
    job->walk.scan.image = &job->shadow->for_scans;
    memory_tool_hush(true);
    const um_status status = home->is_trial ? try_dooms(job) : claim_dooms(job);
    memory_tool_hush(false);
    walk_end(&job->walk);
    graph_end(&owned);
    if (status != UM_OK || job->claims.count == 0) return status;
    TRY(whole_blocks_claim(job));
    return deleted_links_refuse(job);
}
