#include "mirror/orphans.h"

#include "image/layout.h"
#include "mirror/shadow.h"
#include "walk/scan.h"

typedef struct hunt {
    shadow shadow;
    size_t element; /* its offset */
    search ranges;
    size_t longest_lead;
    bool has_found;
} hunt;

static bool is_near_space(const hunt *job, uintptr_t address) {
    const space *all = job->shadow.route->space;
    for (const extent *each = all->extents.at; each < all->extents.at + all->extents.count; each++)
        if (address + job->longest_lead - (uintptr_t)each->memory <
            each->size + 2 * job->longest_lead)
            return true;
    return false;
}

/* No annotation is evaluated, since the host's graph may have changed. So a pointer that is out of
 * use counts too, as do bits that another arm of a union has, and any changed one with UM_FIRST. */
static bool leads_to_orphan(void *shared, leaf link) {
    hunt *job = shared;
    const shadow *copy = &job->shadow;
    const size_t slot = job->element + link.offset;
    if (!type_is(link.type, KINDS_RELOCATED) || shadow_is_hole(copy, slot)) return false;
    const uintptr_t bits = (uintptr_t)scan_pointer(copy->bytes + slot);
    size_t offset = 0;
    if (type_is_shifted(link.type)) {
        job->has_found = bits && is_near_space(job, bits);
    } else if (space_offset(copy->route->space, bits, &offset)) {
        search_for(&job->ranges, &copy->table->by_offset, offset, 0, FIND_RANGES);
        job->has_found = search_next(&job->ranges) == NO_EDGE;
    }
    return job->has_found;
}

static um_status look_for_links(hunt *job) {
    shadow *copy = &job->shadow;
    TRY(route_select_all(copy->route));
    TRY(shadow_open(copy, NULL));
    TRY(shadow_fetch(copy, (span){0, copy->size}, false));
    const graph *in = &copy->table->graph;
    shadow_take_links(copy, NULL, in->edges.count);
    for (size_t i = 0; i < in->leads.count; i++)
        if ((size_t)labs(in->leads.at[i]) > job->longest_lead)
            job->longest_lead = (size_t)labs(in->leads.at[i]);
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
