#include "mirror/unlinked.h"

#include "mirror/made_rooms.h"
#include "mirror/opening.h"
#include "mirror/remains.h"
#include "objects/links.h"

/* Any other value needs the struct around it for its lengths. */
static bool is_struct_with_links(const um_type *item) {
    return item->kind == UM_KIND_STRUCT && item->flags & UM_HAS_LINKS;
}

static bool has_spare_room(const translator *job) {
    for (size_t i = 0; i < job->origins.count; i++)
        if (origin_of(job, i)->live < origin_of(job, i)->room) return true;
    return false;
}

static um_status measure_coverage(translator *job) {
    TRY(VECTOR_ZEROS(job->covered, job->uses.count));
    const graph *fresh = &job->fresh->graph;
    for (const edge *each = fresh->edges.at; each < VECTOR_END(fresh->edges); each++) {
        location where;
        if (!edge_has_range(each) || !locate(job, offset_of(job, each->target), &where)) continue;
        coverage *own = &job->covered.at[where.index];
        own->is_measured = true;
        if (where.offset != edge_offset(where.origin)) continue;
        if (edge_is_holder(each) && each->live > own->scanned) own->scanned = each->live;
        if (!(each->type->flags & UM_IS_CONST) && each->live > own->written)
            own->written = each->live;
    }
    return UM_OK;
}

/* The offset up to which the fresh graph has the objects of a room. */
static size_t end_of_scanned(const translator *job, const location *where) {
    return edge_offset(where->origin) + job->covered.at[where->index].scanned;
}

static bool is_gone_unseen(const translator *job, const location *where) {
    const claim *deleted = claim_on(job, where->index);
    return deleted && !(deleted->is_due && job->has_hooks);
}

/* A stale pointer may lead to where a block of another type now lies. */
static bool fits_room(const edge *link, const edge *room) {
    const um_type *item = link->type->element, *held = room->type->element;
    if (link->type->kind == UM_KIND_TAIL) return true;
    if (room->type->kind == UM_KIND_TAIL && type_has_tail(item)) return true;
    if (!(item->flags & UM_HAS_LINKS) || !(held->flags & UM_HAS_LINKS))
        return !((item->flags | held->flags) & UM_HAS_LINKS);
    return item->size == held->size && (item->kind != UM_KIND_STRUCT || item->id == held->id);
}

/* The host may have freed or cut short the block of retired room. */
static size_t find_sure_room(const translator *job, const location *where) {
    if (is_young(job, where)) return where->room;
    const size_t doubted = room_in_doubt(where->origin);
    const size_t room = where->room > doubted ? where->room - doubted : 0;
    place host;
    if (!place_in_um(host_address(where), &host)) {
        if (!heap_is_known) return room;
        place_in_heap(host_address(where), &host);
    }
    return !place_is_readable(&host) ? 0 : host.room < room ? host.room : room;
}

static um_status admit_unlinked(walker *walk, size_t index, size_t *room) {
    translator *job = (translator *)walk;
    edge *found = walk_edge(walk, index);
    const bool is_link = index > 0 && found->type->kind != UM_KIND_TAIL;
    const bool has_sentinel = type_is(found->type, KINDS_SENTINEL);
    location where;
    if ((is_link && !shadow_is_hole(job->shadow, offset_of(job, graph_slot(walk->graph, found)))) ||
        !locate(job, offset_of(job, found->target), &where) || is_gone_unseen(job, &where) ||
        (index > 0 && !fits_room(found, where.origin)) ||
        (!has_sentinel && where.offset + found->live <= end_of_scanned(job, &where))) {
        found->flags |= EDGE_CLOSED;
        return UM_OK;
    }
    *room = find_sure_room(job, &where);
    if (found->room > *room && found->live <= *room) found->room = *room;
    if (found->room > *room || !type_leads_to_shape(found->type)) return UM_OK;
    return shadow_fetch(job->shadow, (span){where.offset, has_sentinel ? *room : found->live},
                        true);
}

static um_status pass_over(walker *walk, size_t index, const edge *link, const char *cause) {
    (void)walk, (void)index, (void)link, (void)cause;
    return UM_OK;
}

static bool has_lost_its_first(void *shared, leaf link) {
    const translator *job = shared;
    const size_t slot = job->element + link.offset;
    return type_is_shifted(link.type) && !link.is_conditional &&
           scan_pointer(job->shadow->bytes + slot) && !shifted_is_relocated(&job->shifted, slot);
}

static um_status open_added(translator *job, const um_type *item, size_t offset) {
    TRY(open_value(job, item, offset, NULL));
    if (!job->has_shifted || !job->chooser.scan.has_skipped ||
        !type_visit(item, (span){0, type_span(item, 1)}, has_lost_its_first, job))
        return UM_OK;
    return fail(
        UM_ERROR_STALE,
        "a kernel has added a %s to an array and unlinked that, so a UM_FIRST in it cannot "
        "tell where its pointer leads; let the kernel set that to NULL, or pull while it is "
        "in use",
        item->name);
}

/* For elements of a link's range, from so many bytes past its start up to `live`. */
static um_status add_growth(translator *job, const um_type *type, const location *where,
                            size_t first, size_t live) {
    if (type->flags & UM_IS_CONST || is_young(job, where) ||
        !table_is_writable(job->old, where->origin))
        return UM_OK;
    const um_type *item = type->element;
    const size_t step = element_size(item), lead = where->offset - edge_offset(where->origin);
    coverage *own = &job->covered.at[where->index];
    size_t written = find_live(job->old, where->offset);
    if (own->written > lead + written) written = own->written - lead;
    if (written >= live) return UM_OK;
    if (written > first) first += (written - first) / step * step;
    const span grown = {where->offset + first, live - first};
    if (first >= live || !route_covers(job->shadow->route, grown.offset, grown.size)) return UM_OK;
    if (lead <= own->written && first <= written) own->written = lead + live;
    TRY(shadow_fetch(job->shadow, grown, true));
    char *host = (char *)host_address(where) + first;
    for (size_t at = 0; item->flags & UM_HAS_LINKS && at < grown.size; at += step) {
        job->host = host + at;
        TRY(open_added(job, item, grown.offset + at));
    }
    job->host = NULL;
    VECTOR_PUSH(job->home->remains, (remains){host, grown});
    return UM_OK;
}

/* The host may have freed retired room. It counts as alive if it is to be released; or if its array
 * was still in the graph, and a kernel has raised the object's own length. One that others share
 * may have grown for their sake. */
static bool is_alive(const translator *job, const location *where, size_t slot,
                     bool has_own_length) {
    if (is_young(job, where) || !edge_is_retired(where->origin) || claim_on(job, where->index))
        return true;
    return has_own_length && (find_live(job->old, where->offset) > 0 ||
                              find_old_link(job->old, slot, where, FIND_RANGES) != NO_EDGE);
}

static um_status take_unlinked(scanner *scan, const um_type *type, const char *slot) {
    translator *job = (translator *)scan;
    TRY(open_link(job, scan, type, slot));
    if (!type_is(type, KINDS_WITH_RANGE) || scan_skips(scan, type)) return UM_OK;
    link_value link = {.target = link_target(scan, type, slot)};
    location where;
    scan->answer_count = scan->aside.count = 0;
    if (!link.target || !link_shift(scan, type, &link) ||
        !locate(job, offset_of(job, link.target), &where) ||
        (!scan_lengths(scan, type, &link.size) && scan->flaw.kind == FLAW_FAULT))
        return scan->flaw.failure;
    if (!type_has_tail(type->element)) job->covered.at[where.index].is_measured = true;
    const bool is_own =
        !scan->client->covers_spare && !(type->flags & UM_IS_INDIRECT) && scan->aside.count == 0;
    return is_alive(job, &where, offset_of(job, slot), is_own) ? walk_take_link(scan, type, slot)
                                                               : UM_OK;
}

static um_status walk_objects(translator *job, const um_type *item, size_t offset, size_t count) {
    TRY(walk_from(&job->walk, item, job->shadow->bytes + offset, count));
    for (size_t i = 1; i < job->walk.graph->edges.count; i++) {
        const edge *link = walk_edge(&job->walk, i);
        const size_t head =
            link->type->kind == UM_KIND_TAIL ? graph_slot(job->walk.graph, link) - link->target : 0;
        location where;
        if (!(link->flags & EDGE_CLOSED) && locate(job, offset_of(job, link->target), &where))
            TRY(add_growth(job, link->type, &where, head, link->live));
    }
    return UM_OK;
}

static um_status walk_if_unlinked(translator *job, const edge *holder) {
    const um_type *item = holder->type->element;
    const size_t end = edge_offset(holder) + holder->live, step = element_size(item);
    size_t first = edge_offset(holder) + table_head(job->old, holder);
    location where;
    if (!locate(job, edge_offset(holder), &where) || is_gone_unseen(job, &where)) return UM_OK;
    const size_t scanned = end_of_scanned(job, &where);
    if (scanned > first) first += (scanned - first + step - 1) / step * step;
    return first < end ? walk_objects(job, item, first, type_count(item, end - first)) : UM_OK;
}

/* Of owned plain data whose length cannot be read, a hook may take even zeros for live. */
static um_status add_unmeasured(translator *job, const claim *of) {
    const edge *room = origin_of(job, of->room);
    const location where = {edge_offset(room), room->room, of->room, room};
    if (!of->is_due || !of->slot || of->may_be_an_end || job->covered.at[of->room].is_measured ||
        room->type->kind == UM_KIND_TAIL ||
        (room->type->element->flags | of->type->flags) & (UM_HAS_LINKS | UM_HAS_FINI))
        return UM_OK;
    return add_growth(job, room->type, &where, 0, find_sure_room(job, &where));
}

/* Hooks run on spare elements too. */
static um_status walk_deleted(translator *job) {
    job->walk.client.covers_spare = true;
    for (const claim *each = job->claims.at; each < VECTOR_END(job->claims); each++) {
        const edge *room = origin_of(job, each->room);
        const size_t size = each->size < room->room ? each->size : room->room;
        if (each->is_due && is_struct_with_links(each->type) && size > 0)
            TRY(walk_objects(job, each->type, edge_offset(room),
                             each->is_extended ? 1 : type_count(each->type, size)));
    }
    job->walk.client.covers_spare = false;
    for (size_t i = 0; i < job->claims.count; i++) TRY(add_unmeasured(job, &job->claims.at[i]));
    return UM_OK;
}

/* What needs UM_UP comes last, so that it is first reached through the structs above it. */
static um_status walk_unlinked(translator *job) {
    const graph *old = &job->old->graph;
    for (int looks_above = 0; looks_above < 2; looks_above++)
        for (const edge *each = old->edges.at; each < VECTOR_END(old->edges); each++)
            if (each->type && edge_is_holder(each) && is_struct_with_links(each->type->element) &&
                looks_above == ((each->type->element->flags & UM_LOOKS_ABOVE) != 0))
                TRY(walk_if_unlinked(job, each));
    return UM_OK;
}

/* Spare room starts as zeros, so a kernel has stored to any other element, unless that has been
 * live before. */
static um_status guess_growth(translator *job, const edge *was, const location *where) {
    const um_type *item = was->type->element;
    const size_t step = element_size(item);
    const size_t lapsed = remains_find_lapsed(job->home->mirror, where->offset);
    const size_t first = item->flags & UM_HAS_LINKS && lapsed > was->live ? lapsed : was->live;
    size_t end = was->room;
    job->covered.at[where->index].is_measured = was == where->origin;
    TRY(shadow_fetch(job->shadow, (span){where->offset, end}, true));
    while (end >= first + step && is_zero(job->shadow->bytes + where->offset + end - step, step))
        end -= step;
    return end >= first + step ? add_growth(job, was->type, where, first, end) : UM_OK;
}

/* Those whose pointer is unchanged, but is out of use or has a length that cannot be read. */
static um_status guess_unmeasured(translator *job) {
    const graph *old = &job->old->graph;
    for (const edge *each = old->edges.at; each < VECTOR_END(old->edges); each++) {
        location where;
        size_t target = 0;
        if (!each->type || !edge_has_range(each) || edge_is_retired(each) ||
            each->live == each->room || !locate(job, edge_offset(each), &where) ||
            job->covered.at[where.index].is_measured || is_gone_unseen(job, &where))
            continue;
        if (each->type->kind == UM_KIND_TAIL ||
            (read_relocated(job->shadow, graph_slot_offset(old, each), &target) &&
             target == where.offset))
            TRY(guess_growth(job, each, &where));
    }
    return UM_OK;
}

um_status unlinked_list_grown(translator *job) {
    static const walk_rules rules = {.admit = admit_unlinked,
                                     .skips_indirect = true,
                                     .link = take_unlinked,
                                     .enter = open_entered,
                                     .note_flaw = pass_over};
    if (job->home->is_trial || !has_spare_room(job)) return UM_OK;
    TRY(measure_coverage(job));
    graph found;
    graph_begin(&found);
    walk_begin(&job->walk, &rules, &found, job->call->context);
    job->walk.scan.image = &job->shadow->for_scans;
    job->walk.client.exempt = UM_IS_GUARDED;
    memory_tool_hush(true);
    um_status status = job->has_hooks ? walk_deleted(job) : UM_OK;
    if (status == UM_OK) status = walk_unlinked(job);
    if (status == UM_OK) status = guess_unmeasured(job);
    memory_tool_hush(false);
    walk_end(&job->walk);
    graph_end(&found);
    return status;
}
