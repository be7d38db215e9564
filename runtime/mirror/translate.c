#include "mirror/translate.h"

#include "base/settings.h"
#include "base/threads.h"
#include "mirror/arrivals.h"
#include "mirror/deletions.h"
#include "mirror/made_rooms.h"
#include "mirror/opening.h"
#include "mirror/releases.h"
#include "mirror/remains.h"
#include "mirror/settle.h"
#include "mirror/spares.h"
#include "mirror/unlinked.h"
#include "walk/walk.h"

/* A view and its base must lie in one range, or in ranges that touch on both sides. */
static bool is_in_range_of_base(const translator *job, const edge *view, const location *target) {
    location base;
    if (!locate(job, edge_base(view) - (uintptr_t)job->shadow->bytes, &base)) return false;
    if (is_young(job, &base) || is_young(job, target)) return base.index == target->index;
    const span *rooms = job->rooms.spans.at;
    const size_t last = base.index > target->index ? base.index : target->index;
    for (size_t i = base.index + target->index - last; i < last; i++)
        if (rooms[i].offset + rooms[i].size < rooms[i + 1].offset) return false;
    return edge_shift(base.origin) == edge_shift(target->origin);
}

static um_status refuse_freed(walker *walk, size_t index, const kernel_site *by) {
    text who = {0};
    site_describe(by, &who);
    const um_status status = walk_refuse(walk, index, UM_ERROR_DANGLING,
                                         "points to a block that %s has deleted; let kernels clear "
                                         "such pointers, or push to undo their work",
                                         text_chars(&who));
    text_release(&who);
    return status;
}

static bool is_young_elsewhere(const translator *job, const char *address) {
    place where;
    return place_in_um(address, &where) && where.copy && where.copy->keeper &&
           where.copy != &job->home->mirror->record &&
           where.copy->find_room(where.copy, address) == ROOM_OF_KERNELS;
}

static um_status refuse_stray(walker *walk, size_t index) {
    const translator *job = (translator *)walk;
    if (is_young_elsewhere(job, walk_edge(walk, index)->target))
        return walk_refuse(walk, index, UM_ERROR_DANGLING,
                           "points to a block that a kernel has made in another mirror; a launch "
                           "makes blocks in the first mirror that it is given, so give it this one "
                           "first");
    const size_t offset = offset_of(job, walk_edge(walk, index)->target);
    size_t within = 0;
    young_block freed;
    const nursery *in = offset < job->shadow->size
                            ? keeping_find_nursery(job->home->mirror, offset, &within)
                            : NULL;
    if (in && nursery_block_at(in, within, &freed) && freed.state == UM_BLOCK_FREE_)
        return refuse_freed(walk, index, freed.site);
    location where;
    if (in && (!locate(job, offset, &where) || where.room == 0))
        return walk_refuse(
            walk, index, UM_ERROR_DANGLING,
            "points to where kernels make blocks, but none is alive; it was deleted, "
            "or made before a push");
    return walk_refuse(
        walk, index, UM_ERROR_DANGLING,
        "points out of the graph on the device, so the host has no such pointer; let "
        "kernels link only what was mirrored or made there, or mark the field UM_DEVICE");
}

/* Retired room may belong to a block that has since been deleted or cut short. */
static um_status admit_um_block(walker *walk, size_t index, const location *where, size_t *room) {
    place host;
    if (!place_in_um(host_address(where), &host) && heap_is_known)
        place_in_heap(host_address(where), &host);
    if (!place_is_readable(&host)) return walk_refuse_dangling(walk, index, &host);
    if (host.room < *room) *room = host.room;
    if (host.kind != PLACE_UM) return UM_OK;
    walk_edge(walk, index)->flags |=
        EDGE_IN_UM | (host.block.start == host_address(where) ? EDGE_STARTS_BLOCK : 0);
    return host.copy ? walk_enter_copy(walk, index, host.copy) : UM_OK;
}

static bool is_fetched(const shadow *copy, span bytes) {
    for (size_t i = bytes.offset / WINDOW_SIZE; i * WINDOW_SIZE < bytes.offset + bytes.size; i++)
        if (!shadow_has(copy, i)) return false;
    return true;
}

/* Whether the edge's elements have been opened as what it takes them for, and can be read. */
static bool is_ready(const translator *job, const edge *link, const location *where) {
    const um_type *item = link->type->element;
    const edge *origin = where->origin;
    const size_t skipped = where->offset - edge_offset(origin);
    if (!(item->flags & UM_HAS_LINKS))
        return !type_is(link->type, KINDS_SENTINEL) ||
               is_fetched(job->shadow, (span){where->offset, where->room});
    if (link->type->kind == UM_KIND_TAIL || type_is(link->type, KINDS_SENTINEL) ||
        origin->type->element != item || (skipped > 0 && skipped % element_size(item) != 0))
        return false;
    if (is_young(job, where)) return is_opened_ahead(arrival_at(job, where)->site);
    return edge_is_holder(origin) && origin->type->kind != UM_KIND_TAIL &&
           skipped + link->live <= origin->live && !type_has_conditions(item);
}

/* No gap follows such a node, so a pointer to its end meant a neighbour that has gone. */
static bool is_past_single(const translator *job, const location *where) {
    return where->room == 0 && where->origin->room > 0 && !is_young(job, where) &&
           type_is_single(where->origin->type) &&
           mirror_layout_rules(job->home->mirror).nodes_touch;
}

static um_status admit_pulled(walker *walk, size_t index, size_t *room) {
    translator *job = (translator *)walk;
    shadow *copy = job->shadow;
    const bool opens = walk->rules->link != NULL;
    edge *found = walk_edge(walk, index);
    const um_type *type = found->type;
    block outside;
    if (type->kind == UM_KIND_DEVICE && block_find(found->target, &outside) == BLOCK_LIVE)
        found->flags |= EDGE_IN_UM;
    if (!type_is(type, KINDS_WITH_RANGE | KIND_BIT(VIEW))) return UM_OK;
    const bool is_relocated = index == 0 || type->kind == UM_KIND_TAIL ||
                              shadow_is_hole(copy, offset_of(job, graph_slot(walk->graph, found)));
    const bool is_empty =
        edge_has_range(found) && found->room == 0 && !type_is(type, KINDS_SENTINEL);
    if (is_empty) found->flags |= EDGE_CLOSED;
    /* An empty pointer may hold anything but a device address, which the host must not get. */
    size_t unused = 0;
    if (is_empty && !is_relocated && !is_young_elsewhere(job, found->target) &&
        !space_offset(copy->route->space,
                      (uintptr_t)shift_pointer(found->target, graph_lead(walk->graph, index)),
                      &unused)) {
        found->flags |= EDGE_UNPLACED;
        return UM_OK;
    }
    location where;
    if (!is_relocated || !locate(job, offset_of(job, found->target), &where) ||
        (where.room == 0 && type_is_node(type) && !is_empty) || is_past_single(job, &where))
        return refuse_stray(walk, index);
    if (!opens && edge_has_range(found) && !is_empty && !is_ready(job, found, &where))
        return UM_ERROR_UNSUPPORTED;
    if (is_young(job, &where)) arrivals_meet(job, found, &where);
    if (type->kind == UM_KIND_VIEW)
        return is_in_range_of_base(job, found, &where) ? UM_OK : refuse_stray(walk, index);
    *room = where.room;
    if (is_young(job, &where)) return UM_OK;
    *room -= room_in_doubt(where.origin) < *room ? room_in_doubt(where.origin) : *room;
    if (!is_empty && where.room > 0 && (where.origin->flags & EDGE_IN_UM || heap_is_known))
        TRY(admit_um_block(walk, index, &where, room));
    if (!opens || found->room > *room || !type_leads_to_shape(type)) return UM_OK;
    const size_t read = type_is(type, KINDS_SENTINEL) ? *room : (size_t)found->live;
    return read > 0 ? shadow_fetch(copy, (span){where.offset, read}, true) : UM_OK;
}

static um_status walk_by(const walk_rules *rules, translator *job) {
    const session *call = job->call;
    shadow *copy = job->shadow;
    walk_begin(&job->walk, rules, &job->fresh->graph, call->context);
    job->walk.scan.image = &copy->for_scans;
    job->item = NULL;
    const um_status status =
        walk_from(&job->walk, call->mirror->type, copy->bytes + table_root_offset(job->old),
                  call->mirror->record.head.count);
    side_reads_merge(&call->mirror->aside, &job->walk.scan.aside);
    walk_end(&job->walk);
    return status;
}

/* A walk that opens nothing only reads, so threads can share it. It gives up at an object that has
 * not been opened ahead, and at any flaw. */
static bool walk_opened(translator *job) {
    static const walk_rules rules = {.admit = admit_pulled,
                                     .kinds = KINDS_IN_SLOT,
                                     .admits_empty = true,
                                     .walker_size = sizeof *job};
    if (job->call->mirror->type->flags & (UM_REACHES_INDIRECT | UM_REACHES_SHIFTED) ||
        settings_get()->test == TEST_SLOW)
        return false;
    open_young(job);
    api_call attempt;
    call_begin(&attempt, current_call->name, current_call->site);
    const um_status status = walk_by(&rules, job);
    call_discard(&attempt);
    for (size_t i = 0; status != UM_OK && i < job->home->arrivals.count; i++) {
        job->home->arrivals.at[i].is_wanted = false;
        job->home->arrivals.at[i].walked = 0;
    }
    return status == UM_OK;
}

static um_status walk_shadow(translator *job) {
    static const walk_rules rules = {.admit = admit_pulled,
                                     .kinds = KINDS_IN_SLOT,
                                     .admits_empty = true,
                                     .link = open_and_take_link,
                                     .enter = open_entered};
    TRY(VECTOR_RESERVE(job->fresh->graph.edges,
                       job->old->graph.edges.count + job->home->rooms.count));
    memory_tool_hush(true);
    um_status status = open_old(job);
    if (status == UM_OK && !walk_opened(job)) status = walk_by(&rules, job);
    memory_tool_hush(false);
    return status;
}

/* All that needs no host address for a young block. */
static um_status explore(translator *job) {
    TRY(ranges_of(&job->old->graph, 0, RANGES_BY_OFFSET, &job->origins));
    TRY(rooms_of(&job->old->graph, &job->origins, 0, &job->rooms));
    TRY(shadow_fetch_young(job->shadow, job->home->rooms.at, job->home->rooms.count));
    TRY(VECTOR_ZEROS(job->uses, job->origins.count + job->home->rooms.count));
    shifted_restore(job->shadow);
    TRY(walk_shadow(job));
    TRY(deletions_claim(job));
    TRY(spares_refuse(job));
    TRY(remains_open(job));
    TRY(unlinked_list_grown(job));
    TRY(arrivals_find(job));
    settle_offsets(job);
    return UM_OK;
}

static um_status explore_and_sort(void *shared, size_t task) {
    (void)task;
    translator *job = shared;
    TRY(explore(job));
    return revision_sort(job->change);
}

static void house_ahead(void *shared) {
    homecoming_house_ahead(((translator *)shared)->home);
}

static um_status translate(translator *job) {
    TRY(homecoming_begin(job->home));
    /* A stream that was given may be the calling thread's own. */
    const bool is_shared = !job->call->route.is_queued && homecoming_may_house_ahead(job->home);
    TRY(is_shared ? threads_run_beside(explore_and_sort, job, house_ahead) : explore(job));
    TRY(arrivals_house(job));
    TRY(settle_graph(job));
    arrivals_fill(job);
    TRY(remains_list_lapsed(job));
    return releases_list(job);
}

um_status shadow_translate(shadow *copy, const session *call, homecoming *home, table **changed) {
    revision change = {.next = table_create()};
    translator *job = change.next ? calloc(1, sizeof *job) : NULL;
    if (!job) {
        table_destroy(change.next);
        return fail_no_memory();
    }
    job->call = call;
    job->change = &change;
    job->shadow = copy;
    job->old = copy->table;
    job->fresh = change.next;
    job->home = home;
    opening_begin(job, call->context);
    const um_status status = translate(job);
    scan_end(&job->chooser.scan);
    VECTOR_RELEASE(job->claims);
    VECTOR_RELEASE(job->claimed);
    VECTOR_RELEASE(job->empties);
    VECTOR_RELEASE(job->covered);
    rooms_release(&job->rooms);
    VECTOR_RELEASE(job->origins);
    VECTOR_RELEASE(job->uses);
    VECTOR_RELEASE(job->wanted);
    VECTOR_RELEASE(job->slots);
    shifted_release(&job->shifted);
    shifted_release(&job->undecided);
    free(job);
    revision_release(&change);
    if (status == UM_OK)
        *changed = change.next;
    else
        table_destroy(change.next);
    return status;
}
