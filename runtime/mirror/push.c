/* um_mirror, um_push and um_push_part. */
#include <assert.h>

#include "base/settings.h"
#include "image/layout.h"
#include "mirror/amend.h"
#include "mirror/keeping.h"
#include "mirror/made_rooms.h"
#include "mirror/orphans.h"
#include "mirror/part_hooks.h"
#include "mirror/remains.h"
#include "walk/shortfall.h"
#include "walk/walk.h"

/* Past one edge in so many, and a few more, a new table is quicker than a revision. */
enum { BUDGET_SHARE = 32, LEAST_BUDGET = 64 };

/* An object that a part hands over to the rest may lead to another that it must. */
enum { HAND_OVERS = 8 };

typedef struct pushing {
    session *call;
    placement places;
    const part *part; /* NULL for all */
    bool is_committed;
} pushing;

/* What a part unlinks is not sent again, so the device keeps the pointers in it. */
static void bury_dropped(const pushing *job) {
    const revision *change = job->places.change;
    table *in = change->old;
    for (size_t i = 0; i < change->gone.count; i++) {
        const edge *gone = table_edge(in, change->gone.at[i]);
        if (!edge_is_relocated(gone) || edge_is_retired(gone)) continue;
        const size_t slot = graph_slot_offset(&in->graph, gone);
        if (route_covers(&job->call->route, slot, sizeof(void *))) continue;
        const ptrdiff_t lead = graph_lead(&in->graph, change->gone.at[i]);
        in->buried.at[in->buried.count++] = (buried_pointer){
            slot, shift_pointer(space_address(job->places.space, edge_offset(gone)), lead),
            shift_pointer(gone->target, lead)};
    }
}

/* Called when nothing but the driver can fail any more. */
static void commit(void *shared) {
    pushing *job = shared;
    mirror *of = job->call->mirror;
    revision *change = job->places.change;
    if (job->part) bury_dropped(job);
    if (change->next == change->old) revision_commit(change);
    if (job->part) table_sift_buried(change->next);
    of->table = change->next;
    of->is_torn = job->is_committed = true;
    assert(mirror_is_valid(of));
}

static um_status require_held_in_place(const revision *change) {
    for (size_t i = 0; i < change->kin.count; i++) {
        const size_t kin = change->kin.at[i];
        if (kin != NO_EDGE && change->old->fates.at[kin] == FATE_HELD &&
            edge_offset(table_edge(change->old, kin)) !=
                edge_offset(table_edge(change->old, change->first + i)))
            return graph_fail(&change->old->graph, kin, UM_ERROR_STALE,
                              "lies outside the part, and points into a range that the push would "
                              "move; push a part that holds it, or all");
    }
    return UM_OK;
}

static um_status place_and_upload(pushing *job) {
    mirror *of = job->call->mirror;
    placement *places = &job->places;
    route *way = &job->call->route;
    TRY(layout_place(places));
    if (job->part) {
        TRY(require_held_in_place(places->change));
        TRY(VECTOR_RESERVE(of->table->buried,
                           of->table->buried.count + places->change->gone.count));
    }
    if (places->added.size > 0)
        TRY(mirror_extend(of, &places->added, places->overflow.size, places->overflow.align));
    if (!of->table)
        of->record.root = space_address(&of->space, table_root_offset(places->change->next));
    TRY(keeping_note_revision(of, places->change, job->part != NULL));
    TRY(revision_prepare(places->change, space_end(&of->space), true));
    TRY(job->part ? part_list_spans(job->part, way) : route_select_all(way));
    return transfer_upload(way, places->change->next, commit, job);
}

static um_status upload_revision(session *call, revision *change, const part *chosen) {
    mirror *of = call->mirror;
    pushing job = {
        .call = call,
        .places = {.change = change, .space = &of->space, .rules = mirror_layout_rules(of)},
        .part = chosen};
    job.places.rules.is_part = chosen != NULL;
    const bool had_orphans = of->space.has_orphans;
    const size_t spared = of->spared.count;
    const um_status status = place_and_upload(&job);
    if (!job.is_committed) of->spared.count = spared;
    placement_release(&job.places);
    if (!job.is_committed) space_forget(&of->space);
    if (!job.is_committed) of->space.has_orphans = had_orphans;
    if (job.is_committed && chosen && change->gone.count > 0) of->space.has_orphans = true;
    if (of->table && (job.is_committed ? job.places.has_swept : !had_orphans))
        mirror_drop_unused_extents(of, job.is_committed);
    if (job.is_committed && job.places.has_swept && change->next == change->old)
        table_refresh_windows(of->table);
    return status;
}

static um_status push_new_table(session *call) {
    mirror *of = call->mirror;
    revision change = {.old = of->table, .next = table_create()};
    if (!change.next) return UM_ERROR_MEMORY;
    gpu_walker gpu;
    gpu_walk_begin(&gpu, &mirror_rules, &change.next->graph, call->context, of->device);
    const size_t count = mirror_count_root(of);
    if (of->table)
        trace_note("walked the graph anew, since %s",
                   count == of->record.head.count ? "it was reshaped" : "the root was resized");
    um_status status = walk_from(&gpu.walk, of->type, of->host_root, count);
    of->record.reaches_host |= gpu.touches_host;
    if (status == UM_OK) of->aside.pointer_count = 0;
    side_reads_merge(&of->aside, &gpu.walk.scan.aside);
    walk_end(&gpu.walk);
    if (status == UM_OK) status = keeping_refuse_young_targets(of, &change.next->graph);
    if (status == UM_OK) status = amend_keep_viewed_rooms(&change);
    if (status == UM_OK) status = made_rooms_keep(of, &change, NULL);
    if (status == UM_OK) status = upload_revision(call, &change, NULL);
    if (of->table == change.next) of->record.head.count = count;
    revision_release(&change);
    table_destroy(of->table == change.next ? change.old : change.next);
    return status;
}

static void note_reshaped(const revision *change) {
    size_t index = change->kin.count > 0 ? change->first : NO_EDGE;
    for (size_t i = 0; index == NO_EDGE && i < change->gone.count; i++)
        if (!edge_is_retired(table_edge(change->old, change->gone.at[i])))
            index = change->gone.at[i];
    if (index == NO_EDGE) return;
    text path = {0};
    graph_add_edge_path(&change->old->graph, index, &path);
    trace_note("found the graph reshaped, first at %s", text_chars(&path));
    text_release(&path);
}

static um_status upload_surveyed(session *call, survey *state, const part *chosen) {
    call->mirror->record.reaches_host |= state->leader.gpu.touches_host;
    if (state->change.kin.count + state->change.gone.count > 0) {
        if (current_trace) note_reshaped(&state->change);
        TRY(amend_conclude(state));
        TRY(made_rooms_keep(call->mirror, &state->change, chosen ? state : NULL));
        return upload_revision(call, &state->change, chosen);
    }
    TRY(chosen ? part_list_spans(chosen, &call->route) : route_select_all(&call->route));
    return transfer_upload(&call->route, call->mirror->table, NULL, NULL);
}

static um_status survey_part(session *call, part *state) {
    TRY(part_begin(state, call, SURVEY_AMENDS));
    return amend_follow(&state->survey, part_catch_up);
}

static um_status amend_part(session *call, part *state) {
    um_status status = survey_part(call, state);
    for (int round = 0;
         round < HAND_OVERS && status == UM_ERROR_STALE && amend_hand_over(&state->survey);
         round++) {
        fail_retract();
        part_end(state);
        status = survey_part(call, state);
    }
    TRY(status);
    TRY(part_refuse_hooks(state, call->mirror));
    part_find_readers(state);
    if (state->needs_all)
        trace_note("walked the whole graph, since the rest may depend on the part");
    if (state->needs_all) TRY(part_check_rest(state));
    return upload_surveyed(call, &state->survey, state);
}

static um_status amend_whole(session *call, survey *state, bool *needs_new_table) {
    survey_begin(state, call, SURVEY_AMENDS, NULL);
    state->budget = LEAST_BUDGET + call->mirror->table->graph.edges.count / BUDGET_SHARE;
    um_status status = survey_all(state);
    if (status == UM_OK) status = amend_follow(state, survey_drain);
    /* A walk of all also finds the first of several flaws. */
    *needs_new_table = status != UM_OK && status != UM_ERROR_MEMORY;
    if (status == UM_OK)
        status = keeping_refuse_young_targets(call->mirror, &call->mirror->table->graph);
    if (status == UM_OK) status = upload_surveyed(call, state, NULL);
    *needs_new_table |= status == UM_ERROR_STALE || status == UM_ERROR_DANGLING;
    return status;
}

static um_status push_amended(session *call, bool *needs_new_table) {
    part state;
    const bool has_part = call->part.is_given;
    const um_status status =
        has_part ? amend_part(call, &state) : amend_whole(call, &state.survey, needs_new_table);
    has_part ? part_end(&state) : survey_end(&state.survey);
    if (!*needs_new_table) return status;
    fail_retract();
    return UM_OK;
}

static um_status push(session *call) {
    mirror *of = call->mirror;
    if (call->part.is_given) {
        TRY(mirror_require_whole(of));
        TRY(mirror_require_same_root(of));
        TRY(orphans_reclaim(call));
    }
    bool needs_new_table = !of->table || mirror_count_root(of) != of->record.head.count ||
                           (settings_get()->test == TEST_SLOW && !call->part.is_given);
    if (!needs_new_table) TRY(push_amended(call, &needs_new_table));
    if (needs_new_table) TRY(push_new_table(call));
    of->is_torn = false;
    if (heap_is_known) of->heap_time = heap_tick();
    if (!call->part.is_given) {
        shortfalls_note(&of->table->graph);
        of->table->buried.count = 0;
        of->space.has_orphans = false;
    }
    const route *sent = call->part.is_given ? &call->route : NULL;
    remains_forget_lapsed(of, sent);
    const um_status status = keeping_undo(of, sent);
    of->is_torn = status != UM_OK;
    return status;
}

um_status um_impl_push(um_site site, const void *handle, const um_options *options) {
    return mirror_call("um_push", site, handle, options, NULL, push, NULL);
}

um_status um_impl_push_by(const um_caller *by, const void *handle, const um_options *options) {
    return um_impl_push(by->site, handle, options_or_none(options));
}

um_status um_impl_push_part(um_site site, const void *handle, const void *objects,
                            size_t object_size, size_t count, const um_options *options) {
    return mirror_call("um_push_part", site, handle, options,
                       &(part_request){.start = objects, .size = object_size, .count = count}, push,
                       NULL);
}

static um_status make_mirror(request *asked) {
    return mirror_create(asked, push, &mirror_keeping);
}

void *um_impl_mirror(um_site site, const um_type *type, const void *root,
                     const um_options *options) {
    request asked = {type, root, options, NULL};
    const um_status status = request_call("um_mirror", site, make_mirror, &asked);
    refused_mirror_id =
        type && (status == UM_ERROR_LENGTH || status == UM_ERROR_DANGLING) ? type->id : 0;
    return asked.made;
}

void *um_impl_mirror_by(const um_caller *by, const void *root, const um_options *options) {
    return um_impl_mirror(by->site, type_of_caller(by), root, options_or_none(options));
}
