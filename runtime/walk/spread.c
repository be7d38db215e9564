/* A round has three steps. One thread marks the objects of the waiting edges as visited, which
 * reads no object, and cuts the work into legs. Threads then admit and scan, each leg adding its
 * edges to a stretch of its own that is long enough for all it could find. Last, the stretches are
 * closed up. */
#include "walk/spread.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/settings.h"
#include "base/threads.h"
#include "walk/link.h"

enum { MAX_CREW = 16, LEG_WORK = 1024, ROUND_EDGES = 1 << 20, KNOWN_TYPES = 16 };

typedef struct leg {
    size_t holder, element; /* where it starts; it ends where the next one starts */
    size_t first, count;    /* its stretch of edges */
    bool has_holders;       /* some of them need a turn of their own */
} leg;

typedef struct crew {
    walker *walk;
    VECTOR(leg) legs; /* and one more for the end */
    atomic_size_t next_leg;
    struct {
        const um_type *type;
        size_t most;
    } links[KNOWN_TYPES];
    walker *members[MAX_CREW]; /* each made by its thread, and kept for what it knows of memory */
} crew;

static um_status give_up(walker *walk) {
    walk->has_given_up = true;
    return UM_ERROR_UNSUPPORTED;
}

/* The most edges that scanning one value can add; ROUND_EDGES or more if threads cannot scan it. */
static size_t most_links(const um_type *type) {
    if (!type || !(type->flags & UM_HAS_LINKS)) return 0;
    if (type->kind == UM_KIND_TAIL || type->flags & UM_IS_UP_TARGET) return ROUND_EDGES;
    if (type->kind >= UM_KIND_ONE)
        return type_is_followed(type) && type_uses_scope(type->element) ? ROUND_EDGES : 1;
    size_t most = most_links(type->element);
    if (type->kind == UM_KIND_ARRAY)
        most *= type->extent < ROUND_EDGES ? type->extent : ROUND_EDGES;
    const size_t otherwise = most_links(type->otherwise);
    if (otherwise > most) most = otherwise;
    for (size_t i = 0; i < type->active_count; i++) most += most_links(type->fields[i].type);
    return most < ROUND_EDGES ? most : ROUND_EDGES;
}

static inline size_t links_of(crew *team, const um_type *type) {
    __typeof__(*team->links) *known = &team->links[(uintptr_t)type / sizeof *type % KNOWN_TYPES];
    if (known->type != type) {
        known->type = type;
        known->most = most_links(type);
    }
    return known->most;
}

/* ---- Cutting ---- */

typedef struct cutting {
    size_t work;   /* in the last leg */
    size_t booked; /* where the last leg's stretch ends */
} cutting;

static inline um_status book(crew *team, cutting *cut, size_t holder, size_t count, size_t links) {
    size_t element = 0;
    do {
        if (cut->work >= LEG_WORK) {
            VECTOR_PUSH(team->legs,
                        (leg){.holder = holder, .element = element, .first = cut->booked});
            cut->work = 0;
        }
        const size_t taken = count - element < LEG_WORK ? count - element : LEG_WORK;
        cut->work += 1 + taken;
        cut->booked += taken * links;
        element += taken;
    } while (element < count);
    return UM_OK;
}

/* Gives how many of the edge's elements are to be scanned: all or none. */
static inline um_status claim(walker *walk, size_t index, size_t *count) {
    edge *holder = walk_edge(walk, index);
    const um_type *item = holder->type->element;
    size_t added = 0;
    if (*count == 1) {
        uint64_t *word = visited_word(&walk->scan.known, item, (uintptr_t)holder->target);
        if (!word) return UM_ERROR_MEMORY;
        added = !(*word & visited_bit((uintptr_t)holder->target));
        *word |= visited_bit((uintptr_t)holder->target);
    } else {
        /* Its length must be known to be right before it is trusted so far. */
        if (*count > LEG_WORK && !(holder->flags & EDGE_ADMITTED)) TRY(walk_admit(walk, index));
        if (walk->has_flaws || walk->scan.frames.count > 0) return give_up(walk);
        if (holder->flags & EDGE_CLOSED) *count = 0;
        TRY(visited_add_all(&walk->scan.known, item, (uintptr_t)holder->target, *count, &added));
        if (added > 0 && added < *count) return give_up(walk);
    }
    if (added > 0) holder->flags |= EDGE_SCANNED;
    *count = added;
    walk->graph->holders_end = index + 1;
    return UM_OK;
}

static um_status cut_legs(crew *team, size_t first) {
    walker *walk = team->walk;
    const size_t end = walk->graph->edges.count;
    cutting cut = {.work = LEG_WORK, .booked = end};
    team->legs.count = 0;
    size_t i = first;
    for (; i < end && cut.booked - end < ROUND_EDGES; i++) {
        const edge *holder = walk_edge(walk, i);
        size_t count = 0;
        size_t links = 0;
        if (walk_will_scan(walk, holder)) {
            links = links_of(team, holder->type->element);
            count = link_count(holder->type->element, holder->live);
            /* Room is booked for every pointer, though most may be NULL. */
            if (links >= ROUND_EDGES || count * links > 16 * ROUND_EDGES) break;
            TRY(claim(walk, i, &count));
        }
        TRY(book(team, &cut, i, count, links));
    }
    VECTOR_PUSH(team->legs, (leg){.holder = i, .first = cut.booked});
    return cut.booked >> PARENT_BITS ? give_up(walk)
                                     : VECTOR_RESERVE(walk->graph->edges, cut.booked + 1);
}

/* ---- Scanning ---- */

static um_status scan_holders(walker *member, const leg *from, const leg *to) {
    const size_t first = from->holder + (from->element > 0);
    for (size_t i = from->holder; i < to->holder + (to->element > 0); i++) {
        if ((i - from->holder) % WALK_BATCH == 0) {
            const size_t end = i + 2 * WALK_BATCH;
            walk_prefetch(member, i > from->holder ? i + WALK_BATCH : first,
                          end < to->holder ? end : to->holder);
        }
        const edge *holder = walk_edge(member, i);
        if (!(holder->flags & EDGE_ADMITTED)) TRY(walk_admit(member, i));
        if (!(holder->flags & EDGE_SCANNED) || holder->flags & EDGE_CLOSED) continue;
        const um_type *item = holder->type->element;
        const size_t end = i == to->holder ? to->element : link_count(item, holder->live);
        member->holder = i;
        member->items = holder->target;
        for (size_t k = i == from->holder ? from->element : 0; k < end; k++)
            TRY(scan_value(&member->scan, item, member->items + k * item->size));
    }
    return UM_OK;
}

static um_status run_leg(walker *member, leg *own) {
    graph *found = member->graph;
    found->edges.count = own->first;
    TRY(scan_holders(member, own, own + 1));
    own->count = found->edges.count - own->first;
    for (size_t i = own->first; i < found->edges.count; i++) {
        const edge *added = walk_edge(member, i);
        if (walk_will_scan(member, added))
            own->has_holders = true;
        else if (!(added->flags & EDGE_ADMITTED))
            TRY(walk_admit(member, i));
    }
    return member->has_flaws || member->scan.frames.count > 0 ? UM_ERROR_UNSUPPORTED : UM_OK;
}

static walker *make_member(const walker *leader) {
    walker *member = malloc(leader->rules->walker_size);
    if (!member) return NULL;
    memcpy(member, leader, leader->rules->walker_size);
    walk_begin(member, leader->rules, NULL, leader->scan.context);
    member->scan.scope.n = leader->scan.scope.n;
    member->flaws = FLAWS_IGNORE;
    return member;
}

static um_status run_member(void *shared, size_t seat) {
    crew *team = shared;
    if (atomic_load(&team->next_leg) + 1 >= team->legs.count) return UM_OK;
    if (!team->members[seat]) team->members[seat] = make_member(team->walk);
    walker *member = team->members[seat];
    graph view = *team->walk->graph;
    um_status status = member ? UM_OK : UM_ERROR_MEMORY;
    if (member) member->graph = &view;
    for (size_t i;
         status == UM_OK && (i = atomic_fetch_add(&team->next_leg, 1)) + 1 < team->legs.count;)
        status = run_leg(member, &team->legs.at[i]);
    if (status != UM_OK) atomic_store(&team->next_leg, team->legs.count);
    return status;
}

static bool run_legs(crew *team) {
    const size_t wanted = team->legs.count / 2 < MAX_CREW ? team->legs.count / 2 : MAX_CREW;
    atomic_store(&team->next_leg, 0);
    api_call quiet;
    call_begin(&quiet, current_call->name, current_call->site);
    const um_status status = threads_run(run_member, team, wanted, wanted);
    call_discard(&quiet);
    for (size_t i = 0; i < wanted && team->walk->rules->merge; i++)
        if (team->members[i]) team->walk->rules->merge(team->walk, team->members[i]);
    return status == UM_OK;
}

/* ---- Closing up ---- */

static um_status close_up(crew *team, size_t *next) {
    walker *walk = team->walk;
    graph *found = walk->graph;
    const leg *last = &team->legs.at[team->legs.count - 1];
    bool has_holders = last->holder < found->edges.count;
    for (const leg *each = team->legs.at; each < last; each++) {
        if (walk->rules->keeps_checkpoints && (each - team->legs.at) % 2 == 0)
            VECTOR_PUSH(found->checkpoints,
                        (checkpoint){each->holder, each->element, found->edges.count});
        VECTOR_CLOSE_UP(found->edges, each->first, each->count);
        has_holders |= each->has_holders;
    }
    *next = has_holders ? last->holder : found->edges.count;
    return UM_OK;
}

um_status walk_spread(walker *walk, size_t *next) {
    if (walk->has_flaws || walk->scan.frames.count > 0 || settings_get()->threads == 1)
        return UM_OK;
    if (!walk->crew) walk->crew = calloc(1, sizeof *walk->crew);
    crew *team = walk->crew;
    if (!team) return fail_no_memory();
    team->walk = walk;
    TRY(cut_legs(team, *next));
    if (team->legs.count == 1) return UM_OK;
    return run_legs(team) ? close_up(team, next) : give_up(walk);
}

void walk_dismiss(walker *walk) {
    for (size_t i = 0; i < MAX_CREW; i++) {
        if (walk->crew->members[i]) walk_end(walk->crew->members[i]);
        free(walk->crew->members[i]);
    }
    VECTOR_RELEASE(walk->crew->legs);
    free(walk->crew);
}
