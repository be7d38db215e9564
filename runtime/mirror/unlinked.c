#include "mirror/unlinked.h"

#include "mirror/made_rooms.h"
#include "mirror/opening.h"

/* Any other value needs the struct around it for its lengths. */
static bool is_struct_with_links(const um_type *item) {
    return item->kind == UM_KIND_STRUCT && item->flags & UM_HAS_LINKS;
}

static bool has_spare_room(const translator *job) {
    for (size_t i = 0; i < job->origins.count; i++)
        if (origin_of(job, i)->live < origin_of(job, i)->room) return true;
    return false;
}

static um_status measure_scanned(translator *job) {
    TRY(VECTOR_ZEROS(job->scanned, job->uses.count));
    const graph *fresh = &job->fresh->graph;
    for (const edge *each = fresh->edges.at; each < VECTOR_END(fresh->edges); each++) {
        location where;
        if (edge_is_holder(each) && locate(job, offset_of(job, each->target), &where) &&
            where.offset == edge_offset(where.origin) && each->live > job->scanned.at[where.index])
            job->scanned.at[where.index] = each->live;
    }
    return UM_OK;
}

/* The offset up to which the fresh graph has the objects of a room. */
static size_t end_of_scanned(const translator *job, const location *where) {
    return edge_offset(where->origin) + job->scanned.at[where->index];
}

static bool is_gone_unseen(const translator *job, const location *where) {
    const claim *deleted = claim_on(job, where->index);
    return deleted && !(deleted->is_due && job->has_hooks);
}

/* A stale pointer may lead to where a block of another type now lies. */
static bool fits_room(const edge *link, const edge *room) {
    const um_type *item = link->type->element, *held = room->type->element;
    if (link->type->kind == UM_KIND_TAIL || room->type->kind == UM_KIND_TAIL) return true;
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

static um_status add_growth(translator *job, const edge *link) {
    location where;
    if (link->flags & EDGE_CLOSED || link->type->flags & UM_IS_CONST ||
        !locate(job, offset_of(job, link->target), &where) || is_young(job, &where) ||
        !table_is_writable(job->old, where.origin))
        return UM_OK;
    const um_type *item = link->type->element;
    const size_t step = element_size(item), written = find_live(job->old, where.offset);
    size_t first =
        link->type->kind == UM_KIND_TAIL ? graph_slot(job->walk.graph, link) - link->target : 0;
    if (written > first) first += (written - first) / step * step;
    if (written >= link->live || first >= link->live) return UM_OK;
    const span grown = {where.offset + first, link->live - first};
    if (!route_covers(job->shadow->route, grown.offset, grown.size)) return UM_OK;
    TRY(shadow_fetch(job->shadow, grown, true));
    char *host = (char *)host_address(&where) + first;
    for (size_t at = 0; item->flags & UM_HAS_LINKS && at < grown.size; at += step) {
        job->host = host + at;
        TRY(open_value(job, item, grown.offset + at, NULL));
    }
    job->host = NULL;
    VECTOR_PUSH(job->home->remains, (remains){host, grown});
    return UM_OK;
}

static um_status walk_objects(translator *job, const um_type *item, size_t offset, size_t count) {
    TRY(walk_from(&job->walk, item, job->shadow->bytes + offset, count));
    for (size_t i = 1; i < job->walk.graph->edges.count; i++)
        TRY(add_growth(job, walk_edge(&job->walk, i)));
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

/* What needs UM_UP comes last, so that it is first reached through the structs above it. */
static um_status walk_all(translator *job) {
    for (const claim *each = job->claims.at; job->has_hooks && each < VECTOR_END(job->claims);
         each++) {
        const edge *room = origin_of(job, each->room);
        const size_t size = each->size < room->room ? each->size : room->room;
        if (each->is_due && !each->slot && is_struct_with_links(each->type) && size > 0)
            TRY(walk_objects(job, each->type, edge_offset(room),
                             each->is_extended ? 1 : type_count(each->type, size)));
    }
    const graph *old = &job->old->graph;
    for (int looks_above = 0; looks_above < 2; looks_above++)
        for (const edge *each = old->edges.at; each < VECTOR_END(old->edges); each++)
            if (each->type && edge_is_holder(each) && is_struct_with_links(each->type->element) &&
                looks_above == ((each->type->element->flags & UM_LOOKS_ABOVE) != 0))
                TRY(walk_if_unlinked(job, each));
    return UM_OK;
}

um_status unlinked_list_grown(translator *job) {
    static const walk_rules rules = {.admit = admit_unlinked,
                                     .link = open_and_take_link,
                                     .enter = open_entered,
                                     .note_flaw = pass_over};
    if (job->home->is_trial || !has_spare_room(job)) return UM_OK;
    TRY(measure_scanned(job));
    graph found;
    graph_begin(&found);
    walk_begin(&job->walk, &rules, &found, job->call->context);
    job->walk.scan.image = &job->shadow->for_scans;
    memory_tool_hush(true);
    const um_status status = walk_all(job);
    memory_tool_hush(false);
    walk_end(&job->walk);
    graph_end(&found);
    return status;
}
