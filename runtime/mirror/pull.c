/* um_pull and um_pull_part. */
#include <assert.h>

#include "base/settings.h"
#include "base/threads.h"
#include "image/gather.h"
#include "mirror/dead_links.h"
#include "mirror/part_hooks.h"
#include "mirror/part_rooms.h"
#include "mirror/remains.h"
#include "mirror/translate.h"

/* An image this small is fetched whole, so that not even a failing copy leaves it half written. */
enum { SMALL_IMAGE = 1 << 20 };

/* A pull is repeated if it has changed what a length read on the host, which may bring in another
 * such. */
enum { MOST_ROUNDS = 8 };

typedef struct pulling {
    session *call;
    shadow shadow;
    table *changed; /* if a kernel has reshaped the graph */
    homecoming home;
} pulling;

/* ---- Validating ---- */

static um_status survey_whole(const session *call, shadow *copy) {
    survey state;
    survey_begin(&state, call, SURVEY_CHECKS, copy);
    um_status status = survey_all(&state);
    if (status == UM_OK) status = survey_require_all_met(&state);
    survey_end(&state);
    return status;
}

/* A block that is younger than the table has only the address of the one that was mirrored. */
static um_status require_same_block(const mirror *of, size_t index) {
    const edge *own = table_edge(of->table, index);
    if (!own->type || !edge_has_range(own) || edge_is_retired(own) || own->room == 0) return UM_OK;
    const heap_block found = heap_find(own->target);
    if (found.state != HEAP_LIVE || found.birth <= of->heap_time) return UM_OK;
    text history = {0};
    heap_add_history(&found, &history);
    const um_status status = graph_fail(&of->table->graph, index, UM_ERROR_DANGLING,
                                        "points to a block that was freed since the last push, and "
                                        "another now has its address (%s); "
                                        "pull before a block is freed, or push first",
                                        text_chars(&history));
    text_release(&history);
    return status;
}

/* A survey of a shadow only tells whether it is unchanged. */
static bool has_passed(um_status status) {
    if (status != UM_OK) fail_retract();
    return status == UM_OK;
}

static size_t size_of_parts(const route *way) {
    size_t size = 0;
    for (size_t i = 0; i < way->parts.count; i++) size += way->parts.at[i].size;
    return size;
}

static um_status fetch(shadow *copy, const session *call) {
    const bool reads_data = call->mirror->type->flags & UM_REACHES_INDIRECT;
    const bool is_small = !copy->fills_from_host && size_of_parts(copy->route) <= SMALL_IMAGE;
    return shadow_fetch_shape(copy, &call->mirror->aside, reads_data || is_small);
}

/* Leaves in the shadow the bytes that the host is to have. */
static um_status validate_whole(pulling *job) {
    shadow *copy = &job->shadow;
    TRY(shadow_open(copy, NULL));
    const bool may_be_same =
        !homecoming_has_deletions(&job->home) && settings_get()->test != TEST_SLOW;
    copy->is_as_host = copy->is_as_host && may_be_same;
    TRY(fetch(copy, job->call));
    if (copy->is_as_host) return UM_OK;
    if (shadow_take_links(copy, NULL, copy->table->graph.edges.count) && may_be_same &&
        has_passed(survey_whole(job->call, copy)) && !dead_links_have_changed(copy))
        return UM_OK;
    trace_note("found the graph reshaped by a kernel, and walked it anew");
    return shadow_translate(copy, job->call, &job->home, &job->changed);
}

/* A part may have come to lead to any of them. */
static um_status validate_with_young(pulling *job) {
    TRY(homecoming_begin(&job->home));
    TRY(homecoming_widen(&job->home, &job->call->route));
    return validate_whole(job);
}

/* The objects that an entry cuts; or for a range that ends in a sentinel, all. */
static span surroundings(const table *in, const entry *of) {
    const edge *own = table_edge(in, of->index);
    if (type_is(own->type, KINDS_SENTINEL)) return (span){0, own->live};
    const size_t head = table_head(in, own);
    const size_t size = element_size(own->type->element);
    const size_t from = head + ((size_t)(of->start - own->target) - head) / size * size;
    size_t end = head + ((size_t)(of->end - own->target) - head + size - 1) / size * size;
    if (end > own->live) end = own->live;
    return (span){from, edge_is_holder(own) && end > from ? end - from : 0};
}

static um_status open_part(shadow *copy, const part *host, range_list *spans) {
    const span_list *parts = &copy->route->parts;
    for (size_t i = 0; i < parts->count; i++)
        VECTOR_PUSH(*spans, (range){.key = parts->at[i].offset, .length = parts->at[i].size});
    const entry *const end = host->entries.at + host->entries.count;
    for (const entry *each = host->entries.at; each < end; each++) {
        const span around = surroundings(copy->table, each);
        const size_t offset = edge_offset(table_edge(copy->table, each->index)) + around.offset;
        VECTOR_PUSH(*spans, (range){.key = offset, .length = around.size});
    }
    TRY(shadow_open(copy, spans));
    for (const entry *each = host->entries.at; each < end; each++) {
        const edge *own = table_edge(copy->table, each->index);
        const span around = surroundings(copy->table, each);
        const size_t before = (size_t)(each->start - own->target) - around.offset;
        const size_t after = (size_t)(each->end - own->target) - around.offset;
        char *to = shadow_at(copy, edge_offset(own) + around.offset);
        const char *from = own->target + around.offset;
        memcpy(to, from, before < around.size ? before : around.size);
        if (after < around.size) memcpy(to + after, from + after, around.size - after);
    }
    return UM_OK;
}

/* Sets is_same if the part has the shape on the device that it has on the host. */
static um_status validate_part(pulling *job, const part *host, bool *is_same) {
    shadow *copy = &job->shadow;
    range_list spans = {0};
    const um_status status = open_part(copy, host, &spans);
    VECTOR_RELEASE(spans);
    TRY(status);
    TRY(fetch(copy, job->call));
    if (!shadow_take_links(copy, host->survey.met.at, host->survey.met.count)) return UM_OK;
    part again;
    *is_same =
        has_passed(part_replay(&again, job->call, host, copy)) && !dead_links_have_changed(copy);
    part_end(&again);
    return UM_OK;
}

/* An edge of the table that overlaps a range, or that an empty one lies in; or NO_EDGE. Only for
 * the second may retired room count. */
static size_t find_holding(const table *in, const edge *range, bool counts_retired) {
    search around = {0};
    search_for(&around, &in->by_offset, edge_offset(range), range->room - (range->room > 0),
               FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(in, i);
        if (edge_is_retired(other) && !(counts_retired && range->room == 0)) continue;
        if (range->room == 0
                ? edge_shift(other) == edge_shift(range)
                : other->room > 0 && edge_offset(other) + other->room > edge_offset(range))
            return i;
    }
    return NO_EDGE;
}

static um_status refuse_relink(const table *in, size_t index) {
    return graph_fail(&in->graph, index, UM_ERROR_STALE,
                      "has been relinked by a kernel between the part and the rest of the graph; "
                      "pull a part that holds both, or all");
}

/* What has left the part may be unlinked, or linked to the rest. Only the device's graph can tell.
 */
static um_status require_unlinked(pulling *job, const part *host, size_t first) {
    route whole = route_like(&job->call->route);
    pulling all = {.call = job->call,
                   .shadow = {.route = &whole, .table = job->shadow.table},
                   .home = {.mirror = job->call->mirror,
                            .is_trial = true,
                            .real = &job->home,
                            .outcome = job->changed}};
    um_status status = route_select_all(&whole);
    if (status == UM_OK) status = validate_whole(&all);
    for (size_t i = first; status == UM_OK && all.changed && i < host->survey.met.count; i++) {
        const edge *met = table_edge(job->shadow.table, host->survey.met.at[i]);
        if (!edge_has_range(met) || find_holding(job->changed, met, true) != NO_EDGE) continue;
        const size_t holding = find_holding(all.changed, met, false);
        if (holding != NO_EDGE) status = refuse_relink(all.changed, holding);
    }
    shadow_release(&all.shadow);
    homecoming_end(&all.home, false);
    table_destroy(all.changed);
    VECTOR_RELEASE(whole.parts);
    return status;
}

/* An empty pointer may lead to the end of a range of the part, or be one that the part had. */
static bool leads_into_part(const route *way, const edge *link, const range_list *empties) {
    const size_t offset = edge_offset(link);
    if (link->room > 0) return route_covers(way, offset, link->live ? link->live : 1);
    return route_covers(way, offset, 1) || route_covers(way, offset - 1, 1) ||
           ranges_have(empties, (uintptr_t)link->target);
}

/* For a followed pointer, or a trailing array, which goes with its struct. */
static bool starts_in_part(const route *way, const table *in, const edge *link) {
    if (edge_is_retired(link) || link->flags & EDGE_UNPLACED) return false;
    if (link->type->kind == UM_KIND_TAIL)
        return route_covers(way, edge_offset(link), table_head(in, link));
    return type_is(link->type, KINDS_FOLLOWED) &&
           route_covers(way, graph_slot_offset(&in->graph, link), 1);
}

/* The shadow has zeros for the host's spare room, which may really hold anything. */
static bool revives_remains(const pulling *job, const edge *holder) {
    const size_t end = edge_offset(holder) + holder->live;
    if (!edge_is_holder(holder) || !(holder->type->element->flags & UM_HAS_LINKS) ||
        holder->type->kind == UM_KIND_ONE || holder->live == 0 ||
        route_covers(&job->call->route, end - 1, 1))
        return false;
    size_t first = edge_offset(holder);
    search around = {0};
    search_for(&around, &job->shadow.table->by_offset, first, holder->live - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *was = table_edge(job->shadow.table, i);
        if (edge_offset(was) + was->live > first) first = edge_offset(was) + was->live;
    }
    while (first < end && holder->target[first - edge_offset(holder)] == 0) first++;
    return first < end;
}

static um_status require_not_relinked(pulling *job, const part *host, range_list *empties) {
    const table *now = job->changed;
    const route *way = &job->call->route;
    for (size_t i = 0; i < host->survey.met.count; i++) {
        const edge *met = table_edge(job->shadow.table, host->survey.met.at[i]);
        if (edge_has_range(met) && met->room == 0)
            VECTOR_PUSH(*empties, (range){.key = (uintptr_t)met->target});
    }
    TRY(ranges_sort(empties));
    for (size_t i = 1; i < now->graph.edges.count; i++) {
        const edge *each = table_edge(now, i);
        if (starts_in_part(way, now, each) && !leads_into_part(way, each, empties))
            return refuse_relink(now, i);
        if (revives_remains(job, each))
            return graph_fail(&now->graph, i, UM_ERROR_STALE,
                              "has been lengthened by a kernel, and its new elements hold links "
                              "but lie outside the part; pull a part that holds both, or all");
    }
    for (size_t i = 0; i < host->survey.met.count; i++) {
        const edge *met = table_edge(job->shadow.table, host->survey.met.at[i]);
        if (!edge_has_range(met)) continue;
        /* The block of an empty pointer may go with a deletion that is put off. */
        const bool may_be_lost = met->room == 0 && job->call->mirror->dooms.count > 0 &&
                                 !table_find_link(now, edge_offset(met));
        if (may_be_lost || find_holding(now, met, true) == NO_EDGE)
            return require_unlinked(job, host, i);
    }
    return job->home.idle_targets.count > 0 ? require_unlinked(job, host, host->survey.met.count)
                                            : UM_OK;
}

static bool has_shape(const part *host, const route *way) {
    const table *in = survey_table(&host->survey);
    for (size_t i = 0; i < in->buried.count; i++)
        if (route_touches(way, in->buried.at[i].offset, sizeof(void *))) return true;
    for (size_t i = 0; i < host->entries.count; i++)
        if (type_leads_to_shape(table_edge(in, host->entries.at[i].index)->type)) return true;
    return false;
}

/* A part that has changed shape, or that the rest depends on, is validated as the graph that the
 * host would then have. */
static um_status validate_within(pulling *job, part *host) {
    session *call = job->call;
    TRY(survey_require_all_met(&host->survey));
    for (size_t i = 0; heap_is_known && i < host->entries.count; i++)
        TRY(require_same_block(call->mirror, host->entries.at[i].index));
    for (size_t i = 0; heap_is_known && i < host->survey.met.count; i++)
        TRY(require_same_block(call->mirror, host->survey.met.at[i]));
    TRY(part_refuse_hooks(host, call->mirror));
    part_find_readers(host);
    TRY(part_list_spans(host, &call->route));
    survey_forget_fates(&host->survey);
    if (call->route.parts.count == 0) return UM_OK;
    if (call->mirror->dooms.count > 0) {
        TRY(part_add_retired_room(host, &call->route, false));
        TRY(part_list_idle_targets(&job->home));
    }
    if (!host->needs_all && !homecoming_has_deletions(&job->home)) {
        bool is_same = !has_shape(host, &call->route);
        if (!is_same) TRY(validate_part(job, host, &is_same));
        if (is_same) return UM_OK;
        shadow_release(&job->shadow);
    }
    trace_note("walked the whole graph, since %s",
               host->needs_all ? "the rest may depend on the part" : "the part was reshaped");
    TRY(survey_whole(call, NULL));
    job->shadow.fills_from_host = true;
    TRY(part_add_retired_room(host, &call->route, true));
    TRY(validate_with_young(job));
    range_list empties = {0};
    const um_status status = job->changed ? require_not_relinked(job, host, &empties) : UM_OK;
    VECTOR_RELEASE(empties);
    return status;
}

static um_status validate(pulling *job) {
    session *call = job->call;
    if (!call->part.is_given) {
        TRY(survey_whole(call, NULL));
        for (size_t i = 0; heap_is_known && i < call->mirror->table->graph.edges.count; i++)
            TRY(require_same_block(call->mirror, i));
        TRY(route_select_all(&call->route));
        job->shadow.is_as_host = !(call->mirror->type->flags & UM_REACHES_INDIRECT);
        const bool has_links = call->mirror->type->flags & UM_HAS_LINKS;
        return has_links || homecoming_has_deletions(&job->home) ||
                       size_of_parts(&call->route) <= SMALL_IMAGE
                   ? validate_whole(job)
                   : UM_OK;
    }
    part host;
    um_status status = part_begin(&host, call, SURVEY_CHECKS);
    if (status == UM_OK) status = validate_within(job, &host);
    part_end(&host);
    return status;
}

/* ---- Writing ---- */

/* What was live before a kernel reshaped the graph is written, and so is what is live now. */
static void write_window(void *shared, size_t window, const char *bytes) {
    const pulling *job = shared;
    const size_t start = window * WINDOW_SIZE;
    part_cursor cursor = route_parts_in(&job->call->route, start, start + WINDOW_SIZE);
    for (span part; part_cursor_next(&cursor, &part);) {
        table_scatter(job->shadow.table, part, bytes + (part.offset - start), NULL);
        if (job->changed) table_scatter(job->changed, part, bytes + (part.offset - start), NULL);
    }
}

static bool is_still_on_device(const void *shared, size_t window) {
    const pulling *job = shared;
    return !shadow_has(&job->shadow, window) &&
           (table_window_has(job->shadow.table, window, WINDOW_HAS_WRITABLE) ||
            (job->changed && table_window_has(job->changed, window, WINDOW_HAS_WRITABLE)));
}

typedef struct fetched_windows {
    pulling *job;
    VECTOR(uint32_t) windows;
} fetched_windows;

static um_status write_from_shadow(void *shared, size_t task) {
    const fetched_windows *all = shared;
    shadow *copy = &all->job->shadow;
    const table *changed = all->job->changed;
    const size_t start = (size_t)all->windows.at[task] * WINDOW_SIZE;
    part_cursor cursor = route_parts_in(copy->route, start, start + WINDOW_SIZE);
    for (span part; part_cursor_next(&cursor, &part);) {
        const size_t position = shadow_position(copy, part.offset);
        const uint8_t *holes = &copy->holes.at[position / 8];
        dead_links_spare(copy, changed, part);
        table_scatter(copy->table, part, copy->bytes + position, holes);
        if (changed) table_scatter(changed, part, copy->bytes + position, holes);
    }
    return UM_OK;
}

static um_status list_fetched(fetched_windows *all) {
    const span_list *parts = &all->job->call->route.parts;
    size_t next = 0;
    for (const span *each = parts->at; all->job->shadow.bytes && each < parts->at + parts->count;
         each++) {
        if (each->offset / WINDOW_SIZE > next) next = each->offset / WINDOW_SIZE;
        /* Young blocks have been filled. */
        for (; next * WINDOW_SIZE < each->offset + each->size; next++)
            if (shadow_has(&all->job->shadow, next) &&
                table_window_has(all->job->shadow.table, next, WINDOW_HAS_ROOM))
                VECTOR_PUSH(all->windows, (uint32_t)next);
    }
    return UM_OK;
}

/* Plain data goes straight from the stages to the host. Links come last, since only a copy can
 * fail: so the host's graph is never left half reshaped. */
static um_status write_host(pulling *job) {
    TRACE_PHASE(PHASE_COPYING);
    fetched_windows all = {.job = job};
    uint32_t few[16];
    VECTOR_ON(all.windows, few);
    const download rest = {0, job->shadow.table->windows.count, is_still_on_device, write_window,
                           job};
    um_status status = job->shadow.is_as_host ? UM_OK : list_fetched(&all);
    if (status == UM_OK) status = transfer_download(&job->call->route, &rest);
    if (status == UM_OK) {
        threads_run(write_from_shadow, &all, all.windows.count, transfer_width(all.windows.count));
        remains_write(&job->home, &job->shadow);
    }
    VECTOR_RELEASE(all.windows);
    return status;
}

static um_status pull_once(session *call, bool is_again, bool *is_in_doubt) {
    mirror *of = call->mirror;
    pulling job = {.call = call,
                   .shadow = {.route = &call->route,
                              .table = of->table,
                              .fills_from_host = is_again && call->part.is_given},
                   .home = {.mirror = of, .part = call->part.is_given ? &call->route : NULL}};
    um_status status = is_again ? validate_whole(&job) : validate(&job);
    if (status == UM_OK) shadow_restore_buried(&job.shadow);
    if (status == UM_OK) status = write_host(&job);
    *is_in_doubt = job.shadow.was_bypassed;
    shadow_release(&job.shadow);
    const bool is_revised = status == UM_OK && job.changed;
    if (is_revised) {
        table *old = of->table;
        of->table = job.changed;
        job.changed = old;
        of->space.freed += job.home.freed;
        if (heap_is_known) of->heap_time = heap_tick();
        assert(mirror_is_valid(of));
    }
    table_destroy(job.changed);
    if (is_revised) homecoming_commit(&job.home, call->context);
    homecoming_end(&job.home, is_revised);
    return status;
}

static um_status pull_in_rounds(session *call) {
    for (int round = 0;; round++) {
        bool is_in_doubt = false;
        TRY(pull_once(call, round > 0, &is_in_doubt));
        const um_status status = is_in_doubt ? survey_whole(call, NULL) : UM_OK;
        if (status != UM_ERROR_STALE || round == MOST_ROUNDS) return status;
        trace_note("pulled again, since it had changed what a length reads");
        fail_retract();
    }
}

static um_status pull(session *call) {
    TRY(mirror_require_whole(call->mirror));
    TRY(mirror_require_same_root(call->mirror));
    const um_status status = pull_in_rounds(call);
    if (status == UM_OK) keeping_tidy(call->mirror);
    return status;
}

um_status um_impl_pull(um_site site, const void *handle, const um_options *options) {
    return mirror_call("um_pull", site, handle, options, NULL, pull, NULL);
}

um_status um_impl_pull_by(const um_caller *by, const void *handle, const um_options *options) {
    return um_impl_pull(by->site, handle, options_or_none(options));
}

um_status um_impl_pull_part(um_site site, const void *handle, const void *objects,
                            size_t object_size, size_t count, const um_options *options) {
    return mirror_call("um_pull_part", site, handle, options,
                       &(part_request){.start = objects, .size = object_size, .count = count}, pull,
                       NULL);
}
