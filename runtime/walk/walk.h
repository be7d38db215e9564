/* The one walker. It follows a graph's pointers breadth first, without recursion, and scans each
 * object once. A verb gives it rules, which say what a pointer may lead to. */
#ifndef UM_WALK_WALK_H
#define UM_WALK_WALK_H

#include "walk/graph.h"
#include "walk/scan.h"

typedef struct walker walker;

typedef enum flaw_policy {
    FLAWS_STOP,  /* the first one fails the walk */
    FLAWS_LIST,  /* the walk goes round them, and then fails with a list */
    FLAWS_IGNORE /* the walk goes round them */
} flaw_policy;

#define KIND_BIT(name) (1U << UM_KIND_##name)

typedef struct walk_rules {
    /* Looks at an edge before its target is read. It may lower *room from SIZE_MAX to the bytes
     * that are there, which the walk holds the edge's room against; close the edge; or return
     * walk_refuse. */
    um_status (*admit)(walker *walk, size_t index, size_t *room);
    unsigned kinds; /* which of VIEW, HOST, DEVICE and FUNCTION make edges too, as KIND_BITs */
    flaw_policy flaws;
    bool admits_empty; /* pointers with no room too, which otherwise are closed unseen */
    bool is_shallow;   /* only the root is read */
    /* Seeks what the root owns: UM_BORROWED is followed only within a clone, a target without
     * followed pointers is not measured, and spare elements are looked at for UM_ALLOC. */
    bool seeks_owned;
    bool keeps_checkpoints; /* for a replay */

    /* Set if admit only looks, so that threads may share a wide graph. Each gets a copy of the
     * verb's struct of this size; merge, if set, takes in what that has found. */
    size_t walker_size;
    void (*merge)(walker *into, const walker *from);
} walk_rules;

/* A verb keeps its own state in a struct that starts with this. */
struct walker {
    scanner scan;
    scan_client client;
    const walk_rules *rules;
    graph *graph;
    flaw_policy flaws;
    unsigned kinds;
    bool is_eager;       /* each edge is admitted as soon as it is found */
    bool takes_shortcut; /* a UM_ONE or UM_LEN needs no more than its edge */
    size_t holder;       /* the edge being scanned */
    const char *items;   /* its target */
    const void *flawed;  /* the last struct with a pointer that cannot be read through */
    size_t scanned;      /* how many elements */
    size_t next_checkpoint;
    VECTOR(uint32_t) frames; /* for each edge, as far as any has one */

    bool may_spread, has_given_up;
    struct crew *crew; /* the threads' walkers */

    bool has_flaws; /* ignored ones too */
    um_status first_flaw;
    size_t flaw_count;
    text report;
    const char *reported[UM_MAX_REPORTS];
};

/* The walk adds to `found`, which is the caller's to begin and end. */
void walk_begin(walker *walk, const walk_rules *rules, graph *found, context given);
void walk_end(walker *walk);

/* Walks from `count` objects at root, whose edge has the kind UM_KIND_ROOT. type is NULL for the
 * address alone. Any edges of an earlier walk are dropped, but what it scanned is not scanned
 * again. */
um_status walk_from(walker *walk, const um_type *type, const void *root, size_t count);

/* The same from a kernel's parameters, which are not admitted themselves. */
um_status walk_arguments(walker *walk, const um_type *type, const void *arguments);

/* ---- For admit ---- */

static inline edge *walk_edge(const walker *walk, size_t index) {
    return &walk->graph->edges.at[index];
}

/* Whether the scan is where nothing is live, so that a wrong length is no flaw. */
static inline bool walk_is_in_spare(const walker *walk) {
    return walk->scan.is_in_spare || walk_edge(walk, walk->holder)->flags & EDGE_FROM_SPARE;
}

/* Closes the edge and reports it. The text follows its path. Returns what admit should. */
__attribute__((format(printf, 4, 5), cold)) um_status
walk_refuse(walker *walk, size_t index, um_status status, const char *format, ...);

/* Refuses an edge to a dead or unmapped place. */
um_status walk_refuse_dangling(walker *walk, size_t index, const place *where);

/* Gives what the edge leads to the context that its clone remembers. */
um_status walk_enter_copy(walker *walk, size_t index, const copy_record *copy);

/* Takes note of the edge's place, and gives its room. */
static inline um_status walk_accept(walker *walk, size_t index, const place *where, size_t *room) {
    edge *accepted = walk_edge(walk, index);
    *room = where->room;
    if (where->kind != PLACE_UM) return UM_OK;
    accepted->flags |=
        EDGE_IN_UM | (accepted->target == where->block.start ? EDGE_STARTS_BLOCK : 0);
    return where->copy ? walk_enter_copy(walk, index, where->copy) : UM_OK;
}

/* Looks for UM_ALLOC pointers in `count` objects that are constructed but not live. They lie past
 * the live range of edge `index`. */
um_status walk_spare(walker *walk, size_t index, const um_type *type, const char *objects,
                     size_t count);

/* ---- For the walker's own files ---- */

um_status walk_report_flaw(scanner *scan, const um_type *type, const char *at);
um_status walk_report_overrun(walker *walk, size_t index, size_t room);
um_status walk_conclude(walker *walk);

#endif
