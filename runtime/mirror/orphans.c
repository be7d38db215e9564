#include "mirror/orphans.h"

#include "image/layout.h"
#include "mirror/shadow.h"
#include "walk/scan.h"

typedef struct hunt {
    shadow shadow;
    size_t element; /* its offset */
    size_t longest_lead;
    range_list linked; /* offsets that the device may point to, apart from the table's links */
    um_status failure;
} hunt;

static um_status note_around(hunt *job, uintptr_t address, size_t margin) {
    const space *all = job->shadow.route->space;
    for (const extent *each = all->extents.at; each < all->extents.at + all->extents.count;
         each++) {
        const size_t last = address + margin - (uintptr_t)each->memory;
        if (last >= each->size + 2 * margin) continue;
        const size_t first = last > 2 * margin ? last - 2 * margin : 0;
        VECTOR_PUSH(job->linked, (range){.key = each->offset + first, .length = last + 1 - first});
    }
    return UM_OK;
}

/* No annotation is evaluated, since the host's graph may have changed. So a pointer that is out of
 * use counts too, as do bits that another arm of a union has. */
static bool note_link(void *shared, leaf link) {
    hunt *job = shared;
    const size_t slot = job->element + link.offset;
    if (!type_is(link.type, KINDS_RELOCATED) || shadow_is_hole(&job->shadow, slot)) return false;
    job->failure = note_around(job, (uintptr_t)scan_pointer(job->shadow.bytes + slot),
                               type_is_shifted(link.type) ? job->longest_lead : 0);
    return job->failure != UM_OK;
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
    for (size_t i = 0; i < copy->table->graph.edges.count; i++) {
        const edge *own = table_edge(copy->table, i);
        if (!own->type || !edge_has_range(own) || own->flags & EDGE_INSIDE || own->room == 0 ||
            !(own->type->element->flags & UM_HAS_LINKS))
            continue;
        TRY(shadow_fetch(copy, (span){edge_offset(own), own->room}, true));
        const um_type *item = own->type->element;
        const span all = {0, type_span(item, 1)};
        for (job->element = edge_offset(own) + table_head(copy->table, own);
             job->element + all.size <= edge_offset(own) + own->room; job->element += item->size)
            if (type_visit(item, all, note_link, job)) return job->failure;
    }
    return UM_OK;
}

um_status orphans_reclaim(const session *call) {
    mirror *of = call->mirror;
    if (!space_wants_sweep(&of->space)) return UM_OK;
    route whole = route_like(&call->route);
    hunt job = {.shadow = {.route = &whole, .table = of->table, .spares_host = true}};
    memory_tool_hush(true);
    um_status status = of->space.has_orphans ? look_for_links(&job) : UM_OK;
    memory_tool_hush(false);
    shadow_release(&job.shadow);
    VECTOR_RELEASE(whole.parts);
    if (status == UM_OK)
        status = layout_sweep(of->table, &of->space, mirror_layout_rules(of), &job.linked);
    VECTOR_RELEASE(job.linked);
    TRY(status);
    if (!of->space.has_orphans) mirror_drop_unused_extents(of, true);
    table_refresh_windows(of->table);
    return UM_OK;
}
