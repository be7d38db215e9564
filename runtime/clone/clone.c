#include "clone/clone.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/settings.h"
#include "base/threads.h"
#include "image/gather.h"
#include "image/layout.h"
#include "nursery/keeper.h"
#include "objects/undo.h"
#include "walk/admit.h"
#include "walk/request.h"
#include "walk/shortfall.h"

enum { TASK_SIZE = 4 * WINDOW_SIZE, TASKS_PER_THREAD = 4 };

typedef struct filling {
    const table *table;
    space space;
} filling;

static um_status fill_task(void *job, size_t task) {
    const filling *fill = job;
    const extent *whole = fill->space.extents.at;
    const size_t end = (task + 1) * TASK_SIZE < whole->size ? (task + 1) * TASK_SIZE : whole->size;
    for (size_t at = task * TASK_SIZE; at < end; at += WINDOW_SIZE)
        table_gather(fill->table, &fill->space,
                     (span){at, end - at < WINDOW_SIZE ? end - at : WINDOW_SIZE},
                     whole->memory + at);
    return UM_OK;
}

static um_status fill_block(const table *from, const block *made) {
    TRACE_PHASE(PHASE_COPYING);
    filling fill = {
        from,
        {.extents = {.at = &(extent){.size = made->size, .memory = made->start}, .count = 1}}};
    const size_t tasks = (made->size + TASK_SIZE - 1) / TASK_SIZE;
    return threads_run(fill_task, &fill, tasks, tasks / TASKS_PER_THREAD);
}

static void release_clone(attachment *head, um_site site) {
    (void)site;
    copy_record *record = (copy_record *)head;
    rooms_release(&record->rooms);
    free(record);
}

um_status clone_allocate(const clone_request *wanted, size_t size, size_t align, block *made) {
    copy_record *record = malloc(sizeof *record);
    if (!record) {
        fail_no_memory();
        return UM_ERROR_MEMORY; /* spelled out for the static analyzer */
    }
    *record = (copy_record){.head = {release_clone, wanted->count},
                            .context = {wanted->given.address, wanted->given.id, false}};
    const size_t page_size = size > CLONE_PAGE_SIZE ? clone_page_size(size) : 1;
    const um_status status =
        block_allocate(&(block_request){.site = current_call->site,
                                        .type = wanted->type,
                                        .space = settings_get()->space,
                                        .device = wanted->device,
                                        .size = size,
                                        .align = page_size > align ? page_size : align,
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

um_status clone_complete(const block *made, size_t root_offset, rooms *ranges, char **cloned) {
    if (memory_has_tool()) TRY(rooms_restrict(ranges, 0, made));
    TRY(undo_note_block(made->start));
    copy_record *record = (copy_record *)block_attachment(made);
    record->rooms = *ranges;
    *ranges = (rooms){0};
    trace_amount(made->size, "into a clone");
    *cloned = record->root = made->start + root_offset;
    return UM_OK;
}

static um_status build(const clone_request *wanted, placement *places, rooms *ranges,
                       char **cloned) {
    revision *change = places->change;
    TRY(layout_place(places));
    TRY(revision_prepare(change, places->added.size, false));
    TRY(rooms_of(&change->next->graph, &change->placed, 0, ranges));
    block made;
    TRY(clone_allocate(wanted, places->added.size, places->overflow.align, &made));
    um_status status = fill_block(change->next, &made);
    if (status == UM_OK)
        status = clone_complete(&made, table_root_offset(change->next), ranges, cloned);
    if (status != UM_OK) clone_abandon(&made);
    return status;
}

static um_status clone_graph(const clone_request *wanted, const void *root, char **cloned) {
    static const walk_rules rules = {.admit = admit_readable,
                                     .passes_host = true,
                                     .kinds = KIND_BIT(VIEW),
                                     .walker_size = sizeof(walker)};
    revision change = {.next = table_create()};
    if (!change.next) return UM_ERROR_MEMORY;
    placement places = {
        .change = &change, .space = &(space){.freed = 0}, .rules = {.bulk_align = clone_page_size}};
    rooms ranges = {0};
    um_status status =
        walk_graph(&rules, &change.next->graph, wanted->given, wanted->type, root, wanted->count);
    if (status == UM_OK) shortfalls_note(&change.next->graph);
    if (status == UM_OK) status = build(wanted, &places, &ranges, cloned);
    rooms_release(&ranges);
    placement_release(&places);
    revision_release(&change);
    table_destroy(change.next);
    return status;
}

static um_status clone_root(request *asked) {
    int device = 0;
    TRY(request_enter(asked->options, TAKES_COUNT | TAKES_CONTEXT, &device));
    TRY(request_require_root(asked->type, asked->root));
    TRACE_CALL(NULL);
    TRY(keepers_begin_reading());
    backend_trace_begin("um_clone");
    const clone_request wanted = {device, asked->type,
                                  request_count(asked->options, asked->type, asked->root),
                                  request_context(asked->options, asked->root)};
    const um_status status = clone_graph(&wanted, asked->root, &asked->made);
    backend_trace_end();
    backend_end_host_access();
    return status;
}

void *um_impl_clone(um_site site, const um_type *type, const void *root,
                    const um_options *options) {
    request asked = {type, root, options, NULL};
    request_call("um_clone", site, clone_root, &asked);
    return asked.made;
}

void *um_impl_clone_by(const um_caller *by, const void *root, const um_options *options) {
    return um_impl_clone(by->site, type_of_caller(by), root, options_or_none(options));
}
