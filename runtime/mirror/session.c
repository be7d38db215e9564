/* The life of a mirror's record and blocks, and the frame around every call on it. */
#include <stdlib.h>

#include "mirror/mirror.h"
#include "mirror/replay.h"
#include "objects/undo.h"
#include "walk/admit.h"
#include "walk/request.h"

enum { DEVICE_ALIGN = 256 };

static block block_of(const extent *part) {
    block found = {0};
    block_find(part->memory, &found);
    return found;
}

static bool map_has(const image_map *map, const extent *part) {
    for (size_t i = 0; i < map->count; i++)
        if (map->at[i].memory == part->memory) return true;
    return false;
}

/* After a reset, another block may have come to have an annex's address. */
static void delete_extents(const mirror *of, image_map *doomed, const image_map *kept,
                           um_site site) {
    for (size_t i = 0; i < doomed->count; i++) {
        const extent *each = &doomed->at[i];
        const block found = block_of(each);
        if (!map_has(kept, each) && found.record && block_attachment(&found) == &of->record.head)
            block_delete(&found, site);
    }
    VECTOR_RELEASE(*doomed);
}

/* um_delete has deleted the home block already. */
static void release_mirror(attachment *head, um_site site) {
    mirror *done = (mirror *)head;
    delete_extents(done, &done->map, &(image_map){0}, site);
    plan_destroy(done->plan);
    mirror_forget_rooms(done);
    free(done);
}

um_status mirror_allocate(mirror *of, size_t offset, size_t size, size_t align, extent *made) {
    block found;
    TRY(block_allocate(&(block_request){.site = current_call->site,
                                        .type = of->type,
                                        .space = UM_SPACE_DEVICE,
                                        .device = of->device,
                                        .size = size,
                                        .align = align > DEVICE_ALIGN ? align : DEVICE_ALIGN,
                                        .role = offset == 0 ? ROLE_MIRROR : ROLE_ANNEX,
                                        .attached = &of->record.head},
                       &found));
    *made = (extent){offset, size, found.start};
    return UM_OK;
}

um_status mirror_require_whole(const mirror *of) {
    if (!of->is_torn) return UM_OK;
    return fail(UM_ERROR_STALE,
                "an earlier um_push of this mirror failed part way; push all of it again");
}

static um_status admit_mirrored(walker *walk, size_t index, size_t *room) {
    const um_kind kind = walk_edge(walk, index)->type->kind;
    return (kind >= UM_KIND_DEVICE ? admit_usable : admit_readable)(walk, index, room);
}

static um_status walk_host(session *call, graph *found) {
    static const walk_rules rules = {.admit = admit_mirrored,
                                     .kinds = KIND_BIT(VIEW) | KIND_BIT(HOST) | KIND_BIT(DEVICE) |
                                              KIND_BIT(FUNCTION),
                                     .keeps_checkpoints = true,
                                     .walker_size = sizeof(gpu_walker),
                                     .merge = gpu_walk_merge};
    mirror *of = call->mirror;
    gpu_walker gpu;
    gpu_walk_begin(&gpu, &rules, found, call->context, of->device);
    const um_status status = walk_from(&gpu.walk, of->type, of->host_root, of->record.head.count);
    of->record.reaches_host |= gpu.touches_host;
    walk_end(&gpu.walk);
    return status;
}

um_status session_survey(session *call, plan **changed) {
    const plan *old = call->mirror->plan;
    *changed = NULL;
    if (old && graph_replays(&old->graph, call->context, NULL, 0)) return UM_OK;
    plan *fresh = plan_create(memory_has_tool());
    if (!fresh) return UM_ERROR_MEMORY;
    const um_status status = walk_host(call, &fresh->graph);
    if (status == UM_OK && (!old || graph_difference(&old->graph, &fresh->graph) != SIZE_MAX))
        *changed = fresh;
    else
        plan_destroy(fresh);
    return status;
}

um_status session_adopt(session *call, plan *fresh, image_map *map) {
    mirror *of = call->mirror;
    call->route.map = map;
    const um_status status = transfer_upload(&call->route, fresh);
    call->route.map = &of->map;
    if (status != UM_OK) {
        of->is_torn |= atomic_load(&call->route.has_written);
        delete_extents(of, map, &of->map, current_call->site);
        plan_destroy(fresh);
        return status;
    }
    delete_extents(of, &of->map, map, current_call->site);
    plan_destroy(of->plan);
    plan_fit(fresh);
    of->map = *map;
    of->plan = fresh;
    mirror_forget_rooms(of);
    return UM_OK;
}

/* A memory tool would take a copy across the gaps between ranges for an overrun. */
static um_status lift_restrictions(const mirror *of) {
    TRY(backend_follow_device(of->device));
    for (size_t i = 0; i < of->map.count; i++) {
        const block part = block_of(&of->map.at[i]);
        block_expose(&part);
    }
    return UM_OK;
}

/* The call has done its work, so a failure here only leaves the tool blind. */
static void restore_restrictions(const mirror *of) {
    api_call quiet;
    call_begin(&quiet, current_call->name, current_call->site);
    for (size_t i = 0; i < of->map.count && backend_follow_device(of->device) == UM_OK; i++) {
        const block part = block_of(&of->map.at[i]);
        rooms_restrict(&of->plan->rooms, of->map.at[i].offset, &part);
    }
    call_discard(&quiet);
}

static um_status run_session(mirror *of, const um_options *options, context given, session_fn *work,
                             void *job) {
    const unsigned taken = options_given(options);
    session call = {.mirror = of,
                    .context = given,
                    .job = job,
                    .part = options->part,
                    .has_part = taken & TAKES_PART,
                    .route = {.device = of->device,
                              .stream = options_stream(options),
                              .is_queued = taken & TAKES_STREAM,
                              .map = &of->map}};
    TRY(call.route.is_queued ? backend_refuse_capture(of->device, call.route.stream)
                             : backend_follow_device(of->device));
    const bool has_tool = memory_has_tool();
    if (has_tool) TRY(lift_restrictions(of));
    TRY(backend_begin_host_access(WAIT_FOR_HOST_WRITERS));
    backend_trace_begin(current_call->name);
    const um_status status = work(&call);
    backend_trace_end();
    backend_end_host_access();
    VECTOR_RELEASE(call.route.parts);
    if (has_tool) restore_restrictions(of);
    if (status == UM_OK) of->record.context = (context){given.address, given.id, false};
    return status;
}

static um_status find_and_run(const void *handle, const um_options *options, session_fn *work,
                              void *job) {
    int device = 0;
    TRY(request_enter(options, TAKES_COUNT | TAKES_CONTEXT | TAKES_STREAM | TAKES_PART, &device));
    place where;
    const bool is_um = place_in_um(handle, &where);
    if (is_um && !place_is_handle(&where, handle)) return request_refuse_handle(handle, &where);
    if (!is_um || block_role_of(&where.block) != ROLE_MIRROR) {
        text cause = {0};
        text_add(&cause, "the pointer is not a mirror, but %s", handle ? "" : "NULL");
        if (handle) place_describe(&where, &cause);
        text_add(&cause, "; give what um_mirror returned");
        return fail_with(UM_ERROR_ARGUMENT, &cause);
    }
    if (block_type_is_lost(&where.block))
        return fail(UM_ERROR_UNSUPPORTED,
                    "the library that described %s has been unloaded; make a new mirror",
                    block_type(&where.block)->name);
    TRY(request_require_whole(options, &where, handle));
    return run_session((mirror *)block_attachment(&where.block), options,
                       request_context(options, handle), work, job);
}

um_status mirror_call(const char *name, um_site site, const void *handle, const um_options *options,
                      session_fn *work, void *job) {
    api_call call;
    call_begin(&call, name, site);
    find_and_run(handle, options, work, job);
    return call_end(&call);
}

um_status mirror_create(const um_type *type, const void *root, const um_options *options,
                        session_fn *fill, char **made) {
    int device = 0;
    TRY(request_enter(options, TAKES_COUNT | TAKES_CONTEXT | TAKES_STREAM, &device));
    TRY(request_require_root(type, root));
    mirror *fresh = malloc(sizeof *fresh);
    if (!fresh) return fail_no_memory();
    *fresh = (mirror){.record.head = {release_mirror, request_count(options, type, root)},
                      .record.find_room = mirror_find_room,
                      .type = type,
                      .host_root = root,
                      .device = device};
    um_status status = run_session(fresh, options, request_context(options, root), fill, NULL);
    if (status == UM_OK) status = undo_note_block(fresh->map.at->memory);
    if (status == UM_OK)
        *made = fresh->record.root;
    else
        release_mirror(&fresh->record.head, current_call->site);
    return status;
}
