#include "clone/clone.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/settings.h"
#include "base/threads.h"
#include "graph/admit.h"
#include "graph/plan.h"
#include "graph/request.h"
#include "objects/births.h"

enum { PAGE_SIZE = 4096, WINDOWS_PER_TASK = 4, TASKS_PER_THREAD = 4 };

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
    TRY(threads_run(fill_windows, &fill, tasks, tasks / TASKS_PER_THREAD));
    return memory_has_tool() ? rooms_restrict(&from->rooms, 0, made) : UM_OK;
}

static void release_clone(attachment *head, um_site site) {
    (void)site;
    copy_record *record = (copy_record *)head;
    rooms_release(&record->rooms);
    free(record);
}

static um_status build(int device, plan *from, copy_record *record) {
    TRY(plan_lay_out(from, &(layout_rules){.bulk_align = PAGE_SIZE}));
    const bool spans_pages = from->size > PAGE_SIZE && from->align < PAGE_SIZE;
    const block_request request = {.site = current_call->site,
                                   .type = from->graph.root_link.element,
                                   .space = settings_get()->space,
                                   .device = device,
                                   .size = from->size,
                                   .align = spans_pages ? PAGE_SIZE : from->align,
                                   .role = ROLE_CLONE,
                                   .attached = &record->head};
    block made;
    TRY(block_allocate(&request, &made));
    record->root = made.start + plan_root_offset(from);
    um_status status = fill_block(from, &made);
    if (status == UM_OK) status = births_note(made.start);
    if (status != UM_OK) {
        block_delete(&made, request.site);
        return status;
    }
    record->rooms = from->rooms;
    from->rooms = (rooms){0};
    return UM_OK;
}

static um_status walk_source(plan *into, const um_type *type, const void *root, size_t count,
                             context given) {
    static const walk_rules rules = {.admit = admit_readable, .kinds = KIND_BIT(VIEW)};
    walker walk;
    walk_begin(&walk, &rules, &into->graph, given);
    const um_status status = walk_from(&walk, type, root, count);
    walk_end(&walk);
    return status;
}

um_status clone_graph(int device, const um_type *type, const void *root, size_t count,
                      context given, char **cloned) {
    copy_record *record = malloc(sizeof *record);
    if (!record) return fail_no_memory();
    *record = (copy_record){.head = {release_clone, count}, .context = {given.address, given.id}};
    plan *from = plan_create(true);
    um_status status = from ? walk_source(from, type, root, count, given) : UM_ERROR_MEMORY;
    if (status == UM_OK) status = build(device, from, record);
    plan_destroy(from);
    if (status == UM_OK)
        *cloned = record->root;
    else
        free(record);
    return status;
}

static um_status clone_root(const um_type *type, const void *root, const um_options *options,
                            char **cloned) {
    int device = 0;
    TRY(request_enter(options, TAKES_COUNT | TAKES_CONTEXT, &device));
    TRY(request_require_root(type, root));
    TRY(backend_begin_host_access(WAIT_FOR_LAUNCHES));
    backend_trace_begin("um_clone");
    const um_status status = clone_graph(device, type, root, request_count(options, type, root),
                                         request_context(options, root), cloned);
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
