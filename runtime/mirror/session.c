#include "mirror/session.h"

#include <malloc.h>
#include <stdlib.h>

#include "base/settings.h"
#include "objects/undo.h"

enum { DEVICE_ALIGN = 256, SMALL_TABLE = 64 };

/* An extent this small is kept when it is empty, for the next range that needs one. */
enum { SPARE_EXTENT = 256 << 10 };

static block block_of(const extent *part) {
    block found = {0};
    block_find(part->memory, &found);
    return found;
}

/* After a reset, another block may have come to have an extent's address. */
static void delete_extent(const mirror *of, const extent *doomed, um_site site) {
    const block found = block_of(doomed);
    if (found.record && block_attachment(&found) == &of->record.head) block_delete(&found, site);
}

/* The root's block has been deleted, and another thread may be using its record anew. */
static void release_mirror(attachment *head, um_site site) {
    mirror *done = (mirror *)head;
    keeper_end(&done->keeper);
    VECTOR_RELEASE(done->dooms);
    VECTOR_RELEASE(done->spared);
    VECTOR_RELEASE(done->lapsed);
    VECTOR_RELEASE(done->spares);
    VECTOR_RELEASE(done->orphans_in_nursery);
    visited_end(&done->doomed);
    visited_end(&done->made_arrays);
    for (size_t i = 1; i < done->space.extents.count; i++)
        delete_extent(done, &done->space.extents.at[i], site);
    space_release(&done->space);
    table_destroy(done->table);
    free(done);
}

um_status mirror_extend(mirror *of, extent *added, size_t used, size_t align) {
    block made;
    TRY(block_allocate(&(block_request){.site = current_call->site,
                                        .type = of->type,
                                        .space = UM_SPACE_DEVICE,
                                        .device = of->device,
                                        .size = added->size,
                                        .align = align > DEVICE_ALIGN ? align : DEVICE_ALIGN,
                                        .role = added->offset == 0 ? ROLE_MIRROR : ROLE_EXTENT,
                                        .attached = &of->record.head},
                       &made));
    added->memory = made.start;
    const um_status status = space_add_extent(&of->space, *added, used);
    if (status != UM_OK) block_delete(&made, current_call->site);
    if (space_bytes(&of->space) > of->peak_bytes) of->peak_bytes = space_bytes(&of->space);
    return status;
}

static size_t window_size(size_t bulk) {
    (void)bulk;
    return WINDOW_SIZE;
}

layout_rules mirror_layout_rules(const mirror *of) {
    const bool has_views = of->type->flags & UM_REACHES_VIEW;
    return (layout_rules){.nodes_touch = !has_views,
                          .is_dense = of->is_dense && !has_views,
                          .is_pinned = atomic_load(&of->is_pinned),
                          .joins_pinned = !of->is_dense,
                          .bulk_align = window_size};
}

void mirror_drop_unused_extents(mirror *of, bool spares_small) {
    for (size_t i = of->space.extents.count; i-- > 1;) {
        const extent *each = &of->space.extents.at[i];
        search within = {0};
        search_for(&within, &of->table->by_offset, each->offset, each->size - 1, FIND_RANGES);
        if (each->is_nursery || (spares_small && each->size <= SPARE_EXTENT) ||
            search_next(&within) != NO_EDGE)
            continue;
        delete_extent(of, each, current_call->site);
        space_remove_extent(&of->space, i);
    }
}

void mirror_forget_orphans(mirror *of) {
    for (size_t i = 0; i < of->orphans_in_nursery.count; i++)
        of->freed_in_nursery += um_impl_grains_for(of->orphans_in_nursery.at[i].length) * UM_GRAIN_;
    of->orphans_in_nursery.count = 0;
}

static size_t find_room(const copy_record *record, const char *address) {
    const mirror *of = (const mirror *)record;
    size_t offset = 0;
    size_t room = 0;
    if (!space_offset(&of->space, (uintptr_t)address, &offset)) return 0;
    search around = {0};
    search_for(&around, &of->table->by_offset, offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *range = table_edge(of->table, i);
        if (edge_offset(range) + range->room - offset > room)
            room = edge_offset(range) + range->room - offset;
    }
    return room == 0 && space_extent(&of->space, offset)->is_nursery ? ROOM_OF_KERNELS : room;
}

bool mirror_is_valid(const mirror *of) {
    return (of->table->graph.edges.count > SMALL_TABLE && settings_get()->test == TEST_NONE) ||
           table_is_valid(of->table, &of->space);
}

size_t mirror_count_root(const mirror *of) {
    place where;
    const bool has_block = of->is_whole_block && place_in_um(of->host_root, &where) &&
                           place_is_handle(&where, of->host_root);
    return has_block ? place_count(&where, of->host_root, of->type) : of->record.head.count;
}

um_status mirror_require_same_root(const mirror *of) {
    if (mirror_count_root(of) == of->record.head.count) return UM_OK;
    return fail(UM_ERROR_STALE,
                "the root has been resized from %zu to %zu %s since the last push; push all",
                of->record.head.count, mirror_count_root(of), of->type->name);
}

um_status mirror_require_whole(const mirror *of) {
    if (!of->is_torn) return UM_OK;
    return fail(UM_ERROR_STALE,
                "an earlier um_push of this mirror failed part way; push all of it again");
}

/* A memory tool would take a copy across the gaps between ranges for an overrun. */
static um_status lift_restrictions(const mirror *of) {
    TRY(backend_follow_device(of->device));
    if (of->keeper.newest) of->keeper.newest->needs_sweep = true;
    for (size_t i = 0; i < of->space.extents.count; i++) {
        const block part = block_of(&of->space.extents.at[i]);
        block_expose(&part);
        if (of->space.extents.at[i].is_nursery) memory_tool_show(part.start, part.size);
    }
    return UM_OK;
}

/* The call has done its work, so a failure here only leaves the tool blind. */
static void restore_restrictions(const mirror *of) {
    if (of->space.has_orphans) return; /* which kernels may use, and no table lists */
    api_call quiet;
    call_begin(&quiet, current_call->name, current_call->site);
    range_list ranges = {0};
    rooms allowed = {0};
    const bool has_rooms = ranges_of(&of->table->graph, 0, RANGES_BY_OFFSET, &ranges) == UM_OK &&
                           rooms_of(&of->table->graph, &ranges, 0, &allowed) == UM_OK;
    for (size_t i = 0; has_rooms && i < of->space.extents.count; i++) {
        const block part = block_of(&of->space.extents.at[i]);
        if (!of->space.extents.at[i].is_nursery && backend_follow_device(of->device) == UM_OK)
            rooms_restrict(&allowed, of->space.extents.at[i].offset, &part);
    }
    rooms_release(&allowed);
    VECTOR_RELEASE(ranges);
    call_discard(&quiet);
}

static um_status run_session(mirror *of, const um_options *options, context given,
                             part_request part, session_fn *work, void *job) {
    session call = {.mirror = of,
                    .context = given,
                    .job = job,
                    .part = part,
                    .route = {.device = of->device,
                              .stream = options_stream(options),
                              .is_queued = options_given(options) & TAKES_STREAM,
                              .space = &of->space,
                              .moved = &of->moved}};
    TRACE_CALL(&of->moved);
    span few_parts[4];
    VECTOR_ON(call.route.parts, few_parts);
    TRY(call.route.is_queued ? backend_refuse_capture(of->device, call.route.stream)
                             : backend_follow_device(of->device));
    TRY(keeper_settle(&of->keeper));
    const bool has_tool = memory_has_tool();
    if (has_tool) TRY(lift_restrictions(of));
    TRY(backend_begin_host_access(WAIT_FOR_HOST_WRITERS));
    backend_trace_begin(current_call->name);
    /* That wait may have passed on deletions by launches in the default space. */
    um_status status = keeper_settle(&of->keeper);
    if (status == UM_OK) status = keepers_report();
    if (status == UM_OK) status = work(&call);
    backend_trace_end();
    backend_end_host_access();
    VECTOR_RELEASE(call.route.parts);
    if (has_tool && of->table) restore_restrictions(of);
    if (status == UM_OK) of->record.context = (context){given.address, given.id, false};
    return status;
}

um_status mirror_find(const void *handle, mirror **found) {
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
    TRY(request_refuse_own_hook(&where));
    *found = (mirror *)block_attachment(&where.block);
    return UM_OK;
}

typedef struct session_request {
    request asked;
    const part_request *objects;
    session_fn *work;
    void *job;
} session_request;

static um_status find_and_run(request *asked) {
    const session_request *whole = (const session_request *)asked;
    const part_request *objects = whole->objects;
    const um_options *options = asked->options;
    const void *handle = asked->root;
    int device = 0;
    TRY(request_enter(
        options, TAKES_CONTEXT | TAKES_STREAM | (objects ? 0 : TAKES_COUNT | TAKES_PART), &device));
    mirror *of = NULL;
    const um_status refusal = mirror_find(handle, &of);
    if (!of) return refusal;
    place where;
    place_in_um(handle, &where);
    TRY(request_require_whole(options, &where, handle));
    part_request part =
        objects ? *objects : (part_request){.start = options->part, .is_range = true};
    part.is_given = objects || options_given(options) & TAKES_PART;
    if (part.size > 0 && part.count > MAX_RANGE_SIZE / part.size)
        return fail(UM_ERROR_LENGTH,
                    "a part of %td objects is negative, or overflows the limit of 1 TiB",
                    (ptrdiff_t)part.count);
    return run_session(of, options, request_context(options, handle), part, whole->work,
                       whole->job);
}

um_status mirror_call(const char *name, um_site site, const void *handle, const um_options *options,
                      const part_request *objects, session_fn *work, void *job) {
    session_request whole = {{.root = handle, .options = options}, objects, work, job};
    return request_call(name, site, find_and_run, &whole.asked);
}

static um_status read_heap(const um_options *options, host_heap *heap) {
    const unsigned given = options_given(options);
    *heap = (host_heap){given & TAKES_ALLOCATE ? options->allocate : NULL,
                        given & TAKES_RELEASE ? options->release : NULL,
                        given & TAKES_BLOCK_SIZE ? options->block_size : NULL};
    if (!heap->block_size && heap->release == free) heap->block_size = malloc_usable_size;
    if (heap->block_size && !heap->release)
        return fail(UM_ERROR_ARGUMENT, ".block_size measures what .release gets; give that too");
    return UM_OK;
}

um_status mirror_create(request *asked, session_fn *fill, const keeper_calls *keeping) {
    const um_type *type = type_keep(asked->type);
    const void *root = asked->root;
    const um_options *options = asked->options;
    int device = 0;
    TRY(request_enter(options,
                      TAKES_COUNT | TAKES_CONTEXT | TAKES_STREAM | TAKES_DENSE | TAKES_ALLOCATE |
                          TAKES_RELEASE | TAKES_BLOCK_SIZE,
                      &device));
    TRY(request_require_root(type, root));
    host_heap heap;
    TRY(read_heap(options, &heap));
    mirror *fresh = malloc(sizeof *fresh);
    if (!fresh) return fail_no_memory();
    place where;
    place_in_um(root, &where);
    *fresh =
        (mirror){.record.head = {release_mirror, request_count(options, type, root)},
                 .record.find_room = find_room,
                 .record.keeper = &fresh->keeper,
                 .heap = heap,
                 .type = type,
                 .host_root = root,
                 .device = device,
                 .is_dense = options_given(options) & TAKES_DENSE && options->dense,
                 .is_whole_block = place_is_handle(&where, root) && options->count == UM_NO_COUNT_};
    keeper_begin(&fresh->keeper, keeping, device);
    visited_begin(&fresh->doomed);
    visited_begin(&fresh->made_arrays);
    um_status status =
        run_session(fresh, options, request_context(options, root), (part_request){0}, fill, NULL);
    if (status == UM_OK) status = undo_note_block(fresh->space.extents.at->memory);
    if (status == UM_OK) {
        asked->made = fresh->record.root;
        return UM_OK;
    }
    if (fresh->space.extents.count > 0)
        delete_extent(fresh, fresh->space.extents.at, current_call->site);
    release_mirror(&fresh->record.head, current_call->site);
    return status;
}
