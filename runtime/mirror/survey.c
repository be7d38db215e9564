#include "mirror/survey.h"

#include "walk/crew.h"
#include "walk/simple.h"

enum { WIDE_WORK = 2 * TURN_WORK, NODES_AT_ONCE = 32 };

/* A thread's answer for an element that the leader must look at. It never reaches the user. */
static const um_status differs = UM_ERROR_STALE;

static um_status admit_mirrored(walker *walk, size_t index, size_t *room) {
    const bool is_outward = type_is(walk_edge(walk, index)->type, KINDS_OUTWARD);
    return (is_outward ? admit_usable : admit_readable)(walk, index, room);
}

const walk_rules mirror_rules = {.admit = admit_mirrored,
                                 .passes_host = true,
                                 .kinds = KINDS_IN_SLOT,
                                 .walker_size = sizeof(gpu_walker),
                                 .merge = gpu_walk_merge};

static bool is_leader(const surveyor *self) {
    return self == &self->all->leader;
}

um_status survey_refuse(const survey *state, size_t index) {
    return graph_fail(&survey_table(state)->graph, index, UM_ERROR_STALE, "%s", state->complaint);
}

/* ---- Turns ---- */

static inline void look_ahead(const survey *state, size_t index) {
    const edge *coming = table_edge(survey_table(state), index);
    if (coming->flags & EDGE_SCANNED) edge_prefetch(coming, survey_items(state, coming));
}

/* A thread goes on with what it finds, unless that is much, or others have nothing to do. */
static um_status end_run(surveyor *self) {
    turn_queue *shared = &self->all->turns;
    const turn ended = self->run;
    self->run = (turn){0};
    if (ended.work == 0) return UM_OK;
    if (is_leader(self)) return turns_add(shared, ended);
    if (self->own_count > 0 && turn_absorb(&self->own[self->own_count - 1], ended)) return UM_OK;
    if (self->own_count == sizeof self->own / sizeof *self->own ||
        (self->own_count > 0 && turns_are_wanted(shared))) {
        TRY(turns_share(shared, self->own, self->own_count));
        self->own_count = 0;
    }
    self->own[self->own_count++] = ended;
    return UM_OK;
}

um_status survey_queue(surveyor *self, size_t index, const frame *frames) {
    const elements all = graph_scanned(self->gpu.walk.graph, index);
    const size_t count = all.end - all.first;
    turn *run = &self->run;
    if (run->end != index || run->frames != frames || run->work + count > TURN_WORK) {
        TRY(end_run(self));
        *run = (turn){.first = (uint32_t)index, .frames = frames};
    }
    /* The next turn may be too short to look ahead in. */
    if (run->work < PREFETCH_DISTANCE) look_ahead(self->all, index);
    run->end = (uint32_t)index + 1;
    run->work += count;
    for (size_t i = all.first; count > TURN_WORK && i < all.end; i += TURN_WORK) {
        const size_t end = i + TURN_WORK < all.end ? i + TURN_WORK : all.end;
        *run = (turn){(uint32_t)index, (uint32_t)index + 1, end - i, {i, end}, frames};
        TRY(end_run(self));
    }
    return UM_OK;
}

/* ---- Links ---- */

__attribute__((noinline)) static size_t seek_link(surveyor *self, const um_type *type,
                                                  size_t parent, size_t offset) {
    const order *links = &survey_table(self->all)->by_parent;
    order_seek_link(links, parent, offset, &self->link);
    for (size_t i; (i = order_edge(links, self->link)) != NO_EDGE; order_step(links, &self->link)) {
        const edge *known = walk_edge(&self->gpu.walk, i);
        if (known->parent != parent || known->slot != offset) break;
        if (known->type != type) continue;
        self->guess = i + 1;
        return i;
    }
    return NO_EDGE;
}

__attribute__((always_inline)) static inline size_t find_link(surveyor *self, const um_type *type,
                                                              const char *slot) {
    const walker *walk = &self->gpu.walk;
    const revision *change = &self->all->change;
    const size_t parent =
        walk->holder < change->first ? walk->holder : change->kin.at[walk->holder - change->first];
    const size_t offset = (size_t)(slot - walk->items);
    const edge *known = walk_edge(walk, self->guess);
    const bool is_guessed = self->guess < change->first && known->type == type &&
                            known->parent == parent && known->slot == offset && parent != NO_EDGE;
    return is_guessed ? self->guess++ : seek_link(self, type, parent, offset);
}

size_t survey_find(surveyor *self, const um_type *type, const char *slot) {
    return find_link(self, type, slot);
}

/* As much as admitting it anew would find out. */
static bool admits_again(surveyor *self, const edge *of, const frame **frames) {
    scanner *scan = &self->gpu.walk.scan;
    place where;
    if (type_is(of->type, KINDS_OUTWARD) && self->all->mode == SURVEY_AMENDS)
        return admit_would_use(&self->gpu, of);
    if (of->flags & EDGE_IN_UM) {
        place_in_um(of->target, &where);
        if (where.kind != PLACE_UM || !edge_has_range(of)) return where.kind == PLACE_UM;
        if (!place_is_readable(&where) || of->room > where.room) return false;
        return !where.copy || !where.copy->context.address ||
               scan_push_frame(scan, frames, 0, &where.copy->context) == UM_OK;
    }
    if (of->flags & EDGE_CLOSED) return true;
    if (place_of(&scan->known, of->target, &where) != UM_OK) return false;
    if (heap_is_known && place_is_plain(&where)) return admits_from_heap(&scan->known, of, &where);
    if (where.kind != PLACE_HOST)
        return where.kind == PLACE_CUDA && place_is_readable(&where) && of->room <= where.room;
    const uintptr_t page = (uintptr_t)of->target >> HOST_PAGE_SHIFT;
    self->known_pages[page % KNOWN_PAGES] = (uint32_t)page + 1;
    return of->room < LONG_RANGE ||
           (place_of(&scan->known, of->target + of->room - 1, &where) == UM_OK &&
            where.kind == PLACE_HOST);
}

static inline bool is_in_known_page(const surveyor *self, const edge *of) {
    return page_is_known(self->known_pages, of->target) && of->room < LONG_RANGE;
}

static inline bool is_still_there(surveyor *self, const edge *of, const frame **frames) {
    const bool is_known =
        self->all->shadow || (is_in_known_page(self, of) && !type_is(of->type, KINDS_OUTWARD));
    return (is_known && !(of->flags & EDGE_IN_UM)) || admits_again(self, of, frames);
}

__attribute__((always_inline)) static inline bool matches(surveyor *self, const edge *known,
                                                          const char *slot, link_value link,
                                                          const frame **frames) {
    scanner *scan = &self->gpu.walk.scan;
    const um_type *type = known->type;
    if (type_is_shifted(type)) {
        const graph *in = self->gpu.walk.graph;
        const char *pointer = link.target;
        if (!link_shift(scan, type, &link) ||
            pointer != shift_pointer(link.target, graph_lead(in, (size_t)(known - in->edges.at))))
            return false;
    }
    const bool compares_target = !self->all->shadow || type_is(type, KINDS_OUTWARD);
    if (compares_target && link.target != known->target) return false;
    if (known->flags & EDGE_UNPLACED && self->all->mode == SURVEY_AMENDS) return false;
    if (!is_still_there(self, known, frames) || !link_measure(scan, type, slot, &link))
        return false;
    if (type_is(type, KINDS_SENTINEL)) {
        if (type->capacity && link.size.room != known->room) return false;
        link.size.room = known->live;
        if (!scan_sentinel(scan, type, link.target, known->live, &link.size)) return false;
        link.size.room = known->room;
    }
    return link.size.live == known->live && link.size.room == known->room;
}

bool survey_matches(surveyor *self, size_t index, const char *slot, const frame **frames) {
    const edge *known = walk_edge(&self->gpu.walk, index);
    const link_value link = {.target = link_target(&self->gpu.walk.scan, known->type, slot)};
    return link.target && matches(self, known, slot, link, frames);
}

/* If the link that was expected has become NULL, that is the first difference. */
static size_t first_difference(const survey *state, size_t expected, size_t added) {
    const walker *walk = &state->leader.gpu.walk;
    if (expected >= state->change.first) return added;
    const edge *other = walk_edge(walk, expected);
    const bool has_gone =
        other->type && edge_is_relocated(other) && other->parent == walk->holder &&
        other->slot < walk_edge(walk, added)->slot && !scan_pointer(walk->items + other->slot);
    return has_gone ? expected : added;
}

__attribute__((noinline)) static um_status
add_link(survey *state, const um_type *type, const char *slot, size_t replaced, size_t expected) {
    walker *walk = &state->leader.gpu.walk;
    const size_t index = walk->graph->edges.count;
    if (state->shadow) return differs;
    TRY(walk_add_link(walk, type, slot));
    if (state->mode == SURVEY_CHECKS)
        return survey_refuse(state, first_difference(state, expected, index));
    if (index - state->change.first >= state->budget) return differs;
    VECTOR_PUSH(state->change.kin, NO_EDGE);
    if (!state->doubts_all) VECTOR_PUSH(state->met, (uint32_t)index);
    const edge *added = walk_edge(walk, index);
    if (walk_will_scan(walk, added))
        VECTOR_PUSH(state->newcomers, (newcomer){(uint32_t)index, (uint32_t)replaced});
    if (!(added->flags & EDGE_INLINE)) return UM_OK;
    if (replaced != NO_EDGE && *survey_fate(state, replaced) == FATE_DOUBTED) {
        *survey_fate(state, replaced) = FATE_INHERITED;
        state->change.kin.at[index - state->change.first] = (uint32_t)replaced;
    }
    return walk_scan_inline(walk, index, slot, added->target);
}

um_status survey_link(scanner *scan, const um_type *type, const char *slot) {
    surveyor *self = (surveyor *)scan;
    survey *all = self->all;
    walker *walk = &self->gpu.walk;
    const link_value link = {.target = link_target(scan, type, slot)};
    if (!link.target) return UM_OK;
    const size_t expected = self->guess;
    const size_t index = find_link(self, type, slot);
    const frame *frames = scan->inherited;
    if (index == NO_EDGE || *survey_fate(all, index) >= FATE_DROPPED ||
        !matches(self, walk_edge(walk, index), slot, link, &frames))
        return is_leader(self) ? add_link(all, type, slot, index, expected) : differs;

    const edge *known = walk_edge(walk, index);
    if (known->flags & EDGE_IN_UM && index + PREFETCH_DISTANCE < all->change.first)
        block_prefetch(known[PREFETCH_DISTANCE].target);
    if (!all->doubts_all) VECTOR_PUSH(all->met, (uint32_t)index);
    /* One that lies on the way to the part is entered as any other range outside it is. */
    if (!all->doubts_all && *survey_fate(all, index) < FATE_DOUBTED) return UM_OK;
    if (*survey_fate(all, index) == FATE_DOUBTED) {
        *survey_fate(all, index) = all->met_fate;
        if (known->flags & EDGE_SCANNED)
            TRY(survey_queue(self, index, frames));
        else if (self->run.end == index)
            self->run.end++;
    }
    if (!(known->flags & EDGE_INLINE)) return UM_OK;
    return walk_scan_inline(walk, index, slot,
                            shift_pointer(link.target, -graph_lead(walk->graph, index)));
}

/* ---- A short cut for nodes and rows ---- */

static inline bool has_length(um_scope *scope, const um_type *link, size_t size) {
    scope->fault = UM_FAULT_NONE;
    const int64_t count = link->length(scope);
    size_t found = 0;
    return !scope->fault && count >= 0 &&
           !__builtin_mul_overflow(count, link->element->size, &found) && found == size;
}

/* Whether the edge still lies in a block of um's that the host can read, and that has no context.
 */
static inline bool is_in_plain_block(const survey *all, const edge *of) {
    if (of + PREFETCH_DISTANCE < table_edge(survey_table(all), all->change.first))
        block_prefetch(of[PREFETCH_DISTANCE].target);
    block found;
    return block_find(of->target, &found) == BLOCK_LIVE && found.space != UM_SPACE_DEVICE &&
           block_role_of(&found) <= ROLE_EXTENDED &&
           (size_t)(of->target - found.start) + of->room <= found.size;
}

static inline bool leads_as_before(const surveyor *self, const edge *known, const char *target) {
    if (!self->all->shadow && target != known->target) return false;
    if (known->flags & EDGE_IN_UM) return is_in_plain_block(self->all, known);
    return self->all->shadow || is_in_known_page(self, known);
}

/* Does what a scan would, for as long as each link is the expected edge and leads to plain memory.
 * It stops at an element that needs the scanner, which may meet some of its links again. */
static inline um_status confirm_simple(surveyor *self, size_t holder, const char *items,
                                       elements *which, const frame *frames) {
    const survey *all = self->all;
    scanner *scan = &self->gpu.walk.scan;
    const edge *edges = walk_edge(&self->gpu.walk, 0);
    const um_type *item = edges[holder].type->element;
    um_field room;
    const simple_links links = simple_links_of(item, &room);
    uint8_t *fates = survey_fate(all, 0);
    scan->visible = frames;
    for (size_t index = self->guess; which->first < which->end;
         which->first++, self->guess = index) {
        const size_t offset = which->first * item->size;
        scan->scope.self = items + offset;
        for (const um_field *field = links.first; field < links.end; field++) {
            const char *target = scan_pointer(items + offset + field->offset);
            if (!target) continue;
            const edge *known = &edges[index];
            edge_fetch_ahead(known);
            if (index >= all->change.first || known->type != field->type ||
                known->parent != holder || known->slot != offset + field->offset ||
                fates[index] != FATE_DOUBTED || known->flags & (EDGE_INLINE | EDGE_UNPLACED) ||
                known->live != known->room || !leads_as_before(self, known, target) ||
                (field->type->length && !has_length(&scan->scope, field->type, known->live)))
                return UM_OK;
            fates[index] = all->met_fate;
            turn *run = &self->run;
            if (!(known->flags & EDGE_SCANNED)) {
                run->end += run->end == index;
            } else if (!field->type->length && run->end == index && run->frames == frames &&
                       run->work >= PREFETCH_DISTANCE && run->work < TURN_WORK) {
                run->end++;
                run->work++;
            } else {
                TRY(survey_queue(self, index, frames));
            }
            index++;
        }
    }
    return UM_OK;
}

/* Sets is_done if it has scanned these holders, which are among those of the turn. */
static um_status confirm_nodes(surveyor *self, turn taken, node_row row, bool *is_done) {
    const survey *all = self->all;
    const um_type *item = walk_edge(&self->gpu.walk, row.first)->type->element;
    row.shadow = all->shadow ? all->shadow->bytes : NULL;
    const size_t end = nodes_confirm(survey_table(all), item, &row);
    *is_done = end > 0;
    if (end <= row.first_link) return UM_OK;
    memset(survey_fate(all, row.first_link), all->met_fate, end - row.first_link);
    self->guess = end;
    turn *run = &self->run;
    if (run->end != row.first_link || run->frames != taken.frames || run->work >= TURN_WORK) {
        TRY(end_run(self));
        *run = (turn){.first = (uint32_t)row.first_link, .frames = taken.frames};
    }
    run->end = (uint32_t)end;
    run->work += end - row.first_link;
    return UM_OK;
}

/* ---- Scanning ---- */

static um_status leave_to_leader(survey *state, turn element) {
    if (state->shadow) return differs;
    turns_lock(&state->turns);
    const um_status status = state->differing.count < state->budget
                                 ? VECTOR_RESERVE(state->differing, state->differing.count + 1)
                                 : differs;
    if (status == UM_OK) state->differing.at[state->differing.count++] = element;
    turns_unlock(&state->turns);
    return status;
}

static um_status scan_element(surveyor *self, size_t holder, const char *items, size_t element,
                              const frame *frames) {
    walker *walk = &self->gpu.walk;
    const elements one = {element, element + 1};
    const um_status status = walk_scan(walk, holder, items, one, frames);
    if (is_leader(self) || (status == UM_OK && !walk->has_flaws)) return status;
    walk->has_flaws = false;
    walk->scan.depth = 0;
    return leave_to_leader(self->all,
                           (turn){(uint32_t)holder, (uint32_t)holder + 1, 1, one, frames});
}

static um_status take_turn(surveyor *self, turn taken) {
    walker *walk = &self->gpu.walk;
    const survey *all = self->all;
    const uint32_t *first_links = survey_table(all)->first_links.at;
    const um_type *item = NULL;
    bool takes_short_cut = false, takes_rows = false;
    size_t next_row = 0;
    for (size_t i = taken.first + 1; i < taken.end && i < taken.first + PREFETCH_DISTANCE; i++)
        look_ahead(all, i);
    for (size_t i = taken.first; i < taken.end; i++) {
        if (i + PREFETCH_DISTANCE < taken.end) look_ahead(all, i + PREFETCH_DISTANCE);
        const edge *holder = walk_edge(walk, i);
        if (!(holder->flags & EDGE_SCANNED)) continue;
        const uint32_t first_link = i < all->change.first ? first_links[i] : 0;
        /* No branch, since it could not be foretold. */
        self->guess += (first_link - self->guess) * (first_link - 1 < NO_EDGE - 1);
        const char *items = survey_items(all, holder);
        if (!item || holder->type->element != item) {
            item = holder->type->element;
            takes_short_cut = all->doubts_all && type_is_simple(item);
            takes_rows = takes_short_cut && nodes_suit(item) && taken.which.end == 0;
        }
        if (takes_rows && i >= next_row && i + NODES_AT_ONCE <= taken.end) {
            next_row = i + NODES_AT_ONCE;
            bool is_done = false;
            const node_row row = {i, next_row, taken.end, self->guess, NULL, self->known_pages};
            TRY(confirm_nodes(self, taken, row, &is_done));
            if (is_done) {
                i = next_row - 1;
                continue;
            }
        }
        for (elements left = taken.which.end ? taken.which : graph_scanned(walk->graph, i);
             left.first < left.end; left.first++) {
            if (takes_short_cut) TRY(confirm_simple(self, i, items, &left, taken.frames));
            if (left.first < left.end) TRY(scan_element(self, i, items, left.first, taken.frames));
        }
    }
    return end_run(self);
}

static um_status take_shared_turns(walker *member, void *job, size_t task) {
    (void)task;
    surveyor *self = (surveyor *)member;
    survey *all = job;
    while (turns_await(&all->turns, self->own)) {
        um_status status = UM_OK;
        for (self->own_count = 1; self->own_count > 0 && status == UM_OK;) {
            const turn next = self->own[--self->own_count];
            turns_note_frames(&all->turns, next.frames);
            status = take_turn(self, next);
        }
        turns_finish(&all->turns, status);
        TRY(status);
    }
    return UM_OK;
}

static int by_place(const void *a, const void *b) {
    const turn *x = a;
    const turn *y = b;
    if (x->first != y->first) return x->first < y->first ? -1 : 1;
    return (x->which.first > y->which.first) - (x->which.first < y->which.first);
}

static um_status share_turns(survey *state, size_t width) {
    if (!crew_run(&state->leader.gpu.walk, take_shared_turns, state, width, width))
        return state->mode == SURVEY_CHECKS && !state->shadow ? fail_no_memory() : differs;
    turn *differing = state->differing.at;
    if (state->differing.count > 1)
        qsort(differing, state->differing.count, sizeof *differing, by_place);
    for (size_t i = 0; i < state->differing.count; i++)
        TRY(take_turn(&state->leader, differing[i]));
    state->differing.count = 0;
    return UM_OK;
}

um_status survey_drain(survey *state) {
    const size_t wide = state->doubts_all ? crew_threshold(WIDE_WORK) : SIZE_MAX;
    TRY(end_run(&state->leader));
    for (size_t work; (work = state->turns.work) > 0;)
        TRY(work >= wide ? share_turns(state, 1 + (state->change.first + work) / wide)
                         : take_turn(&state->leader, turns_take(&state->turns)));
    return UM_OK;
}

um_status survey_root(survey *state, const frame **frames) {
    walker *walk = &state->leader.gpu.walk;
    *frames = NULL;
    if (is_still_there(&state->leader, walk_edge(walk, 0), frames)) return UM_OK;
    /* Admitting it again finds the words for what is wrong. */
    const edge root = *walk_edge(walk, 0);
    walk->first_framed = 0;
    const um_status status = walk_admit(walk, 0);
    *walk_edge(walk, 0) = root;
    return status != UM_OK ? status : survey_refuse(state, 0);
}

um_status survey_all(survey *state) {
    table *of = survey_table(state);
    if (state->touched.count == 0) memset(of->fates.at, FATE_DOUBTED, of->fates.count);
    for (size_t i = 0; state->touched.count > 0 && i < of->fates.count; i++)
        if (of->fates.at[i] < FATE_DOUBTED) of->fates.at[i] = FATE_DOUBTED;
    state->doubts_all = true;
    of->fates.at[0] = state->met_fate;
    const frame *frames = NULL;
    TRY(survey_root(state, &frames));
    if (table_edge(of, 0)->flags & EDGE_SCANNED) TRY(survey_queue(&state->leader, 0, frames));
    TRY(survey_drain(state));
    state->has_met_all = true;
    return UM_OK;
}

um_status survey_list_doubted(survey *state) {
    const table *of = survey_table(state);
    revision *change = &state->change;
    change->gone.count = 0;
    for (size_t i = 0; !state->doubts_all && i < state->touched.count; i++)
        if (of->fates.at[state->touched.at[i]] == FATE_DOUBTED)
            VECTOR_PUSH(change->gone, state->touched.at[i]);
    const uint8_t *end = of->fates.at + of->fates.count;
    for (const uint8_t *at = of->fates.at;
         state->doubts_all && (at = memchr(at, FATE_DOUBTED, (size_t)(end - at))); at++)
        if (table_edge(of, (size_t)(at - of->fates.at))->type)
            VECTOR_PUSH(change->gone, (uint32_t)(at - of->fates.at));
    return UM_OK;
}

um_status survey_require_all_met(survey *state) {
    TRY(survey_list_doubted(state));
    for (size_t i = 0; i < state->change.gone.count; i++) {
        const edge *gone = table_edge(survey_table(state), state->change.gone.at[i]);
        if (!edge_is_retired(gone) && *survey_fate(state, gone->parent) != FATE_DOUBTED)
            return survey_refuse(state, state->change.gone.at[i]);
    }
    return UM_OK;
}

void survey_begin(survey *state, const session *call, survey_mode mode, shadow *copy) {
    table *of = call->mirror->table;
    memset(&state->leader.all, 0, sizeof *state - offsetof(survey, leader.all));
    state->rules = mirror_rules;
    state->rules.link = survey_link;
    state->rules.walker_size = sizeof(surveyor);
    state->change = (revision){.old = of, .next = of, .first = of->graph.edges.count};
    state->aside = &call->mirror->aside;
    state->mode = mode;
    state->complaint = "or its length has changed on the host since the last push or pull; pull "
                       "before reshaping the host's graph, or push first";
    state->shadow = copy;
    state->met_fate = FATE_KEPT;
    state->budget = SIZE_MAX;
    VECTOR_ON(state->turns.waiting, state->turns.few);
    state->leader.all = state;
    state->leader.guess = 1;

    walker *walk = &state->leader.gpu.walk;
    gpu_walk_begin(&state->leader.gpu, &state->rules, &of->graph, call->context,
                   call->mirror->device);
    walk->is_eager = true;
    walk->holder = 0;
    walk->first_framed = state->change.first;
    walk->scan.image = copy ? &copy->for_scans : NULL;
}

void survey_forget_fates(survey *state) {
    table *of = survey_table(state);
    if (state->doubts_all) memset(of->fates.at, FATE_OUTSIDE, of->fates.count);
    for (size_t i = 0; i < state->touched.count; i++)
        of->fates.at[state->touched.at[i]] = FATE_OUTSIDE;
    state->touched.count = 0;
}

void survey_end(survey *state) {
    graph *own = &survey_table(state)->graph;
    own->edges.count = state->change.first;
    if (own->leads.count > own->edges.count) own->leads.count = own->edges.count;
    survey_forget_fates(state);
    if (state->has_met_all && !state->shadow) state->aside->pointer_count = 0;
    side_reads_merge(state->aside, &state->leader.gpu.walk.scan.aside);
    walk_end(&state->leader.gpu.walk);
    revision_release(&state->change);
    VECTOR_RELEASE(state->touched);
    VECTOR_RELEASE(state->met);
    VECTOR_RELEASE(state->turns.waiting);
    VECTOR_RELEASE(state->differing);
    VECTOR_RELEASE(state->newcomers);
}
