#include "walk/walk.h"

#include "base/settings.h"
#include "walk/crew.h"
#include "walk/parallel.h"
#include "walk/ranges.h"
#include "walk/simple.h"

enum { NODES_AT_ONCE = 512 };

/* Takes the turns of some nodes from *next on, if it finds any, and moves *next past them. */
static um_status take_nodes(walker *walk, size_t *next) {
    const size_t first = *next, count = walk->graph->edges.count;
    *next = count - first < NODES_AT_ONCE ? count : first + NODES_AT_ONCE;
    TRY(simple_claim_nodes(walk, first, next, EDGE_ADMITTED));
    return *next > first ? simple_scan_nodes(walk, first, next, count) : UM_OK;
}

static um_status take_turns(walker *walk) {
    graph *found = walk->graph;
    size_t fetched = 1;
    size_t next_try = walk->may_use_threads ? 0 : SIZE_MAX;
    const size_t wide = crew_threshold(WIDE_EDGES);
    for (size_t i = 0; i < found->edges.count;) {
        if (i >= next_try && walk_is_wide_at(walk, i, wide)) {
            const size_t first = i;
            TRY(walk_in_parallel(walk, &i));
            fetched = i;
            if (i == first) next_try = i + wide;
            continue;
        }
        const edge *own = &found->edges.at[i];
        if (own->flags & EDGE_ADMITTED) {
            const size_t first = i;
            if (walk_will_scan(walk, own))
                TRY(take_nodes(walk, &i));
            else
                i++;
            if (i > first) continue;
        }
        if (i + WALK_BATCH > fetched && found->edges.count > i + 2) {
            const size_t end =
                i + 2 * WALK_BATCH < found->edges.count ? i + 2 * WALK_BATCH : found->edges.count;
            walk_prefetch(walk, fetched > i ? fetched : i, end);
            fetched = end;
        }
        if (!(found->edges.at[i].flags & EDGE_ADMITTED))
            TRY(simple_admit(walk, i, found->edges.count));
        if (walk_will_scan(walk, &found->edges.at[i])) {
            elements claimed;
            TRY(walk_claim(walk, i, &claimed));
            TRY(simple_scan(walk, i, claimed));
        }
        i++;
    }
    return UM_OK;
}

um_status walk_refuse_disagreement(walker *walk, const range_list *links) {
    for (size_t i = 1; i < links->count; i++) {
        const edge *later = walk_edge(walk, links->at[i].edge);
        for (size_t k = i; k-- > 0 && links->at[k].key == links->at[i].key;) {
            const edge *earlier = walk_edge(walk, links->at[k].edge);
            if (earlier->type != later->type) continue;
            if (earlier->live == later->live && earlier->room == later->room) break;
            text other = {0};
            graph_add_edge_path(walk->graph, links->at[k].edge, &other);
            const um_status status =
                walk_refuse(walk, links->at[i].edge, UM_ERROR_LENGTH,
                            "is also %s, where UM_UP gives it another length; let its parents "
                            "agree, or give each an object of its own",
                            text_chars(&other));
            text_release(&other);
            return status;
        }
    }
    return UM_OK;
}

static um_status run(walker *walk) {
    TRY(take_turns(walk));
    if (walk->has_remeasured && !walk->has_flaws) {
        range_list links = {0};
        um_status status = ranges_of(walk->graph, 0, LINKS_BY_ADDRESS, &links);
        if (status == UM_OK) status = walk_refuse_disagreement(walk, &links);
        VECTOR_RELEASE(links);
        TRY(status);
    }
    return walk->flaw_count > 0 ? walk_conclude(walk) : UM_OK;
}

static um_status start(walker *walk, const um_type *type, const char *root, size_t size,
                       unsigned flags) {
    graph *found = walk->graph;
    const walk_rules *rules = walk->rules;
    found->root_link = (um_type){.kind = UM_KIND_ROOT, .element = type};
    found->edges.count = found->shares.count = walk->frames.count = walk->holder = 0;
    found->shares_under_up = walk->has_remeasured = false;
    /* An expression may read through a pointer, so that is looked at first. */
    walk->is_eager = type && type->flags & UM_REACHES_INDIRECT && !rules->seeks_owned;
    walk->takes_shortcut = !walk->is_eager && !rules->seeks_owned && !rules->is_shallow;
    walk->passes_host = rules->passes_host && !heap_is_known && settings_get()->test != TEST_SLOW;
    walk->heap = walk->passes_host ? place_heap() : (span){0};
    walk->vouched = (span){0};
    walk->studied.item = NULL;
    walk->items = root;
    walk->flawed = NULL;
    walk->scan.inherited = NULL;
    walk->scan.frame_count = walk->crew_frames = 0;
    TRY(walk_add_edge(walk, &found->root_link, root, &(link_value){root, {size, size}}, flags));
    const um_status status = run(walk);
    if (!walk->has_given_up) return status;

    /* Threads met something that needs the walk's order. One thread goes through it all again. */
    walk->may_use_threads = walk->has_given_up = false;
    text_release(&walk->report);
    walk->flaw_count = 0;
    visited_clear(&walk->scan.known);
    return start(walk, type, root, size, flags);
}

um_status walk_from(walker *walk, const um_type *type, const void *root, size_t count) {
    walk->graph->is_arguments = false;
    if (!type) return start(walk, NULL, root, 0, EDGE_CLOSED);
    size_t size = 0;
    if (__builtin_mul_overflow(count, type->size, &size) || size > MAX_RANGE_SIZE)
        return fail(UM_ERROR_LENGTH,
                    "a .count of %td %s is negative, or overflows the limit of "
                    "1 TiB",
                    (ptrdiff_t)count, type->name);
    return start(walk, type, root, type_span(type, count), 0);
}

um_status walk_arguments(walker *walk, const um_type *type, const void *arguments) {
    walk->graph->is_arguments = true;
    return start(walk, type, arguments, type->size, EDGE_ADMITTED);
}

void walk_begin(walker *walk, const walk_rules *rules, graph *found, context given) {
    const unsigned links = rules->seeks_owned ? UM_HAS_FOLLOWED : UM_HAS_LINKS;
    walk->client = (scan_client){.wanted = links | (rules->data ? UM_HAS_HOLES : 0),
                                 .link = rules->link ? rules->link : walk_take_link,
                                 .flaw = walk_report_flaw,
                                 .enter = rules->enter,
                                 .leave = rules->leave,
                                 .data = rules->data,
                                 .covers_spare = rules->seeks_owned,
                                 .is_shallow = rules->is_shallow || rules->skips_indirect};
    scan_begin(&walk->scan, &walk->client, given);
    walk->scan.confine = rules->confine;
    walk->scan.deletes_nothing = rules->walker_size > 0;
    walk->rules = rules;
    walk->graph = found;
    walk->flaws = rules->flaws;
    walk->kinds = KINDS_WITH_RANGE | rules->kinds;
    walk->flawed = NULL;
    walk->has_flaws = walk->has_given_up = false;
    walk->may_use_threads = rules->walker_size > 0 && settings_get()->test != TEST_SLOW;
    walk->crew = NULL;
    walk->flaw_count = walk->crew_frames = walk->first_framed = 0;
    walk->frames = (__typeof__(walk->frames)){0};
    walk->report = (text){0};
}

void walk_end(walker *walk) {
    if (walk->crew) crew_dismiss(walk);
    if (walk->flaw_count > 0) text_release(&walk->report);
    VECTOR_RELEASE(walk->frames);
    scan_end(&walk->scan);
}

um_status walk_graph(const walk_rules *rules, graph *found, context given, const um_type *type,
                     const void *root, size_t count) {
    walker walk;
    walk_begin(&walk, rules, found, given);
    const um_status status = walk_from(&walk, type, root, count);
    walk_end(&walk);
    return status;
}
