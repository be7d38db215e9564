/* Pushes a .part that has changed shape. All else must stay as and where the device has it, so
 * ranges keep their places if they still fit, and the others get an annex of their own. */
#include "mirror/mirror.h"

static size_t window_end(const extent *of) {
    return (of->offset + of->size + WINDOW_SIZE - 1) / WINDOW_SIZE * WINDOW_SIZE;
}

static bool is_used(const graph *in, const extent *part) {
    for (const edge *each = in->edges.at; each < in->edges.at + in->edges.count; each++)
        if (edge_has_range(each) && edge_offset(each) - part->offset < part->size) return true;
    return false;
}

/* Lists the extents that are still used, and one without memory for the added bytes. */
static um_status draw_map(const mirror *of, plan *fresh, size_t added, image_map *map) {
    graph *in = &fresh->graph;
    VECTOR_PUSH(*map, of->map.at[0]);
    for (size_t i = 1; i < of->map.count; i++)
        if (is_used(in, &of->map.at[i])) VECTOR_PUSH(*map, of->map.at[i]);
    if (added == 0) return UM_OK;

    size_t at = 1;
    while (at < map->count && window_end(&map->at[at - 1]) + added > map->at[at].offset) at++;
    const size_t offset = window_end(&map->at[at - 1]);
    VECTOR_PUSH(*map, (extent){0});
    for (size_t i = map->count - 1; i > at; i--) map->at[i] = map->at[i - 1];
    map->at[at] = (extent){offset, added, NULL};
    for (edge *each = in->edges.at; each < in->edges.at + in->edges.count; each++)
        if (edge_offset(each) >= UNPLACED_OFFSET)
            edge_set_offset(each, edge_offset(each) - UNPLACED_OFFSET + offset);
    return UM_OK;
}

static bool is_same_link(const edge *a, const edge *b) {
    return a->type == b->type && a->target == b->target && a->live == b->live &&
           a->room == b->room && edge_offset(a) == edge_offset(b);
}

/* The first link of `in` that lies outside the parts and that `other` lacks, or 0. With
 * only_kept, links in ranges that `other` has dropped do not count. */
static size_t find_unmatched(const route *way, const graph *in, const range_list *links,
                             const plan *other, const range_list *other_links, bool only_kept) {
    for (const range *each = links->at; each < links->at + links->count; each++) {
        part_cursor cursor = route_parts_in(way, each->key, each->key + 1);
        span part;
        if (part_cursor_next(&cursor, &part)) continue;
        const edge *wanted = &in->edges.at[each->edge];
        if (only_kept &&
            !plan_copies_from(other, each->key, in->edges.at[wanted->parent].target + wanted->slot))
            continue;
        size_t at = ranges_find(other_links, each->key);
        while (at < other_links->count && other_links->at[at].key == each->key &&
               !is_same_link(wanted, &other->graph.edges.at[other_links->at[at].edge]))
            at++;
        if (at == other_links->count || other_links->at[at].key != each->key) return each->edge;
    }
    return 0;
}

static um_status refuse_change(const graph *in, size_t index) {
    return graph_fail(in, index, UM_ERROR_STALE,
                      "has changed too, and lies outside .part; push a part that holds it, or all");
}

static um_status require_rest_unchanged(const session *call, const plan *fresh) {
    const plan *old = call->mirror->plan;
    if (plan_root_offset(fresh) != plan_root_offset(old)) return refuse_change(&fresh->graph, 0);
    range_list was = {0};
    range_list now = {0};
    um_status status = ranges_of(&old->graph, LINKS_BY_SLOT, &was);
    if (status == UM_OK) status = ranges_of(&fresh->graph, LINKS_BY_SLOT, &now);
    if (status == UM_OK) {
        const size_t gained = find_unmatched(&call->route, &fresh->graph, &now, old, &was, false);
        const size_t lost = find_unmatched(&call->route, &old->graph, &was, fresh, &now, true);
        if (gained || lost)
            status =
                gained ? refuse_change(&fresh->graph, gained) : refuse_change(&old->graph, lost);
    }
    VECTOR_RELEASE(was);
    VECTOR_RELEASE(now);
    return status;
}

static um_status prepare(session *call, plan *fresh, image_map *map) {
    mirror *of = call->mirror;
    size_t added = 0;
    TRY(plan_lay_over(fresh, &of->plan->graph, &added));
    TRY(draw_map(of, fresh, added, map));
    TRY(plan_index(fresh));
    TRY(session_select(call, fresh));
    TRY(require_rest_unchanged(call, fresh));
    for (extent *each = map->at; each < map->at + map->count; each++)
        if (!each->memory) TRY(mirror_allocate(of, each->offset, each->size, fresh->align, each));
    return UM_OK;
}

um_status session_graft(session *call, plan *fresh) {
    image_map map = {0};
    const um_status status = prepare(call, fresh, &map);
    if (status == UM_OK) return session_adopt(call, fresh, &map);
    VECTOR_RELEASE(map);
    plan_destroy(fresh);
    return status;
}
