#include "mirror/replay.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/threads.h"
#include "walk/link.h"

enum { PREFETCH_DISTANCE = 16, LEGS_PER_THREAD = 2 };

/* It never reaches the user. */
static const um_status differs = UM_ERROR_STALE;

/* A leg runs from one checkpoint to the next. */
typedef struct replay {
    const graph *graph;
    context context;
    const char *image;
    size_t image_size;
    VECTOR(atomic_bool) is_leg_done;
    atomic_bool has_differed;
} replay;

typedef struct leg {
    scanner scan;
    replay *whole;
    const edge *edges;
    size_t next, end; /* the edges that it is to confirm */
    size_t holder;
    const char *items;
} leg;

static const char *target_of(const replay *whole, const edge *of) {
    return whole->image && of->type->kind <= UM_KIND_VIEW ? whole->image + edge_offset(of)
                                                          : of->target;
}

static bool is_still_there(const edge *of) {
    place where;
    place_in_um(of->target, &where);
    if (!edge_has_range(of)) return where.kind == PLACE_UM;
    return where.kind == PLACE_UM && place_is_readable(&where) && of->room <= where.room;
}

static um_status confirm_inline(leg *part, size_t index, const char *slot, const link_value *link) {
    const um_type *type = part->edges[index].type;
    if (type->kind == UM_KIND_TAIL) return link_scan_inline(&part->scan, type, slot, link);
    const size_t holder = part->holder;
    const char *items = part->items;
    part->holder = index;
    part->items = link->target;
    TRY(link_scan_inline(&part->scan, type, slot, link));
    part->holder = holder;
    part->items = items;
    return UM_OK;
}

static um_status confirm_link(scanner *scan, const um_type *type, const char *slot) {
    leg *part = (leg *)scan;
    link_value link = {.target = link_target(scan, type, slot)};
    if (!link.target) return UM_OK;
    if (part->next == part->end) return differs;
    const size_t index = part->next++;
    const edge *known = &part->edges[index];
    if (known->type != type || known->parent != part->holder ||
        known->slot != (size_t)(slot - part->items))
        return differs;
    if (type->kind == UM_KIND_HOST) return UM_OK;
    if (link.target != target_of(part->whole, known)) return differs;
    if (known->flags & EDGE_IN_UM && !part->whole->image) {
        if (index + PREFETCH_DISTANCE < part->end) block_prefetch(known[PREFETCH_DISTANCE].target);
        if (!is_still_there(known)) return differs;
    }

    if (!link_measure(scan, type, slot, &link)) return differs;
    if (type_has_sentinel(type)) {
        if (type->capacity && link.size.room != known->room) return differs;
        link.size.room = known->live;
        if (!scan_sentinel(scan, type, link.target, known->live, &link.size)) return differs;
        link.size.room = known->room;
    }
    if (link.size.live != known->live || link.size.room != known->room) return differs;
    return known->flags & EDGE_INLINE ? confirm_inline(part, index, slot, &link) : UM_OK;
}

static um_status give_up(scanner *scan, const um_type *type, const char *at) {
    (void)scan, (void)type, (void)at;
    return differs;
}

static checkpoint checkpoint_at(const graph *in, size_t index) {
    if (index < in->checkpoints.count) return in->checkpoints.at[index];
    return (checkpoint){.holder = in->holders_end, .edge_count = in->edges.count};
}

/* Waits for the earlier leg that confirms an edge, and gives the first edge past that leg's. */
static um_status await_edge(replay *whole, size_t index, size_t *confirmed) {
    const graph *in = whole->graph;
    size_t low = 0;
    for (size_t high = in->checkpoints.count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(in->checkpoints.at[middle].edge_count <= index ? &low : &high) = middle;
    }
    while (!atomic_load_explicit(&whole->is_leg_done.at[low], memory_order_acquire)) {
        if (atomic_load(&whole->has_differed)) return differs;
        sched_yield();
    }
    *confirmed = checkpoint_at(in, low + 1).edge_count;
    return UM_OK;
}

static um_status confirm_leg(leg *part, checkpoint from, checkpoint to) {
    size_t confirmed = 1;
    for (size_t i = from.holder; i < to.holder + (to.element > 0); i++) {
        const edge *holder = &part->edges[i];
        if (i + PREFETCH_DISTANCE < to.holder && holder[PREFETCH_DISTANCE].flags & EDGE_SCANNED) {
            const char *coming = target_of(part->whole, holder + PREFETCH_DISTANCE);
            __builtin_prefetch(coming);
            __builtin_prefetch(coming + 31);
        }
        if (!(holder->flags & EDGE_SCANNED)) continue;
        if (i >= part->next) return differs;
        if (i >= confirmed && i < from.edge_count) TRY(await_edge(part->whole, i, &confirmed));

        const um_type *item = holder->type->element;
        const size_t end = i == to.holder ? to.element : link_count(item, holder->live);
        part->holder = i;
        part->items = target_of(part->whole, holder);
        for (size_t k = i == from.holder ? from.element : 0; k < end; k++)
            TRY(scan_value(&part->scan, item, part->items + k * item->size));
    }
    return part->next == part->end ? UM_OK : differs;
}

static um_status run_leg(void *job, size_t index) {
    static const scan_client client = {
        .wanted = UM_HAS_LINKS, .link = confirm_link, .flaw = give_up};
    replay *whole = job;
    const checkpoint from = checkpoint_at(whole->graph, index);
    const checkpoint to = checkpoint_at(whole->graph, index + 1);
    leg part;
    scan_begin(&part.scan, &client, whole->context);
    part.scan.image = whole->image;
    part.scan.image_size = whole->image_size;
    part.scan.trusts_host = !whole->image;
    part.whole = whole;
    part.edges = whole->graph->edges.at;
    part.next = from.edge_count;
    part.end = to.edge_count;
    const um_status status = confirm_leg(&part, from, to);
    scan_end(&part.scan);
    atomic_store(status == UM_OK ? &whole->is_leg_done.at[index] : &whole->has_differed, true);
    return status;
}

/* Threads help only with legs that can start before the one ahead has ended, as none of a list's
 * can. */
static size_t useful_width(const graph *of) {
    size_t free_legs = 0;
    for (size_t i = 1; i < of->checkpoints.count; i++)
        free_legs += of->checkpoints.at[i].holder < of->checkpoints.at[i - 1].edge_count;
    return 1 + free_legs / LEGS_PER_THREAD;
}

bool graph_replays(const graph *walked, context given, const char *image, size_t image_size) {
    const edge *root = walked->edges.at;
    if (!walked->is_replayable || (!image && root->flags & EDGE_IN_UM && !is_still_there(root)))
        return false;
    replay whole = {.graph = walked, .context = given, .image = image, .image_size = image_size};
    atomic_bool few[16];
    VECTOR_ON(whole.is_leg_done, few);

    api_call quiet;
    call_begin(&quiet, current_call->name, current_call->site);
    const size_t legs = walked->checkpoints.count;
    const bool is_same = VECTOR_ZEROS(whole.is_leg_done, legs) == UM_OK &&
                         threads_run(run_leg, &whole, legs, useful_width(walked)) == UM_OK;
    call_discard(&quiet);
    VECTOR_RELEASE(whole.is_leg_done);
    return is_same;
}

size_t graph_difference(const graph *a, const graph *b) {
    const size_t shared = a->edges.count < b->edges.count ? a->edges.count : b->edges.count;
    for (size_t i = 0; i < shared; i++) {
        const edge *x = &a->edges.at[i];
        const edge *y = &b->edges.at[i];
        if (x->target != y->target || x->live != y->live || x->room != y->room ||
            x->slot != y->slot || x->parent != y->parent || (i > 0 && x->type != y->type))
            return i;
    }
    return a->edges.count == b->edges.count ? SIZE_MAX : shared;
}
