#include "mirror/survey.h"

#include "walk/crew.h"

enum {
    TURN_PLACES = 3,
    TURN_WORK = 512,
    WIDE_WORK = 4 * TURN_WORK,
    PREFETCH_DISTANCE = 16,
    HOST_PAGE_SHIFT = 21
};

/* A thread's answer for an element that the leader must look at. It never reaches the user. */
static const um_status differs = UM_ERROR_STALE;

static um_status admit_mirrored(walker *walk, size_t index, size_t *room) {
    const bool is_outward = type_is(walk_edge(walk, index)->type, KINDS_OUTWARD);
    return (is_outward ? admit_usable : admit_readable)(walk, index, room);
}

const walk_rules mirror_rules = {.admit = admit_mirrored,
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

void survey_note_frames(survey *state, const frame *frames) {
    if (!frames) return;
    if (!state->sole_frame) state->sole_frame = frames;
    state->has_rival_frames |= frames->outer || frames->address != state->sole_frame->address;
}

static um_status add_turn(survey *state, turn added) {
    if (added.work == 0) return UM_OK;
    state->waiting_work += added.work;
    survey_note_frames(state, added.frames);
    /* Or turns would get ever shorter from level to level. */
    turn *last =
        state->turns.count > state->next_turn ? &state->turns.at[state->turns.count - 1] : NULL;
    if (last && last->end == added.first && last->frames == added.frames &&
        last->which.end + added.which.end == 0 && last->work + added.work < 3 * TURN_WORK / 2) {
        last->end = added.end;
        last->work += added.work;
    } else {
        VECTOR_PUSH(state->turns, added);
    }
    return UM_OK;
}

/* The first few keep their order, and need no lock. */
static um_status hand_over(surveyor *self) {
    survey *all = self->all;
    size_t next = 0;
    for (; next < self->found_count && self->places_left > 0; next++, self->places_left--)
        *self->place++ = self->found[next];
    um_status status = UM_OK;
    if (next < self->found_count) {
        pthread_mutex_lock(&all->lock);
        status = VECTOR_RESERVE(all->more_turns, all->more_turns.count + self->found_count);
        while (status == UM_OK && next < self->found_count)
            all->more_turns.at[all->more_turns.count++] = self->found[next++];
        pthread_mutex_unlock(&all->lock);
    }
    self->found_count = 0;
    return status;
}

static um_status end_run(surveyor *self) {
    const turn ended = self->run;
    self->run = (turn){0};
    if (ended.work == 0) return UM_OK;
    if (is_leader(self)) return add_turn(self->all, ended);
    self->found[self->found_count++] = ended;
    return self->found_count < sizeof self->found / sizeof *self->found ? UM_OK : hand_over(self);
}

um_status survey_queue(surveyor *self, size_t index, const frame *frames) {
    const elements all = graph_scanned(self->gpu.walk.graph, index);
    const size_t count = all.end - all.first;
    turn *run = &self->run;
    if (run->end != index || run->frames != frames || run->work + count > TURN_WORK) {
        TRY(end_run(self));
        *run = (turn){.first = (uint32_t)index, .frames = frames};
    }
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

size_t survey_find(surveyor *self, const um_type *type, const char *slot) {
    const walker *walk = &self->gpu.walk;
    const revision *change = &self->all->change;
    const size_t parent =
        walk->holder < change->first ? walk->holder : change->kin.at[walk->holder - change->first];
    const size_t offset = (size_t)(slot - walk->items);
    const edge *known = walk_edge(walk, self->guess);
    if (self->guess < change->first && known->type == type && known->parent == parent &&
        known->slot == offset && parent != NO_EDGE)
        return self->guess++;
    const order *links = &change->old->by_parent;
    order_seek_link(links, parent, offset, &self->link);
    for (size_t i; (i = order_edge(links, self->link)) != NO_EDGE; order_step(links, &self->link)) {
        known = walk_edge(walk, i);
        if (known->parent != parent || known->slot != offset) break;
        if (known->type != type) continue;
        self->guess = i + 1;
        return i;
    }
    return NO_EDGE;
}

/* As much as admitting it anew would find out. */
static inline bool is_still_there(surveyor *self, const edge *of, const frame **frames) {
    scanner *scan = &self->gpu.walk.scan;
    place where;
    if (of->flags & EDGE_IN_UM) {
        place_in_um(of->target, &where);
        if (where.kind != PLACE_UM || !edge_has_range(of)) return where.kind == PLACE_UM;
        if (!place_is_readable(&where) || of->room > where.room) return false;
        return !where.copy || !where.copy->context.address ||
               scan_push_frame(scan, frames, 0, &where.copy->context) == UM_OK;
    }
    const uintptr_t page = (uintptr_t)of->target >> HOST_PAGE_SHIFT;
    if ((page == self->known_page && of->room < LONG_RANGE) || of->flags & EDGE_CLOSED ||
        self->all->shadow)
        return true;
    if (place_of(&scan->known, of->target, &where) != UM_OK) return false;
    if (where.kind != PLACE_HOST)
        return where.kind == PLACE_CUDA && place_is_readable(&where) && of->room <= where.room;
    self->known_page = page;
    return of->room < LONG_RANGE ||
           (place_of(&scan->known, of->target + of->room - 1, &where) == UM_OK &&
            where.kind == PLACE_HOST);
}

static inline bool matches(surveyor *self, const edge *known, const char *slot, link_value link,
                           const frame **frames) {
    scanner *scan = &self->gpu.walk.scan;
    const um_type *type = known->type;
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

static um_status add_link(survey *state, const um_type *type, const char *slot, size_t replaced,
                          size_t expected) {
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
    const size_t index = survey_find(self, type, slot);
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
    return known->flags & EDGE_INLINE ? walk_scan_inline(walk, index, slot, link.target) : UM_OK;
}

/* ---- Scanning ---- */

static um_status leave_to_leader(survey *state, turn element) {
    if (state->shadow) return differs;
    pthread_mutex_lock(&state->lock);
    const um_status status = state->differing.count < state->budget
                                 ? VECTOR_RESERVE(state->differing, state->differing.count + 1)
                                 : differs;
    if (status == UM_OK) state->differing.at[state->differing.count++] = element;
    pthread_mutex_unlock(&state->lock);
    return status;
}

/* In a tight loop, the cache misses of many holders overlap. */
static void look_ahead(const survey *state, size_t first, size_t end, size_t limit) {
    for (size_t i = first; i < end && i < limit; i++) {
        const edge *coming = table_edge(survey_table(state), i);
        if (!(coming->flags & EDGE_SCANNED)) continue;
        __builtin_prefetch(survey_items(state, coming));
        __builtin_prefetch(survey_items(state, coming) +
                           (coming->live < 64 ? (size_t)coming->live - 1 : 63));
    }
}

static um_status take_turn(surveyor *self, turn taken) {
    walker *walk = &self->gpu.walk;
    const survey *all = self->all;
    for (size_t i = taken.first; i < taken.end; i++) {
        if ((i - taken.first) % PREFETCH_DISTANCE == 0 && taken.end - taken.first > 1)
            look_ahead(all, i > taken.first ? i + PREFETCH_DISTANCE : i, i + 2 * PREFETCH_DISTANCE,
                       taken.end);
        const edge *holder = walk_edge(walk, i);
        if (!(holder->flags & EDGE_SCANNED)) continue;
        const char *items = survey_items(all, holder);
        const elements which = taken.which.end ? taken.which : graph_scanned(walk->graph, i);
        if (is_leader(self)) {
            TRY(walk_scan(walk, i, items, which, taken.frames));
            continue;
        }
        for (size_t k = which.first; k < which.end; k++) {
            const elements one = {k, k + 1};
            if (walk_scan(walk, i, items, one, taken.frames) == UM_OK && !walk->has_flaws) continue;
            walk->has_flaws = false;
            walk->scan.depth = 0;
            TRY(leave_to_leader(self->all,
                                (turn){(uint32_t)i, (uint32_t)i + 1, 1, one, taken.frames}));
        }
    }
    return end_run(self);
}

static um_status take_shared_turn(walker *member, void *job, size_t task) {
    surveyor *self = (surveyor *)member;
    survey *all = job;
    self->place = &all->shared_turns.at[task * TURN_PLACES];
    self->places_left = TURN_PLACES;
    TRY(take_turn(self, all->turns.at[all->next_turn + task]));
    return self->found_count > 0 ? hand_over(self) : UM_OK;
}

static int by_place(const void *a, const void *b) {
    const turn *x = a;
    const turn *y = b;
    if (x->first != y->first) return x->first < y->first ? -1 : 1;
    return (x->which.first > y->which.first) - (x->which.first < y->which.first);
}

static um_status share_turns(survey *state, size_t wide) {
    walker *walk = &state->leader.gpu.walk;
    const size_t count = state->turns.count - state->next_turn;
    TRY(VECTOR_ZEROS(state->shared_turns, count * TURN_PLACES));
    if (!crew_run(walk, take_shared_turn, state, count, 2 * state->waiting_work / wide))
        return state->mode == SURVEY_CHECKS && !state->shadow ? fail_no_memory() : differs;
    state->turns.count = state->next_turn = state->waiting_work = 0;
    for (size_t i = 0; i < state->shared_turns.count; i++)
        TRY(add_turn(state, state->shared_turns.at[i]));
    for (size_t i = 0; i < state->more_turns.count; i++)
        TRY(add_turn(state, state->more_turns.at[i]));
    state->more_turns.count = 0;
    turn *differing = state->differing.at;
    if (differing) qsort(differing, state->differing.count, sizeof *differing, by_place);
    for (size_t i = 0; i < state->differing.count; i++)
        TRY(take_turn(&state->leader, differing[i]));
    state->differing.count = 0;
    return UM_OK;
}

um_status survey_drain(survey *state) {
    const size_t wide = state->doubts_all ? crew_threshold(WIDE_WORK) : SIZE_MAX;
    TRY(end_run(&state->leader));
    while (state->next_turn < state->turns.count) {
        if (state->waiting_work >= wide) {
            TRY(share_turns(state, wide));
            continue;
        }
        const turn next = state->turns.at[state->next_turn++];
        state->waiting_work -= next.work;
        if (2 * state->next_turn >= state->turns.count) {
            const size_t left = state->turns.count - state->next_turn;
            state->turns.count = 0;
            VECTOR_CLOSE_UP(state->turns, state->next_turn, left);
            state->next_turn = 0;
        }
        TRY(take_turn(&state->leader, next));
    }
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
    return survey_drain(state);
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

void survey_begin(survey *state, const session *call, survey_mode mode, const shadow *copy) {
    table *of = call->mirror->table;
    memset(&state->leader.all, 0, sizeof *state - offsetof(survey, leader.all));
    state->rules = mirror_rules;
    state->rules.link = survey_link;
    state->rules.walker_size = sizeof(surveyor);
    state->change = (revision){.old = of, .next = of, .first = of->graph.edges.count};
    state->mode = mode;
    state->complaint = "or its length has changed on the host since the last push or pull; pull "
                       "before reshaping the host's graph, or push first";
    state->shadow = copy;
    state->met_fate = FATE_KEPT;
    state->budget = SIZE_MAX;
    pthread_mutex_init(&state->lock, NULL);
    VECTOR_ON(state->turns, state->few_turns);
    state->leader.all = state;
    state->leader.guess = 1;

    walker *walk = &state->leader.gpu.walk;
    gpu_walk_begin(&state->leader.gpu, &state->rules, &of->graph, call->context,
                   call->mirror->device);
    walk->is_eager = true;
    walk->holder = 0;
    walk->first_framed = state->change.first;
    walk->scan.image = copy ? copy->bytes : NULL;
    walk->scan.image_size = copy ? copy->size : 0;
}

void survey_forget_fates(survey *state) {
    table *of = survey_table(state);
    if (state->doubts_all) memset(of->fates.at, FATE_OUTSIDE, of->fates.count);
    for (size_t i = 0; i < state->touched.count; i++)
        of->fates.at[state->touched.at[i]] = FATE_OUTSIDE;
    state->touched.count = 0;
}

void survey_end(survey *state) {
    survey_table(state)->graph.edges.count = state->change.first;
    survey_forget_fates(state);
    walk_end(&state->leader.gpu.walk);
    pthread_mutex_destroy(&state->lock);
    revision_release(&state->change);
    VECTOR_RELEASE(state->touched);
    VECTOR_RELEASE(state->met);
    VECTOR_RELEASE(state->turns);
    VECTOR_RELEASE(state->shared_turns);
    VECTOR_RELEASE(state->more_turns);
    VECTOR_RELEASE(state->differing);
    VECTOR_RELEASE(state->newcomers);
}
