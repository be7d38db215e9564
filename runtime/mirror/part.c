#include "mirror/part.h"

/* So few edges cost no more to look at than a copy does to start. */
enum { FEW_EDGES = 256, JOINED_GAP = 512 };

static const edge *edge_of(const part *state, size_t index) {
    return table_edge(survey_table(&state->survey), index);
}

/* ---- Doubting ---- */

static um_status doubt(survey *state, size_t index, fate given) {
    if (*survey_fate(state, index) != FATE_OUTSIDE) return UM_OK;
    VECTOR_PUSH(state->touched, (uint32_t)index);
    *survey_fate(state, index) = given;
    return UM_OK;
}

/* The links of a holder that lie in these bytes of it, with a tail whose struct does. */
static um_status doubt_links(survey *state, size_t holder, size_t from, size_t end,
                             order_cursor *at) {
    const table *in = survey_table(state);
    const char *items = table_edge(in, holder)->target;
    order_seek_link(&in->by_parent, holder, from, at);
    for (size_t i; (i = order_edge(&in->by_parent, *at)) != NO_EDGE;
         order_step(&in->by_parent, at)) {
        const edge *link = table_edge(in, i);
        if (link->parent != holder || link->slot > end) break;
        if (link->type->kind == UM_KIND_TAIL ? link->target < items + from : link->slot == end)
            continue;
        if (link->type->kind == UM_KIND_TAIL && link->target + link->live > items + end)
            end = (size_t)(link->target - items) + link->live;
        TRY(doubt(state, i, FATE_DOUBTED));
    }
    return UM_OK;
}

static um_status doubt_below(part *state, const entry *within) {
    survey *all = &state->survey;
    size_t holder = within->index;
    if (edge_of(state, holder)->type->kind == UM_KIND_TAIL) holder = edge_of(state, holder)->parent;
    const char *items = edge_of(state, holder)->target;
    order_cursor at = {0};
    size_t next = all->touched.count;
    TRY(doubt_links(all, holder, (size_t)(within->start - items), (size_t)(within->end - items),
                    &at));
    for (; next < all->touched.count; next++)
        if (edge_is_holder(edge_of(state, all->touched.at[next])))
            TRY(doubt_links(all, all->touched.at[next], 0, MAX_RANGE_SIZE, &at));
    return UM_OK;
}

/* ---- The way to an entry ---- */

static um_status scan_focus(walker *walk, size_t index, const char *items, const frame *frames) {
    elements which = graph_scanned(walk->graph, index);
    scan_narrow(&walk->scan, walk_edge(walk, index)->type->element, items, &which.first,
                &which.end);
    return walk_scan(walk, index, items, which, frames);
}

static void focus_on_next_step(part *state) {
    scanner *scan = &state->survey.leader.gpu.walk.scan;
    const edge *next = edge_of(state, state->way.at[state->way.count - 1]);
    scan->focus = next->type->kind == UM_KIND_TAIL
                      ? next->target
                      : graph_slot(&survey_table(&state->survey)->graph, next);
    scan->focus_end = scan->focus + 1;
}

/* Scans the goal's bytes. An inline holder needs the scope of its slot. */
static um_status arrive(part *state, const char *slot, const frame *frames) {
    survey *all = &state->survey;
    walker *walk = &all->leader.gpu.walk;
    const entry *goal = state->goal;
    const edge own = *edge_of(state, goal->index);
    const size_t lead = (size_t)(goal->start - own.target);
    const char *items =
        all->shadow ? shadow_at(all->shadow, edge_offset(&own) + lead) - lead : own.target;
    lengths size = {own.live, own.live};
    if (all->shadow && type_is(own.type, KINDS_SENTINEL) &&
        (!scan_sentinel(&walk->scan, own.type, items, own.live, &size) || size.live != own.live))
        return UM_ERROR_STALE;
    turns_note_frames(&all->turns, frames);
    if (!edge_is_holder(&own) || !(own.type->element->flags & UM_HAS_LINKS)) return UM_OK;
    TRY(doubt_below(state, goal));

    const size_t holder = walk->holder;
    const char *holder_items = walk->items;
    const frame *inherited = walk->scan.inherited;
    const unsigned depth = walk->scan.depth;
    walk->scan.focus = items + lead;
    walk->scan.focus_end = items + (goal->end - own.target);
    state->goal = NULL;
    if (own.type->kind == UM_KIND_TAIL) {
        walk->items += items - own.target;
        slot += items - own.target;
    }
    if (!(own.flags & EDGE_INLINE)) walk->scan.depth = 0;
    TRY(own.flags & EDGE_INLINE ? walk_scan_inline(walk, goal->index, slot, items)
                                : scan_focus(walk, goal->index, items, frames));
    state->goal = goal;
    walk->holder = holder;
    walk->items = holder_items;
    walk->scan.inherited = inherited;
    walk->scan.depth = depth;
    return UM_OK;
}

/* The way is always confirmed on the host. */
static bool matches_host(survey *state, size_t index, const char *slot, const frame **frames) {
    shadow *copy = state->shadow;
    state->shadow = NULL;
    const bool is_same = survey_matches(&state->leader, index, slot, frames);
    state->shadow = copy;
    return is_same;
}

static um_status meet_on_way(part *state, const um_type *type, const char *slot) {
    survey *all = &state->survey;
    walker *walk = &all->leader.gpu.walk;
    if (state->has_stepped) return UM_OK;
    const size_t next = state->way.at[state->way.count - 1];
    const edge *wanted = edge_of(state, next);
    const bool is_next = wanted->type == type && wanted->slot == (size_t)(slot - walk->items);
    if (!is_next && (type->kind != UM_KIND_TAIL || slot > walk->scan.focus)) return UM_OK;
    const size_t index = is_next ? next : survey_find(&all->leader, type, slot);
    const frame *frames = walk->scan.inherited;
    if (index == NO_EDGE || !matches_host(all, index, slot, &frames)) {
        /* Admitting it anew names a block that was freed or has shrunk. */
        if (heap_is_known && link_target(&walk->scan, type, slot))
            TRY(walk_add_link(walk, type, slot));
        return survey_refuse(all, index == NO_EDGE ? next : index);
    }
    if (!is_next) return walk_scan_inline(walk, index, slot, edge_of(state, index)->target);

    TRY(doubt(all, index, FATE_CONFIRMED));
    if (--state->way.count == 0) {
        TRY(arrive(state, slot, frames));
    } else if (wanted->flags & EDGE_INLINE) {
        focus_on_next_step(state);
        return walk_scan_inline(walk, index, slot, wanted->target);
    }
    state->frames = frames;
    state->has_stepped = true;
    return UM_OK;
}

/* It starts from the nearest holder that is confirmed, unless there are frames to gather. */
static um_status travel(part *state, const entry *goal) {
    survey *all = &state->survey;
    walker *walk = &all->leader.gpu.walk;
    size_t at = goal->index;
    state->way.count = 0;
    for (; at > 0; at = edge_of(state, at)->parent) {
        if (at != goal->index && *survey_fate(all, at) == FATE_CONFIRMED &&
            edge_of(state, at)->flags & EDGE_SCANNED && walk->scan.frame_count == 0)
            break;
        VECTOR_PUSH(state->way, (uint32_t)at);
    }
    state->goal = goal;
    state->frames = NULL;
    if (at == 0) TRY(survey_root(all, &state->frames));
    TRY(doubt(all, at, FATE_CONFIRMED));
    if (state->way.count == 0) TRY(arrive(state, NULL, state->frames));
    while (state->way.count > 0) {
        at = edge_of(state, state->way.at[state->way.count - 1])->parent;
        focus_on_next_step(state);
        state->has_stepped = false;
        TRY(scan_focus(walk, at, edge_of(state, at)->target, state->frames));
        if (!state->has_stepped) return survey_refuse(all, state->way.at[state->way.count - 1]);
    }
    state->goal = NULL;
    walk->scan.focus = NULL;
    return UM_OK;
}

/* ---- Links ---- */

/* Each link of an entered holder is met once, however the entries overlap. */
static um_status note_link(walker *walk, const um_type *type, const char *slot, bool *is_new) {
    const uintptr_t tag = ((walk->holder + 1) * UINT64_C(0x9E3779B97F4A7C15) + (uintptr_t)type) | 1;
    return visited_add(&walk->scan.known, tag, (uintptr_t)slot, is_new);
}

static um_status meet_link(scanner *scan, const um_type *type, const char *slot) {
    part *state = (part *)((surveyor *)scan)->all;
    walker *walk = (walker *)scan;
    if (scan != &state->survey.leader.gpu.walk.scan) return survey_link(scan, type, slot);
    if (state->goal) return meet_on_way(state, type, slot);
    bool is_new = true;
    if (state->survey.doubts_all) {
        const size_t index = survey_find(&state->survey.leader, type, slot);
        if (index != NO_EDGE) state->survey.leader.guess = index;
        if (index == NO_EDGE) TRY(note_link(walk, type, slot, &is_new));
        const bool is_outside =
            index == NO_EDGE ? is_new : *survey_fate(&state->survey, index) < FATE_KEPT;
        return is_outside ? survey_link(scan, type, slot) : UM_OK;
    }
    const char *focus = scan->focus;
    const char *end = scan->focus_end;
    if (!focus) return survey_link(scan, type, slot);
    if (type->kind == UM_KIND_TAIL ? (const char *)scan->scope.self < focus || slot > end
                                   : slot + type->size <= focus || slot >= end)
        return UM_OK;
    if (type->kind != UM_KIND_TAIL && (slot < focus || slot + type->size > end)) {
        text cause = {0};
        graph_add_path(walk->graph, walk->holder, (size_t)(slot - walk->items), type, &cause);
        text_add(&cause, " is cut in two by the part; give all of it, or none");
        return fail_with(UM_ERROR_ARGUMENT, &cause);
    }
    TRY(note_link(walk, type, slot, &is_new));
    scan->focus = NULL;
    if (is_new) TRY(survey_link(scan, type, slot));
    scan->focus = focus;
    return UM_OK;
}

/* ---- Entries ---- */

static um_status enter(part *state, entry goal) {
    const edge *own = edge_of(state, goal.index);
    const char *items = own->target + table_head(survey_table(&state->survey), own);
    const char *room_end = own->target + own->room;
    if (goal.start < items) goal.start = items;
    if (goal.end > room_end) goal.end = room_end;
    if (goal.start >= goal.end || edge_is_retired(own) ||
        *survey_fate(&state->survey, goal.index) >= FATE_DOUBTED)
        return UM_OK;
    const uintptr_t tag = ((goal.index + 1) << 36 ^ (uintptr_t)(goal.end - goal.start) << 1) | 1;
    bool is_new = false;
    TRY(visited_add(&state->survey.leader.gpu.walk.scan.known, tag, (uintptr_t)goal.start,
                    &is_new));
    if (!is_new) return UM_OK;
    state->needs_all |=
        type_is_read(own->type->element,
                     (span){(size_t)(goal.start - items), (size_t)(goal.end - goal.start)}, true);
    VECTOR_PUSH(state->entries, goal);
    return travel(state, &goal);
}

/* A struct is entered before its tail, which it may bring into the part. */
static um_status enter_around(part *state, search *around, const edge *shared, entry bytes) {
    const table *in = survey_table(&state->survey);
    const bool is_placed = shared < table_edge(in, state->survey.change.first);
    const uintptr_t start = (uintptr_t)bytes.start + (is_placed ? edge_shift(shared) : 0);
    bool has_tail = false;
    for (int pass = 0; pass <= has_tail; pass++) {
        search_for(around, is_placed ? &in->by_offset : &in->by_host, start,
                   (size_t)(bytes.end - bytes.start) - 1, FIND_RANGES);
        while ((bytes.index = search_next(around)) != NO_EDGE) {
            const bool is_tail = edge_of(state, bytes.index)->type->kind == UM_KIND_TAIL;
            has_tail |= is_tail;
            if (is_tail == pass) TRY(enter(state, bytes));
        }
    }
    return UM_OK;
}

um_status part_catch_up(survey *state) {
    part *own = (part *)state;
    search around = {0};
    for (;;) {
        TRY(survey_drain(state));
        if (own->reached == state->met.count) return UM_OK;
        for (const size_t end = state->met.count; own->reached < end; own->reached++) {
            const edge *met = edge_of(own, state->met.at[own->reached]);
            if (edge_has_range(met) && met->room > 0)
                TRY(enter_around(own, &around, met,
                                 (entry){0, met->target, met->target + met->room}));
        }
    }
}

static bool is_read_from_outside(const part *state, const char *start, const char *end) {
    const table *in = survey_table(&state->survey);
    uintptr_t first = (uintptr_t)start;
    search around = {0};
    for (unsigned classes = FIND_RANGES; classes;
         classes = classes == FIND_RANGES ? FIND_READ_THROUGH : 0) {
        search_for(&around, &in->by_host, first, (uintptr_t)end - 1 - first, classes);
        for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
            const edge *other = table_edge(in, i);
            const um_type *item = other->type->element;
            if (*survey_fate(&state->survey, i) >= FATE_DOUBTED || edge_is_retired(other) ||
                (edge_has_range(other) && other->target + other->room <= start))
                continue;
            /* A view may be indexed, as far as the range that it points into goes. */
            if ((uintptr_t)other->target < first) first = (uintptr_t)other->target;
            if (i == 0 || other->type->flags & UM_IS_UNREAD) continue;
            const char *from = start > other->target ? start : other->target;
            if (!item || item->kind != UM_KIND_STRUCT ||
                (from < end &&
                 type_is_read(item, (span){(size_t)(from - other->target), (size_t)(end - from)},
                              false)))
                return true;
        }
    }
    return false;
}

static bool is_read(const part *state, const char *start, const char *end) {
    return start < end && (side_reads_overlap(state->survey.aside, start, end) ||
                           (edge_of(state, 0)->type->element->flags & UM_REACHES_INDIRECT &&
                            is_read_from_outside(state, start, end)));
}

void part_find_readers(part *state) {
    const survey *all = &state->survey;
    state->needs_all = state->needs_all || is_read(state, state->first.start, state->first.end) ||
                       !side_reads_are_current(all->aside);
    for (size_t i = 0; !state->needs_all && i < all->met.count; i++) {
        const edge *met = edge_of(state, all->met.at[i]);
        state->needs_all =
            edge_has_range(met) && is_read(state, met->target, met->target + met->room);
    }
}

um_status part_check_rest(part *state) {
    survey *all = &state->survey;
    __typeof__(all->change.gone) gone = all->change.gone;
    all->change.gone = (__typeof__(gone)){0};
    all->mode = SURVEY_CHECKS;
    all->met_fate = FATE_CONFIRMED;
    um_status status = survey_all(all);
    if (status == UM_OK) status = survey_require_all_met(all);
    for (size_t i = 0; i < all->change.gone.count; i++)
        *survey_fate(all, all->change.gone.at[i]) = FATE_CONFIRMED;
    VECTOR_RELEASE(all->change.gone);
    all->change.gone = gone;
    return status;
}

/* ---- Beginning and ending ---- */

static void begin(part *state, const session *call, survey_mode mode, shadow *copy) {
    survey_begin(&state->survey, call, mode, copy);
    state->survey.leader.gpu.walk.client.link = meet_link;
    state->survey.is_part = true;
    memset(&state->first, 0, sizeof *state - offsetof(part, first));
    state->is_pushed = mode == SURVEY_AMENDS;
    if (state->is_pushed)
        state->survey.complaint =
            "has changed too, and lies outside the part; push a part that holds it, or all";
}

um_status part_begin(part *state, const session *call, survey_mode mode) {
    const table *in = call->mirror->table;
    begin(state, call, mode, NULL);
    const part_request *asked = &call->part;
    state->needs_all = (asked->is_range && in->graph.edges.count <= FEW_EDGES) ||
                       call->context.address != call->mirror->record.context.address;
    if (!asked->is_range && asked->count == 0) return UM_OK;
    TRY(entry_find(in, asked, &state->first));
    if (state->first.start == state->first.end) return UM_OK;
    search around = {0};
    TRY(enter_around(state, &around, table_edge(in, state->first.index), state->first));
    return part_catch_up(&state->survey);
}

um_status part_replay(part *state, const session *call, const part *host, shadow *copy) {
    begin(state, call, SURVEY_CHECKS, copy);
    for (size_t i = 0; i < host->entries.count; i++) TRY(travel(state, &host->entries.at[i]));
    survey *all = &state->survey;
    TRY(survey_drain(all));
    TRY(survey_require_all_met(all));
    /* A link that lies on the way to an entry is never doubted, though it may be the part's too. */
    for (const uint32_t *met = all->met.at; met < VECTOR_END(all->met); met++)
        if (*survey_fate(all, *met) == FATE_CONFIRMED) *survey_fate(all, *met) = FATE_KEPT;
    for (const uint32_t *had = host->survey.met.at; had < VECTOR_END(host->survey.met); had++)
        if (*survey_fate(all, *had) == FATE_CONFIRMED) return survey_refuse(all, *had);
    return UM_OK;
}

void part_end(part *state) {
    survey_end(&state->survey);
    VECTOR_RELEASE(state->entries);
    VECTOR_RELEASE(state->way);
}

/* ---- Spans ---- */

/* One copy across a small gap is quicker than two, if no other range lies in it. */
static bool may_join(const part *state, search *around, size_t end, size_t next,
                     const space *memory) {
    const table *in = survey_table(&state->survey);
    if (next <= end) return true;
    /* A push must spare what is in no table: orphans, and any whole grain of a nursery. */
    if (state->is_pushed &&
        (memory->has_orphans || (next - end > UM_GRAIN_ && space_extent(memory, next)->is_nursery)))
        return false;
    if (next - end > JOINED_GAP || space_extent(memory, end - 1) != space_extent(memory, next))
        return false;
    search_for(around, &in->by_offset, end, next - end - 1, FIND_RANGES);
    for (size_t i; (i = search_next(around)) != NO_EDGE;)
        if (edge_offset(table_edge(in, i)) + table_edge(in, i)->room > end) return false;
    return true;
}

static um_status list_spans(const part *state, range_list *list, const space *memory,
                            span_list *spans) {
    const survey *all = &state->survey;
    const edge *named = edge_of(state, state->first.index);
    TRY(VECTOR_RESERVE(*list, all->met.count + 1));
    list->at[list->count++] = (range){.key = (uintptr_t)state->first.start + edge_shift(named),
                                      .length = (size_t)(state->first.end - state->first.start)};
    for (size_t i = 0; i < all->met.count; i++) {
        const size_t index = all->met.at[i];
        const edge *met = edge_of(state, index);
        if (edge_has_range(met) &&
            (index >= all->change.first || revision_keeps(&all->change, index)))
            list->at[list->count++] = (range){.key = edge_offset(met), .length = met->room};
    }
    TRY(ranges_sort(list));
    search around = {0};
    size_t end = 0;
    for (const range *each = list->at; each < list->at + list->count; each++) {
        if (each->length == 0) continue;
        if (spans->count == 0 || !may_join(state, &around, end, each->key, memory))
            VECTOR_PUSH(*spans, (span){each->key, 0});
        if (each->key + each->length > end) end = each->key + each->length;
        spans->at[spans->count - 1].size = end - spans->at[spans->count - 1].offset;
    }
    return UM_OK;
}

um_status part_list_spans(const part *state, route *way) {
    range few[8];
    range_list list;
    VECTOR_ON(list, few);
    const um_status status = list_spans(state, &list, way->space, &way->parts);
    VECTOR_RELEASE(list);
    return status;
}
