/* A round has three steps. One thread marks the objects of the waiting edges as visited, which
 * reads no object, and cuts the work into legs. Threads then admit and scan, each leg adding its
 * edges to a stretch of its own that is long enough for all it could find. Last, they close the
 * stretches up. */
#include "walk/parallel.h"

#include "base/threads.h"
#include "walk/crew.h"
#include "walk/simple.h"

enum { LEG_WORK = 1024, ROUND_EDGES = 1 << 20, KNOWN_TYPES = 16, CLAIMS_AHEAD = 16 };
enum { LEGS_PER_MOVER = 4 };

typedef struct leg {
    size_t holder, element; /* where it starts; it ends where the next one starts */
    size_t first, count;    /* its stretch of edges */
    size_t to;              /* where that is moved */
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

/* Books the nodes from *next on that fit into one leg, if it finds any, and moves *next past them.
 */
static um_status book_nodes(walk_round *team, size_t *next) {
    walker *walk = team->walk;
    const size_t first = *next;
    const edge *holder = walk_edge(walk, first);
    if (!walk_will_scan(walk, holder) || team->work >= team->leg_work) return UM_OK;
    const size_t links = links_of(team, holder->type->element);
    const size_t wanted = first + (team->leg_work - team->work + 1) / 2;
    *next = wanted < walk->graph->edges.count ? wanted : walk->graph->edges.count;
    TRY(simple_claim_nodes(walk, first, next, 0));
    team->work += 2 * (*next - first);
    team->booked += links * (*next - first);
    return UM_OK;
}

static um_status cut_legs(walk_round *team, size_t first) {
    walker *walk = team->walk;
    const size_t end = walk->graph->edges.count;
    size_t i = first;
    while (i < end && team->booked - end < ROUND_EDGES) {
        const size_t before = i;
        TRY(book_nodes(team, &i));
        if (i > before) continue;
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
        TRY(book(team, i++, claimed, links));
    }
    VECTOR_PUSH(team->legs, (leg){.holder = i, .first = team->booked});
    return reserve_edges(walk, team->booked, team->makes_frames);
}

/* ---- Scanning ---- */

static um_status scan_holders(walker *member, const leg *from, const leg *to) {
    const size_t first = from->holder + (from->element > 0);
    size_t fetched = first;
    for (size_t i = from->holder, end = to->holder + (to->element > 0); i < end; i++) {
        if (i + WALK_BATCH > fetched) {
            const size_t ahead = i + 2 * WALK_BATCH < to->holder ? i + 2 * WALK_BATCH : to->holder;
            walk_prefetch(member, fetched > i ? fetched : i, ahead);
            fetched = ahead;
        }
        if (i >= first && i < to->holder) {
            size_t reached = to->holder;
            TRY(simple_scan_nodes(member, i, &reached, to->holder));
            if (reached > i) {
                i = reached - 1;
                continue;
            }
        }
        const edge *holder = walk_edge(member, i);
        if (!(holder->flags & EDGE_ADMITTED)) TRY(walk_admit(member, i));
        if (!(holder->flags & EDGE_SCANNED) || holder->flags & EDGE_CLOSED) continue;
        elements which = graph_scanned(member->graph, i);
        if (i == to->holder) which.end = which.first + to->element;
        if (i == from->holder) which.first += from->element;
        TRY(simple_scan(member, i, which));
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
            TRY(simple_admit(member, i, found->edges.count));
    }
    return member->has_flaws ? UM_ERROR_UNSUPPORTED : UM_OK;
}

/* ---- Closing up ---- */

typedef struct wave {
    walker *walk;
    const leg *legs;
    bool has_frames;
} wave;

static um_status move_leg(void *shared, size_t index) {
    const wave *job = shared;
    const leg *own = &job->legs[index];
    const frame **frames = job->walk->frames.at;
    if (own->to == own->first) return UM_OK;
    if (job->has_frames)
        memmove(frames + own->to, frames + own->first, own->count * sizeof(frame *));
    memmove(walk_edge(job->walk, own->to), walk_edge(job->walk, own->first),
            own->count * sizeof(edge));
    return UM_OK;
}

/* Stretches move at once if all their new places lie before the first of them. */
static void close_up(walk_round *team, size_t *next) {
    walker *walk = team->walk;
    graph *found = walk->graph;
    const leg *last = &team->legs.at[team->legs.count - 1];
    wave job = {.walk = walk, .has_frames = walk->frames.count >= team->booked};
    bool has_holders = last->holder < found->edges.count;
    for (leg *each = team->legs.at; each < last; each++) {
        each->to = found->edges.count;
        found->edges.count += each->count;
        has_holders |= each->has_holders;
    }
    for (job.legs = team->legs.at; job.legs < last;) {
        size_t count = 1;
        while (job.legs + count < last &&
               job.legs[count].to + job.legs[count].count <= job.legs->first)
            count++;
        threads_run(move_leg, &job, count, count / LEGS_PER_MOVER);
        job.legs += count;
    }
    if (job.has_frames) walk->frames.count = found->edges.count;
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
