#include "mirror/spares.h"

#include "mirror/made_rooms.h"
#include "objects/links.h"
#include "walk/path.h"

/* What the new graph has at the start of a room. */
typedef struct tenant {
    size_t live;
    uint32_t link, tail; /* an edge into it, and that of its trailing array; or 0 */
} tenant;

typedef struct inquiry {
    translator *job;
    VECTOR(tenant) tenants; /* for each room */
    range_list slots; /* of the live pointers in elements with UM_ALLOC, once they are needed */
    bool has_slots;
    size_t element, found; /* offsets: of that being searched, and of its lost pointer */
    const um_type *found_type;
    um_status failure;
} inquiry;

#define CURE "lengthen the array to hold it, or give the mirror no .allocate"

static void note_tenant(inquiry *all, size_t index) {
    const translator *job = all->job;
    const edge *link = table_edge(job->fresh, index);
    location where;
    if (!edge_has_range(link) || !(link->type->element->flags & (UM_HAS_FINI | UM_HAS_ALLOC)) ||
        link->flags & EDGE_UNPLACED || !locate(job, offset_of(job, link->target), &where))
        return;
    const um_type *held = where.origin->type;
    const bool is_start = where.offset == edge_offset(where.origin);
    const bool is_tail = link->type->kind == UM_KIND_TAIL;
    if (is_tail || held->kind == UM_KIND_TAIL ? !is_start : link->type->element != held->element)
        return;
    tenant *own = &all->tenants.at[where.index];
    if (is_start && link->live > own->live) own->live = link->live;
    uint32_t *first = is_tail ? &own->tail : &own->link;
    if (!*first) *first = (uint32_t)index;
}

/* The bytes of a room that hold elements, if it has a block of .allocate's; otherwise 0. */
static size_t find_constructed(const translator *job, size_t room) {
    const edge *own = origin_of(job, room);
    if (claim_on(job, room)) return 0;
    if (room >= job->origins.count) return own->room;
    const claim unnamed = {.host = own->target, .type = own->type->element};
    if (!room_is_made(job->home->mirror, own) || find_typed_block(&unnamed, &(block){0})) return 0;
    return table_find_link(job->old, edge_offset(own)) ? find_live(job->old, edge_offset(own))
                                                       : own->room - room_in_doubt(own);
}

static um_status list_slots(inquiry *all) {
    const graph *found = &all->job->fresh->graph;
    all->has_slots = true;
    for (const edge *each = found->edges.at + 1; each < VECTOR_END(found->edges); each++)
        if (found->edges.at[each->parent].type->element->flags & UM_HAS_ALLOC)
            VECTOR_PUSH(all->slots, (range){.key = offset_of(all->job, graph_slot(found, each))});
    return ranges_sort(&all->slots);
}

static bool is_lost(void *shared, leaf link) {
    inquiry *all = shared;
    const shadow *copy = all->job->shadow;
    const size_t slot = all->element + link.offset;
    if (!type_is(link.type, KINDS_FOLLOWED) || !(link.type->flags & UM_IS_ALLOC)) return false;
    const uintptr_t bits = (uintptr_t)scan_pointer(copy->bytes + slot);
    if (!bits ||
        !(shadow_is_hole(copy, slot) || space_offset(copy->route->space, bits, &(size_t){0})))
        return false;
    if (!all->has_slots && (all->failure = list_slots(all)) != UM_OK) return true;
    const size_t at = ranges_find(&all->slots, slot);
    all->found = link.offset;
    all->found_type = link.type;
    return at == all->slots.count || all->slots.at[at].key != slot;
}

static um_status refuse_lost(const inquiry *all, size_t index, size_t number) {
    const graph *found = &all->job->fresh->graph;
    text field = {0};
    if (!type_is_node(found->edges.at[index].type)) text_add(&field, "[%zu]", number);
    type_add_path(found->edges.at[index].type->element, all->found, all->found_type, &field);
    const um_status status =
        graph_fail(found, index, UM_ERROR_UNSUPPORTED,
                   "has a pointer with UM_ALLOC (%s) that is out of use, so a block of .allocate's "
                   "would lose its target; delete that and clear the pointer, " CURE,
                   text_chars(&field));
    text_release(&field);
    return status;
}

/* The edge's elements, up to so many bytes from the start of the room. */
static um_status examine(inquiry *all, size_t room, size_t index, size_t end) {
    translator *job = all->job;
    const edge *link = table_edge(job->fresh, index);
    const um_type *item = link->type->element;
    const size_t start = edge_offset(origin_of(job, room)), live = all->tenants.at[room].live;
    const size_t head = table_head(job->fresh, link), size = element_size(item);
    const size_t count = end > head ? (end - head) / size : 0;
    const size_t live_count = live > head ? type_count(item, live - head) : 0;
    if (item->flags & UM_HAS_FINI && live_count < count)
        return graph_fail(&job->fresh->graph, index, UM_ERROR_UNSUPPORTED,
                          "leaves a %s out of use, which in a block of .allocate's would get no "
                          "UM_FINI; make no more than are used, " CURE,
                          item->name);
    const size_t first = type_has_conditions(item) ? 0 : live_count;
    if (!(item->flags & UM_HAS_ALLOC) || first >= count) return UM_OK;
    TRY(shadow_fetch(job->shadow, (span){start, end}, true));
    for (size_t i = first; i < count; i++) {
        all->element = start + head + i * size;
        if (type_visit(item, (span){0, type_span(item, 1)}, is_lost, all))
            return all->failure != UM_OK ? all->failure : refuse_lost(all, index, i);
    }
    return UM_OK;
}

static um_status examine_all(inquiry *all) {
    const translator *job = all->job;
    TRY(VECTOR_ZEROS(all->tenants, job->uses.count));
    for (size_t i = 1; i < job->fresh->graph.edges.count; i++) note_tenant(all, i);
    for (size_t room = 0; room < all->tenants.count; room++) {
        const tenant *own = &all->tenants.at[room];
        if (!own->link && !own->tail) continue;
        const size_t whole = own->link ? own->link : table_edge(job->fresh, own->tail)->parent;
        const um_type *item = table_edge(job->fresh, whole)->type->element;
        if (!own->tail && own->live == origin_of(job, room)->room && !type_has_conditions(item))
            continue;
        const size_t end = find_constructed(job, room);
        const bool is_extended = end > item->size && type_has_tail(item);
        if (own->tail && is_extended) TRY(examine(all, room, own->tail, end));
        if (own->link) TRY(examine(all, room, own->link, is_extended ? item->size : end));
    }
    return UM_OK;
}

um_status spares_refuse(translator *job) {
    const mirror *of = job->home->mirror;
    if (!of->heap.allocate || !of->has_made_endings || job->home->is_trial) return UM_OK;
    inquiry all = {.job = job};
    memory_tool_hush(true);
    const um_status status = examine_all(&all);
    memory_tool_hush(false);
    VECTOR_RELEASE(all.tenants);
    VECTOR_RELEASE(all.slots);
    return status;
}
