#include "mirror/amend.h"

#include "walk/walk.h"

/* The elements that a holder has scanned, as addresses. */
static span scanned_span(const table *in, size_t index) {
    const edge *holder = table_edge(in, index);
    const elements scanned = graph_scanned(&in->graph, index);
    const size_t size = holder->type->element->size;
    return (span){(uintptr_t)holder->target + scanned.first * size,
                  (scanned.end - scanned.first) * size};
}

/* Tells whether an edge must scan its elements, since no holder that stays has them all. If so, it
 * gives a doubted holder of the same objects, or NO_EDGE. */
static um_status needs_scan(survey *state, size_t index, bool *needs, size_t *twin) {
    const table *in = survey_table(state);
    const edge *own = table_edge(in, index);
    const um_type *item = own->type->element;
    const uintptr_t start = (uintptr_t)own->target;
    elements claimed = {0, type_count(item, own->live)};
    search around = {0};
    *needs = false;
    *twin = NO_EDGE;
    search_for(&around, &in->by_host, start, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(in, i);
        const fate its = *survey_fate(state, i);
        if (!(other->flags & EDGE_SCANNED) || other->type->element != item || its > FATE_KEPT)
            continue;
        const span scanned = scanned_span(in, i);
        const size_t lead = start - scanned.offset;
        if (its == FATE_DOUBTED && other->target == own->target && !graph_find_share(&in->graph, i))
            *twin = i;
        if (its != FATE_DOUBTED && lead < scanned.size && lead % item->size == 0 &&
            claimed.end <= (scanned.size - lead) / item->size)
            return UM_OK;
    }
    TRY(visited_claim(&state->leader.gpu.walk.scan.known, (uintptr_t)item, start,
                      element_size(item), &claimed));
    *needs = claimed.end > 0;
    return UM_OK;
}

static um_status make_holder(survey *state, size_t index, size_t kin, const frame *frames) {
    table_edge(survey_table(state), index)->flags |= EDGE_SCANNED;
    state->change.kin.at[index - state->change.first] = (uint32_t)kin;
    if (kin != NO_EDGE) *survey_fate(state, kin) = FATE_INHERITED;
    return survey_queue(&state->leader, index, frames);
}

static um_status take_on(survey *state, newcomer added, size_t *shared_under_up) {
    const table *in = survey_table(state);
    const edge *own = table_edge(in, added.index);
    bool needs = false;
    size_t kin = NO_EDGE;
    TRY(needs_scan(state, added.index, &needs, &kin));
    const frame *frames = walk_frames_of(&state->leader.gpu.walk, added.index);
    if (!needs && own->live > 0 && own->type->element->flags & UM_LOOKS_ABOVE) {
        turns_note_frames(&state->turns, frames);
        *shared_under_up = added.index;
    }
    if (!needs) return UM_OK;

    /* An array that has moved mostly holds the links that it held before. */
    if (kin == NO_EDGE && added.replaced != NO_EDGE && own->live > own->type->element->size &&
        *survey_fate(state, added.replaced) == FATE_DOUBTED &&
        table_edge(in, added.replaced)->flags & EDGE_SCANNED &&
        !graph_find_share(&in->graph, added.replaced))
        kin = added.replaced;
    return make_holder(state, added.index, kin, frames);
}

static um_status set_fate(survey *state, size_t index, fate given) {
    if (*survey_fate(state, index) == FATE_OUTSIDE) VECTOR_PUSH(state->touched, (uint32_t)index);
    *survey_fate(state, index) = given;
    return UM_OK;
}

static um_status add_copy(revision *change, const edge *of, size_t kin) {
    edge copy = *of;
    copy.flags &= ~(EDGE_INSIDE | EDGE_UNPLACED);
    edge_set_offset(&copy, 0);
    VECTOR_PUSH(change->next->graph.edges, copy);
    if (change->next == change->old) VECTOR_PUSH(change->kin, (uint32_t)kin);
    return UM_OK;
}

/* Adds an old edge again. Unless the old one is left in doubt, the copy inherits from it. */
static um_status renew(survey *state, size_t index, fate given) {
    const size_t copy = survey_table(state)->graph.edges.count;
    if (copy - state->change.first >= state->budget) return UM_ERROR_STALE;
    /* Its slot must not be read: that may lie outside the part, or in an array that has moved. */
    graph *own = &survey_table(state)->graph;
    TRY(table_keep_leads(survey_table(state)));
    if (own->leads.count > 0) {
        const ptrdiff_t lead = graph_lead(own, index);
        VECTOR_PUSH(own->leads, lead);
    }
    TRY(add_copy(&state->change, &own->edges.at[index], given == FATE_DOUBTED ? NO_EDGE : index));
    if (state->is_part && given != FATE_HELD) VECTOR_PUSH(state->met, (uint32_t)copy);
    return set_fate(state, index, given);
}

/* Another edge may lead to objects that have lost their holder, and must now scan them itself. With
 * is_final, those outside the part are looked for, which cannot. */
static um_status adopt_unheld(survey *state, size_t lost, bool is_final, bool *has_adopted) {
    const table *in = survey_table(state);
    if (!(table_edge(in, lost)->flags & EDGE_SCANNED)) return UM_OK;
    const um_type *item = table_edge(in, lost)->type->element;
    const span scanned = scanned_span(in, lost);
    search around = {0};
    /* A dependent is found by its start, which lies in a range of its own type. */
    uintptr_t first = scanned.offset;
    search_for(&around, &in->by_host, first, scanned.size - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;)
        if (table_edge(in, i)->type->element == item &&
            (uintptr_t)table_edge(in, i)->target < first)
            first = (uintptr_t)table_edge(in, i)->target;
    search_for(&around, &in->by_host, first, scanned.offset + scanned.size - 1 - first,
               FIND_RANGES | FIND_DEPENDENTS);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(in, i);
        const fate its = *survey_fate(state, i);
        if ((is_final ? its >= FATE_DOUBTED : its != FATE_KEPT) || !edge_has_range(other) ||
            other->type->element != item || other->flags & (EDGE_CLOSED | EDGE_INLINE) ||
            (other->flags & EDGE_SCANNED && !graph_find_share(&in->graph, i)) ||
            (uintptr_t)other->target + other->live <= scanned.offset)
            continue;
        bool needs = false;
        size_t twin = NO_EDGE;
        TRY(needs_scan(state, i, &needs, &twin));
        if (!needs) continue;
        const bool needs_frames = state->turns.has_rival_frames && item->flags & UM_LOOKS_ABOVE;
        if (is_final || needs_frames || other->flags & EDGE_SCANNED)
            return graph_fail(&in->graph, i, UM_ERROR_STALE,
                              "leads to objects whose other pointer the part has lost; push all");
        TRY(renew(state, i, FATE_DOUBTED));
        TRY(make_holder(state, in->graph.edges.count - 1, twin, state->turns.sole_frame));
        *has_adopted = true;
    }
    return UM_OK;
}

static um_status follow_newcomers(survey *state, um_status (*catch_up)(survey *),
                                  size_t *shared_under_up) {
    TRY(catch_up(state));
    for (size_t i = 0; i < state->newcomers.count; i++) {
        TRY(take_on(state, state->newcomers.at[i], shared_under_up));
        TRY(catch_up(state));
    }
    state->newcomers.count = 0;
    return UM_OK;
}

/* Lists the doubted edges and the inherited. */
static um_status list_gone(survey *state) {
    revision *change = &state->change;
    TRY(survey_list_doubted(state));
    for (size_t i = 0; i < change->kin.count; i++)
        if (change->kin.at[i] != NO_EDGE) VECTOR_PUSH(change->gone, change->kin.at[i]);
    return UM_OK;
}

/* A part meets the links of a shared object once for each way to it. */
static um_status require_agreement(survey *state) {
    const graph *of = &survey_table(state)->graph;
    range_list *links = &state->change.ranges;
    for (size_t i = 0; i < state->met.count; i++)
        VECTOR_PUSH(*links,
                    (range){.key = (uintptr_t)graph_slot(of, &of->edges.at[state->met.at[i]]),
                            .edge = state->met.at[i]});
    TRY(ranges_sort(links));
    return walk_refuse_disagreement(&state->leader.gpu.walk, links);
}

um_status amend_follow(survey *state, um_status (*catch_up)(survey *state)) {
    revision *change = &state->change;
    graph *of = &change->old->graph;
    size_t shared_under_up = NO_EDGE;
    TRY(follow_newcomers(state, catch_up, &shared_under_up));
    for (bool has_adopted = true; has_adopted;) {
        has_adopted = false;
        TRY(list_gone(state));
        for (size_t i = 0, lost = 0; i < change->gone.count; i++) {
            if (*survey_fate(state, change->gone.at[i]) == FATE_KEPT) continue;
            if (++lost > state->budget) return UM_ERROR_STALE;
            TRY(adopt_unheld(state, change->gone.at[i], false, &has_adopted));
            TRY(follow_newcomers(state, catch_up, &shared_under_up));
        }
    }
    for (size_t i = 0; !state->doubts_all && i < change->gone.count; i++)
        TRY(adopt_unheld(state, change->gone.at[i], true, NULL));
    for (size_t i = 0; i < change->gone.count; i++)
        if (*survey_fate(state, change->gone.at[i]) == FATE_DOUBTED)
            *survey_fate(state, change->gone.at[i]) = FATE_DROPPED;

    /* Only a walk of all can tell whether the parents of a shared object agree. */
    of->shares_under_up |= shared_under_up != NO_EDGE;
    if (!state->turns.has_rival_frames || change->kin.count + change->gone.count == 0) return UM_OK;
    if (shared_under_up != NO_EDGE)
        return graph_fail(of, shared_under_up, UM_ERROR_STALE,
                          "now shares an object that UM_UP measures; push all");
    if (!of->shares_under_up) return UM_OK;
    return state->doubts_all ? UM_ERROR_STALE : require_agreement(state);
}

static bool are_interchangeable(const edge *holder, const edge *other) {
    return other->target == holder->target && other->live == holder->live &&
           other->room == holder->room && other->type->kind == holder->type->kind &&
           other->type->element == holder->type->element && !edge_is_holder(other) &&
           !((other->type->flags ^ holder->type->flags) & (UM_IS_CONST | UM_IS_UNREAD));
}

bool amend_hand_over(survey *state) {
    table *in = survey_table(state);
    bool has_any = false;
    for (size_t k = 0; k < state->change.gone.count; k++) {
        const size_t lost = state->change.gone.at[k];
        if (!(table_edge(in, lost)->flags & EDGE_SCANNED)) continue;
        search around = {0};
        search_for(&around, &in->by_host, (uintptr_t)table_edge(in, lost)->target, 0,
                   FIND_DEPENDENTS);
        size_t heir = search_next(&around);
        while (heir != NO_EDGE &&
               (*survey_fate(state, heir) >= FATE_DOUBTED ||
                !are_interchangeable(table_edge(in, lost), table_edge(in, heir))))
            heir = search_next(&around);
        has_any |= heir != NO_EDGE && table_swap_links(in, lost, heir) == UM_OK;
    }
    return has_any;
}

static bool lies_in_kept_range(const revision *change, const edge *of) {
    search around = {0};
    search_for(&around, &change->old->by_host, (uintptr_t)of->target, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(change->old, i);
        if (revision_keeps(change, i) && !edge_is_retired(other) &&
            other->target + other->room >= of->target + of->room)
            return true;
    }
    return false;
}

typedef enum passage { RANGE_COMES, RANGE_GOES, RETIRED_ROOM_GOES } passage;

/* What becomes of an edge that overlaps or touches a range that comes or goes. Dependents are
 * placed anew. So are a part's other ranges, since it has no new table to fall back on if they must
 * move. */
static fate fate_beside(const survey *state, size_t index, const search *around, passage way) {
    const edge *other = table_edge(survey_table(state), index);
    const fate its = *survey_fate(state, index);
    const uintptr_t start = (uintptr_t)other->target;
    const bool only_touches = start == around->last || start + other->room == around->first;
    if (its > FATE_KEPT) return its;
    if (edge_is_retired(other)) return only_touches ? its : FATE_DROPPED;
    if (its == FATE_KEPT)
        return edge_is_dependent(other) ||
                       (state->is_part && !(only_touches && type_is_node(other->type)))
                   ? FATE_INHERITED
                   : its;
    /* A view may need retired room, but no range counts as inside it. */
    const bool needs_it = edge_has_range(other) ? way == RANGE_GOES && other->flags & EDGE_INSIDE
                                                : way != RANGE_COMES;
    return needs_it ? FATE_HELD : its;
}

static um_status renew_around(survey *state, span bytes, passage way) {
    const table *in = survey_table(state);
    search around = {0};
    search_for(&around, &in->by_host, bytes.offset, bytes.size, FIND_RANGES | FIND_DEPENDENTS);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const fate given = fate_beside(state, i, &around, way);
        edge *other = table_edge(in, i);
        if (given < FATE_DOUBTED && edge_has_range(other) && other->room == 0 && bytes.size > 0)
            other->flags |= EDGE_UNPLACED;
        if (given == *survey_fate(state, i)) continue;
        TRY(given == FATE_DROPPED ? set_fate(state, i, given) : renew(state, i, given));
        VECTOR_PUSH(state->change.gone, (uint32_t)i);
    }
    return UM_OK;
}

/* No byte is searched twice, however many of them share it. */
static um_status renew_around_added(survey *state) {
    revision *change = &state->change;
    TRY(ranges_of(&change->old->graph, change->first, FILLED_BY_ADDRESS, &change->ranges));
    uintptr_t reached = 0;
    for (size_t i = 0; i < change->ranges.count; i++) {
        const edge *added = table_edge(change->old, change->ranges.at[i].edge);
        const uintptr_t start = (uintptr_t)added->target;
        const uintptr_t end = start + added->room;
        if (end <= reached || lies_in_kept_range(change, added)) continue;
        const uintptr_t from = start > reached ? start : reached;
        reached = end;
        TRY(renew_around(state, (span){from, end - from}, RANGE_COMES));
    }
    return UM_OK;
}

/* An empty range need not lie with the one that starts at its address. So where one comes or goes,
 * a view that it may be the base of is placed anew. */
static um_status renew_views_at(survey *state, const edge *empty) {
    const table *in = survey_table(state);
    const uintptr_t address = (uintptr_t)empty->target;
    bool is_new = false;
    if (!edge_has_range(empty) || empty->room > 0) return UM_OK;
    TRY(visited_add(&state->leader.gpu.walk.scan.known, (uintptr_t)in, address, &is_new));
    search around = {0};
    search_for(&around, &in->by_host, address, 0, is_new ? FIND_DEPENDENTS : 0);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const um_type *type = table_edge(in, i)->type;
        const fate its = *survey_fate(state, i);
        if (type->kind != UM_KIND_VIEW || !type->base || its > FATE_KEPT) continue;
        TRY(renew(state, i, its == FATE_KEPT ? FATE_INHERITED : FATE_HELD));
        VECTOR_PUSH(state->change.gone, (uint32_t)i);
    }
    return UM_OK;
}

static um_status renew_views_of_empties(survey *state) {
    const revision *change = &state->change;
    const graph *of = &change->old->graph;
    if (!(of->root_link.element->flags & UM_REACHES_VIEW)) return UM_OK;
    for (size_t i = change->first; i < of->edges.count; i++)
        TRY(renew_views_at(state, &of->edges.at[i]));
    for (size_t i = 0; i < change->gone.count; i++)
        TRY(renew_views_at(state, &of->edges.at[change->gone.at[i]]));
    return UM_OK;
}

/* A view is found by its base, which tells nothing of the other ranges that it needs. */
static um_status renew_crossing_views(survey *state) {
    revision *change = &state->change;
    table *in = change->old;
    if (in->lacks_crossings || change->gone.count == 0 ||
        !(in->graph.root_link.element->flags & UM_REACHES_VIEW))
        return UM_OK;
    bool has_any = false;
    for (size_t i = 0; i < change->first; i++) {
        if (!table_view_crosses(in, table_edge(in, i))) continue;
        has_any = true;
        const fate its = *survey_fate(state, i);
        if (its > FATE_KEPT) continue;
        TRY(renew(state, i, its == FATE_KEPT ? FATE_INHERITED : FATE_HELD));
        VECTOR_PUSH(change->gone, (uint32_t)i);
    }
    in->lacks_crossings = !has_any;
    return UM_OK;
}

um_status amend_conclude(survey *state) {
    revision *change = &state->change;
    const table *in = change->old;
    TRY(renew_around_added(state));
    for (size_t i = 0; i < change->gone.count; i++) {
        const edge *gone = table_edge(in, change->gone.at[i]);
        if (edge_has_range(gone) && (gone->flags & (EDGE_INSIDE | EDGE_UNPLACED)) != EDGE_INSIDE)
            TRY(renew_around(state, (span){(uintptr_t)gone->target, gone->room},
                             edge_is_retired(gone) ? RETIRED_ROOM_GOES : RANGE_GOES));
    }
    TRY(renew_views_of_empties(state));
    TRY(renew_crossing_views(state));
    return amend_keep_viewed_rooms(change);
}

/* `added` has for each added range its start, and as its length the farthest end so far. */
static um_status keep_room_at(revision *change, uintptr_t address, const range_list *added,
                              visited *kept) {
    const size_t after = ranges_find(added, address + 1);
    if (after > 0 && added->at[after - 1].length >= address) return UM_OK;
    const table *old = change->old;
    size_t retired = NO_EDGE;
    search around = {0};
    search_for(&around, &old->by_host, address, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        if (revision_keeps(change, i) && table_edge(old, i)->room > 0) return UM_OK;
        if (edge_is_retired(table_edge(old, i))) retired = i;
    }
    bool is_new = false;
    if (retired != NO_EDGE) TRY(visited_add(kept, 1, retired * 8, &is_new));
    if (!is_new) return UM_OK;
    change->next->retired_count += change->next != old;
    return add_copy(change, table_edge(old, retired), NO_EDGE);
}

static um_status keep_viewed_rooms(revision *change, range_list *added, visited *kept) {
    const graph *of = &change->next->graph;
    TRY(ranges_of(of, change->first, FILLED_BY_ADDRESS, added));
    uintptr_t farthest = 0;
    for (size_t i = 0; i < added->count; i++) {
        range *each = &added->at[i];
        if (each->key + range_room(of, each) > farthest)
            farthest = each->key + range_room(of, each);
        each->length = farthest;
    }
    for (size_t i = change->first; i < of->edges.count; i++) {
        const edge view = of->edges.at[i];
        /* One that equals its base goes wherever that does, even if it is empty. */
        if (view.type->kind != UM_KIND_VIEW || (view.type->base && view.live + view.room == 0))
            continue;
        TRY(keep_room_at(change, edge_base(&view), added, kept));
        TRY(keep_room_at(change, (uintptr_t)view.target, added, kept));
    }
    return UM_OK;
}

um_status amend_keep_viewed_rooms(revision *change) {
    if (!change->old || change->old->retired_count == 0) return UM_OK;
    range_list added = {0};
    visited kept;
    visited_begin(&kept);
    const um_status status = keep_viewed_rooms(change, &added, &kept);
    visited_end(&kept);
    VECTOR_RELEASE(added);
    return status;
}
