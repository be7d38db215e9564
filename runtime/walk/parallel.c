/* A round has three steps. One thread marks the objects of the waiting edges as visited, which
 * reads no object, and cuts the work into legs. Threads then admit and scan, each leg adding its
 * edges to a stretch of its own that is long enough for all it could find. Last, the stretches are
 * closed up. */
#include "walk/parallel.h"

#include "walk/crew.h"

enum { LEG_WORK = 1024, ROUND_EDGES = 1 << 20, KNOWN_TYPES = 16, CLAIMS_AHEAD = 16 };

typedef struct leg {
    size_t holder, element; /* where it starts; it ends where the next one starts */
    size_t first, count;    /* its stretch of edges */
    bool has_holders;       /* some of them need a turn of their own */
} leg;

typedef struct walk_round {
    walker *walk;
    VECTOR(leg) legs; /* and one more for the end */
    bool makes_frames;
    size_t leg_work;
    size_t work;   /* in the last leg */
    size_t booked; /* where the last leg's stretch ends */
    struct {
        const um_type *type;
        size_t most;
    } links[KNOWN_TYPES];
} walk_round;

static um_status give_up(walker *walk) {
    walk->has_given_up = true;
    return UM_ERROR_UNSUPPORTED;
}

/* The most edges that scanning one value can add; ROUND_EDGES or more if threads cannot scan it. */
static size_t most_links(walk_round *team, const um_type *type) {
    if (!type || !(type->flags & UM_HAS_LINKS)) return 0;
    team->makes_frames |= (type->flags & UM_IS_UP_TARGET) != 0;
    if (type->kind == UM_KIND_TAIL) return ROUND_EDGES;
    if (type_is(type, KINDS_IN_SLOT))
        return type_is(type, KINDS_FOLLOWED) && type_uses_scope(type->element) ? ROUND_EDGES : 1;
    size_t most = most_links(team, type->element);
    if (type->kind == UM_KIND_ARRAY)
        most *= type->extent < ROUND_EDGES ? type->extent : ROUND_EDGES;
    const size_t otherwise = most_links(team, type->otherwise);
    if (otherwise > most) most = otherwise;
    for (size_t i = 0; i < type->active_count; i++) most += most_links(team, type->fields[i].type);
    return most < ROUND_EDGES ? most : ROUND_EDGES;
}

static inline size_t links_of(walk_round *team, const um_type *type) {
    __typeof__(*team->links) *known = &team->links[(uintptr_t)type / sizeof *type % KNOWN_TYPES];
    if (known->type != type) {
        known->type = type;
        known->most = most_links(team, type);
    }
    return known->most;
}

/* ---- Cutting ---- */

static inline um_status book(walk_round *team, size_t holder, elements left, size_t links) {
    size_t element = 0;
    do {
        if (team->work >= team->leg_work) {
            VECTOR_PUSH(team->legs,
                        (leg){.holder = holder, .element = element, .first = team->booked});
            team->work = 0;
        }
        const size_t count = left.end - left.first - element;
        const size_t taken = count < team->leg_work ? count : team->leg_work;
        team->work += 1 + taken;
        team->booked += taken * links;
        element += taken;
    } while (element < left.end - left.first);
    return UM_OK;
}

/* Each edge that the threads may find gets a place for its frames. */
static um_status reserve_edges(walker *walk, size_t count, bool makes_frames) {
    if (count >= NO_EDGE) return give_up(walk);
    TRY(VECTOR_RESERVE(walk->graph->edges, count + 1));
    if (walk->scan.frame_count + walk->crew_frames == 0 && !makes_frames) return UM_OK;
    TRY(VECTOR_RESERVE(walk->frames, count));
    while (walk->frames.count < count) walk->frames.at[walk->frames.count++] = NULL;
    return UM_OK;
}

static inline void prefetch_claims(const visited *known, const edge *now) {
    const edge *soon = now + CLAIMS_AHEAD;
    const edge *later = now + 2 * CLAIMS_AHEAD;
    prefetch(now + 4 * CLAIMS_AHEAD);
    visited_prefetch(known, (uintptr_t)later->type->element, (uintptr_t)later->target);
    visited_prefetch_word(known, (uintptr_t)soon->type->element, (uintptr_t)soon->target);
}

static um_status cut_legs(walk_round *team, size_t first) {
    walker *walk = team->walk;
    const size_t end = walk->graph->edges.count;
    size_t i = first;
    for (; i < end && team->booked - end < ROUND_EDGES; i++) {
        const edge *holder = walk_edge(walk, i);
        if (i + 4 * CLAIMS_AHEAD < end) prefetch_claims(&walk->scan.known, holder);
        elements claimed = {0};
        size_t links = 0;
        if (walk_will_scan(walk, holder)) {
            links = links_of(team, holder->type->element);
            const size_t count = type_count(holder->type->element, holder->live);
            /* Room is booked for every pointer, though most may be NULL. */
            if (links >= ROUND_EDGES || count * links > 16 * ROUND_EDGES) break;
            /* Its length must be known to be right before it is trusted so far. */
            if (count > team->leg_work && !(holder->flags & EDGE_ADMITTED))
                TRY(walk_admit(walk, i));
            if (walk->has_flaws) return give_up(walk);
            if (!(holder->flags & EDGE_CLOSED)) TRY(walk_claim(walk, i, &claimed));
        }
        TRY(book(team, i, claimed, links));
    }
    VECTOR_PUSH(team->legs, (leg){.holder = i, .first = team->booked});
    return reserve_edges(walk, team->booked, team->makes_frames);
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
        elements which = graph_scanned(member->graph, i);
        if (i == to->holder) which.end = which.first + to->element;
        if (i == from->holder) which.first += from->element;
        TRY(walk_scan(member, i, holder->target, which, walk_frames_of(member, i)));
    }
    return UM_OK;
}

static um_status run_leg(walker *member, void *job, size_t index) {
    leg *own = &((walk_round *)job)->legs.at[index];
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
    return member->has_flaws ? UM_ERROR_UNSUPPORTED : UM_OK;
}

/* ---- Closing up ---- */

static void close_up(walk_round *team, size_t *next) {
    walker *walk = team->walk;
    graph *found = walk->graph;
    const leg *last = &team->legs.at[team->legs.count - 1];
    const bool has_frames = walk->frames.count >= team->booked;
    bool has_holders = last->holder < found->edges.count;
    if (has_frames) walk->frames.count = found->edges.count;
    for (const leg *each = team->legs.at; each < last; each++) {
        if (has_frames) VECTOR_CLOSE_UP(walk->frames, each->first, each->count);
        VECTOR_CLOSE_UP(found->edges, each->first, each->count);
        has_holders |= each->has_holders;
    }
    *next = has_holders ? last->holder : found->edges.count;
}

um_status walk_in_parallel(walker *walk, size_t *next) {
    if (walk->has_flaws) return UM_OK;
    const size_t leg_work = crew_threshold(LEG_WORK);
    walk_round team = {
        .walk = walk, .leg_work = leg_work, .work = leg_work, .booked = walk->graph->edges.count};
    um_status status = cut_legs(&team, *next);
    const size_t count = team.legs.count - 1;
    if (status == UM_OK && count > 0) {
        if (crew_run(walk, run_leg, &team, count, (count + 1) / 2))
            close_up(&team, next);
        else
            status = give_up(walk);
    }
    VECTOR_RELEASE(team.legs);
    return status;
}
