/* um_pull. */
#include <string.h>

#include "base/threads.h"
#include "mirror/replay.h"
#include "mirror/shadow.h"

/* An image this small is fetched whole, so that not even a failing copy leaves it half written. */
enum { SMALL_IMAGE = 1 << 20 };

typedef struct pulling {
    shadow shadow;
    plan *changed; /* if a kernel has reshaped the graph */
} pulling;

static um_status require_host_unchanged(session *call) {
    plan *changed = NULL;
    TRY(session_survey(call, &changed));
    if (!changed) return UM_OK;
    const graph *was = &call->mirror->plan->graph;
    const graph *now = &changed->graph;
    const size_t index = graph_difference(was, now);
    /* Of two edges in different slots, the one that comes first is the one that came or went. */
    const edge *a = index < was->edges.count ? &was->edges.at[index] : NULL;
    const edge *b = index < now->edges.count ? &now->edges.at[index] : NULL;
    const bool has_gone =
        !b || (a && (a->parent != b->parent ? a->parent < b->parent : a->slot < b->slot));
    const um_status status =
        graph_fail(has_gone ? was : now, index, UM_ERROR_STALE,
                   "or its length has changed on the host since the last push or pull; pull before "
                   "reshaping the host's graph, or push first");
    plan_destroy(changed);
    return status;
}

static bool needs_shadow(const session *call) {
    const plan *of = call->mirror->plan;
    if (of->size <= SMALL_IMAGE || call->mirror->type->flags & UM_REACHES_INDIRECT) return true;
    for (size_t i = 0; i < call->route.parts.count; i++)
        if (plan_has_shape_in(of, call->route.parts.at[i])) return true;
    return false;
}

typedef struct settling {
    shadow *shadow;
    slicing slices;
    atomic_bool has_host_fields;
} settling;

static um_status settle_slice(void *shared, size_t slice) {
    settling *job = shared;
    const graph *of = &job->shadow->plan->graph;
    const size_t end = slice_start(job->slices, slice + 1);
    bool has_host_fields = false;
    for (size_t i = slice ? slice_start(job->slices, slice) : 1; i < end; i++) {
        const edge *each = &of->edges.at[i];
        has_host_fields |= each->type->kind == UM_KIND_HOST;
        if (edge_is_relocated(each))
            shadow_set_pointer(job->shadow, graph_slot_offset(of, each), each->target);
    }
    if (has_host_fields) atomic_store(&job->has_host_fields, true);
    return UM_OK;
}

static void keep_host_fields(shadow *copy, const graph *of) {
    for (const edge *each = of->edges.at; each < of->edges.at + of->edges.count; each++)
        if (each->type->kind == UM_KIND_HOST)
            memcpy(copy->bytes + graph_slot_offset(of, each), each->target, each->live);
}

static void settle_unchanged(shadow *copy) {
    const graph *of = &copy->plan->graph;
    settling job = {.shadow = copy, .slices = threads_slice(of->edges.count)};
    threads_run_slices(settle_slice, &job, job.slices);
    shadow_restore_data(copy, of);
    if (atomic_load(&job.has_host_fields)) keep_host_fields(copy, of);
}

/* Leaves in the shadow the bytes that the host is to have. */
static um_status validate(pulling *job) {
    shadow *copy = &job->shadow;
    const plan *of = copy->plan;
    const bool reads_data = copy->call->mirror->type->flags & UM_REACHES_INDIRECT;
    TRY(shadow_fetch(copy, (span){0, of->size}, reads_data || of->size <= SMALL_IMAGE));
    if (graph_replays(&of->graph, copy->call->context, copy->bytes, of->size)) {
        settle_unchanged(copy);
        return UM_OK;
    }
    TRY(shadow_translate(copy, &job->changed));
    keep_host_fields(copy, &job->changed->graph);
    return UM_OK;
}

/* What was live before a kernel reshaped the graph is written, and so is what is live now. */
static void write_window(void *shared, size_t index, const char *bytes) {
    const pulling *job = shared;
    const size_t start = index * WINDOW_SIZE;
    part_cursor cursor = route_parts_in(&job->shadow.call->route, start, start + WINDOW_SIZE);
    for (span part; part_cursor_next(&cursor, &part);) {
        const size_t from = part.offset - start;
        plan_scatter(job->shadow.plan, index, bytes, from, from + part.size);
        if (job->changed) plan_scatter(job->changed, index, bytes, from, from + part.size);
    }
}

static bool is_still_on_device(const void *shared, size_t index) {
    const pulling *job = shared;
    return !shadow_has(&job->shadow, index) &&
           (plan_has_pieces(job->shadow.plan, index, PIECES_WRITABLE) ||
            (job->changed && plan_has_pieces(job->changed, index, PIECES_WRITABLE)));
}

static um_status write_from_shadow(void *shared, size_t index) {
    const shadow *copy = &((const pulling *)shared)->shadow;
    if (shadow_has(copy, index)) write_window(shared, index, copy->bytes + index * WINDOW_SIZE);
    return UM_OK;
}

/* Plain data goes straight from the stages to the host. Links come last, since only a copy can
 * fail: so the host's graph is never left half reshaped. */
static um_status write_host(pulling *job) {
    const size_t windows = plan_window_count(job->shadow.plan);
    TRY(transfer_download(&job->shadow.call->route,
                          &(download){0, windows, is_still_on_device, write_window, job}));
    size_t fetched = 0;
    for (size_t i = 0; i < windows; i++) fetched += shadow_has(&job->shadow, i);
    return fetched ? threads_run(write_from_shadow, job, windows, transfer_width(fetched)) : UM_OK;
}

static um_status pull(session *call) {
    mirror *of = call->mirror;
    TRY(mirror_require_whole(of));
    TRY(require_host_unchanged(call));
    TRY(session_select(call, of->plan));
    pulling job = {.shadow = {.call = call, .plan = of->plan}};
    um_status status = needs_shadow(call) ? validate(&job) : UM_OK;
    if (status == UM_OK) status = write_host(&job);
    shadow_release(&job.shadow);
    if (status == UM_OK && job.changed) {
        plan *old = of->plan;
        of->plan = job.changed;
        job.changed = old;
        mirror_forget_rooms(of);
        plan_fit(of->plan);
    }
    plan_destroy(job.changed);
    return status;
}

um_status um_impl_pull(um_site site, const void *handle, const um_options *options) {
    return mirror_call("um_pull", site, handle, options, pull, NULL);
}
