#include "clone/clone.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/settings.h"
#include "base/threads.h"
#include "image/plan.h"
#include "objects/undo.h"
#include "walk/admit.h"
#include "walk/request.h"

enum { WINDOWS_PER_TASK = 4, TASKS_PER_THREAD = 4 };

typedef struct filling {
    const plan *plan;
    image_map map;
} filling;

static um_status fill_windows(void *job, size_t task) {
    const filling *fill = job;
    const size_t count = plan_window_count(fill->plan);
    for (size_t i = task * WINDOWS_PER_TASK; i < count && i < (task + 1) * WINDOWS_PER_TASK; i++)
        plan_gather(fill->plan, i, &fill->map, fill->map.at->memory + i * WINDOW_SIZE);
    return UM_OK;
}

static um_status fill_block(const plan *from, const block *made) {
    filling fill = {.plan = from, .map = {.at = &(extent){0, made->size, made->start}, .count = 1}};
    const size_t tasks = (plan_window_count(from) + WINDOWS_PER_TASK - 1) / WINDOWS_PER_TASK;
    return threads_run(fill_windows, &fill, tasks, tasks / TASKS_PER_THREAD);
}

static void release_clone(attachment *head, um_site site) {
    (void)site;
    copy_record *record = (copy_record *)head;
    rooms_release(&record->rooms);
    free(record);
}

um_status clone_allocate(const clone_request *request, size_t size, size_t align, block *made) {
    copy_record *record = malloc(sizeof *record);
    if (!record) {
        fail_no_memory();
        return UM_ERROR_MEMORY; /* spelled out for the static analyzer */
    }
    *record = (copy_record){.head = {release_clone, request->count},
                            .context = {request->given.address, request->given.id, false}};
    const bool spans_pages = size > CLONE_PAGE_SIZE && align < CLONE_PAGE_SIZE;
    const um_status status =
        block_allocate(&(block_request){.site = current_call->site,
                                        .type = request->type,
                                        .space = settings_get()->space,
                                        .device = request->device,
                                        .size = size,
                                        .align = spans_pages ? CLONE_PAGE_SIZE : align,
                                        .role = ROLE_CLONE,
                                        .attached = &record->head},
                       made);
    if (status != UM_OK) free(record);
    return status;
}

void clone_abandon(const block *made) {
    attachment *record = block_attachment(made);
    block_delete(made, current_call->site);
    release_clone(record, current_call->site);
}

um_status clone_complete(const block *made, size_t root_offset, rooms *table, char **cloned) {
    if (memory_has_tool()) TRY(rooms_restrict(table, 0, made));
    TRY(undo_note_block(made->start));
    copy_record *record = (copy_record *)block_attachment(made);
    record->rooms = *table;
    *table = (rooms){0};
    *cloned = record->root = made->start + root_offset;
    return UM_OK;
}

static um_status build(const clone_request *request, plan *from, char **cloned) {
    TRY(plan_lay_out(from, &(layout_rules){.bulk_align = CLONE_PAGE_SIZE}));
    block made;
    TRY(clone_allocate(request, from->size, from->align, &made));
    um_status status = fill_block(from, &made);
    if (status == UM_OK)
        status = clone_complete(&made, plan_root_offset(from), &from->rooms, cloned);
    if (status != UM_OK) clone_abandon(&made);
    return status;
}

static um_status walk_source(plan *into, const um_type *type, const void *root, size_t count,
                             context given) {
    static const walk_rules rules = {
        .admit = admit_readable, .kinds = KIND_BIT(VIEW), .walker_size = sizeof(walker)};
    walker walk;
    walk_begin(&walk, &rules, &into->graph, given);
    const um_status status = walk_from(&walk, type, root, count);
    walk_end(&walk);
    return status;
}

static um_status clone_graph(const clone_request *request, const void *root, char **cloned) {
    plan *from = plan_create(true);
    if (!from) return UM_ERROR_MEMORY;
    um_status status = walk_source(from, request->type, root, request->count, request->given);
    if (status == UM_OK) status = build(request, from, cloned);
    plan_destroy(from);
    return status;
}

static um_status clone_root(const um_type *type, const void *root, const um_options *options,
                            char **cloned) {
    int device = 0;
    TRY(request_enter(options, TAKES_COUNT | TAKES_CONTEXT, &device));
    TRY(request_require_root(type, root));
    TRY(backend_begin_host_access(WAIT_FOR_LAUNCHES));
    backend_trace_begin("um_clone");
    const clone_request request = {device, type, request_count(options, type, root),
                                   request_context(options, root)};
    const um_status status = clone_graph(&request, root, cloned);
    backend_trace_end();
    backend_end_host_access();
    return status;
}

void *um_impl_clone(um_site site, const um_type *type, const void *root,
                    const um_options *options) {
    api_call call;
    call_begin(&call, "um_clone", site);
    char *cloned = NULL;
    clone_root(type, root, options, &cloned);
    call_end(&call);
    return cloned;
}
