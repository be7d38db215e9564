#include "mirror/orphans.h"

#include "image/layout.h"
#include "mirror/homecoming.h"
#include "mirror/shadow.h"
#include "walk/scan.h"

typedef struct hunt {
    shadow shadow;
    homecoming young;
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

static um_status look_into(hunt *job, const edge *own) {
    if (!own->type || !edge_has_range(own) || own->flags & EDGE_INSIDE || own->room == 0 ||
        !(own->type->element->flags & UM_HAS_LINKS))
        return UM_OK;
    TRY(shadow_fetch(&job->shadow, (span){edge_offset(own), own->room}, true));
    const um_type *item = own->type->element;
    const span all = {0, type_span(item, 1)};
    for (job->element = edge_offset(own) + table_head(job->shadow.table, own);
         job->element + all.size <= edge_offset(own) + own->room; job->element += item->size)
        if (type_visit(item, all, note_link, job)) return job->failure;
    return UM_OK;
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
    for (size_t i = 0; i < in->edges.count; i++) TRY(look_into(job, table_edge(copy->table, i)));
    TRY(homecoming_begin(&job->young));
    TRY(shadow_fetch_young(copy, job->young.rooms.at, job->young.rooms.count));
    for (size_t i = 0; i < job->young.rooms.count; i++)
        TRY(look_into(job, &job->young.rooms.at[i]));
    return UM_OK;
}

static bool links_into_nursery(const mirror *of, const range_list *linked) {
    for (const range *orphan = of->orphans_in_nursery.at;
         orphan < VECTOR_END(of->orphans_in_nursery); orphan++) {
        const size_t at = ranges_find(linked, orphan->key + orphan->length + 1);
        if (at > 0 && linked->at[at - 1].key + linked->at[at - 1].length > orphan->key) return true;
    }
    return false;
}

um_status orphans_reclaim(const session *call) {
    mirror *of = call->mirror;
    if (!space_wants_sweep(&of->space)) return UM_OK;
    route whole = route_like(&call->route);
    hunt job = {.shadow = {.route = &whole, .table = of->table, .spares_host = true},
                .young = {.mirror = of, .is_trial = true}};
    memory_tool_hush(true);
    um_status status = of->space.has_orphans ? look_for_links(&job) : UM_OK;
    memory_tool_hush(false);
    shadow_release(&job.shadow);
    homecoming_end(&job.young, false);
    VECTOR_RELEASE(whole.parts);
    if (status == UM_OK)
        status = layout_sweep(of->table, &of->space, mirror_layout_rules(of), &job.linked);
    if (status == UM_OK && !links_into_nursery(of, &job.linked)) mirror_forget_orphans(of);
    VECTOR_RELEASE(job.linked);
    TRY(status);
    if (!of->space.has_orphans) mirror_drop_unused_extents(of, true);
    table_refresh_windows(of->table);
    return UM_OK;
}
