#include "mirror/orphans.h"

#include "image/layout.h"
#include "mirror/shadow.h"
#include "walk/scan.h"

typedef struct hunt {
    shadow shadow;
    size_t element; /* its offset */
    search ranges;
    bool has_found;
} hunt;

/* No annotation is evaluated, since the host's graph may have changed. So a pointer that is out of
 * use counts too, and so do bits that another arm of a union has. */
static bool leads_to_orphan(void *shared, leaf link) {
    hunt *job = shared;
    const shadow *copy = &job->shadow;
    size_t offset = 0;
    if (!type_is(link.type, KINDS_RELOCATED) ||
        !space_offset(copy->route->space,
                      (uintptr_t)scan_pointer(copy->bytes + job->element + link.offset), &offset))
        return false;
    search_for(&job->ranges, &copy->table->by_offset, offset, 0, FIND_RANGES);
    job->has_found = search_next(&job->ranges) == NO_EDGE;
    return job->has_found;
}

static um_status look_for_links(hunt *job) {
    shadow *copy = &job->shadow;
    TRY(route_select_all(copy->route));
    TRY(shadow_open(copy, NULL));
    TRY(shadow_fetch(copy, (span){0, copy->size}, false));
    for (size_t i = 0; !job->has_found && i < copy->table->graph.edges.count; i++) {
        const edge *own = table_edge(copy->table, i);
        if (!own->type || !edge_has_range(own) || own->flags & EDGE_INSIDE || own->room == 0 ||
            !(own->type->element->flags & UM_HAS_LINKS))
            continue;
        TRY(shadow_fetch(copy, (span){edge_offset(own), own->room}, true));
        const um_type *item = own->type->element;
        const span all = {0, type_span(item, 1)};
        for (job->element = edge_offset(own) + table_head(copy->table, own);
             !job->has_found && job->element + all.size <= edge_offset(own) + own->room;
             job->element += item->size)
            type_visit(item, all, leads_to_orphan, job);
    }
    return UM_OK;
}

um_status orphans_reclaim(const session *call) {
    mirror *of = call->mirror;
    if (!space_wants_sweep(&of->space)) return UM_OK;
    route whole = route_like(&call->route);
    hunt job = {.shadow = {.route = &whole, .table = of->table}};
    memory_tool_hush(true);
    const um_status status = of->space.has_orphans ? look_for_links(&job) : UM_OK;
    memory_tool_hush(false);
    shadow_release(&job.shadow);
    VECTOR_RELEASE(whole.parts);
    TRY(status);
    if (job.has_found) {
        of->space.freed = 0;
        return UM_OK;
    }
    TRY(layout_sweep(of->table, &of->space, mirror_layout_rules(of)));
    mirror_drop_unused_extents(of, true);
    table_refresh_windows(of->table);
    return UM_OK;
}
