/* The rules that a verb gives the walker, and the walker's state. */
#ifndef UM_WALK_WALKER_H
#define UM_WALK_WALKER_H

#include "walk/scan.h"

typedef struct walker walker;

typedef enum flaw_policy {
    FLAWS_STOP,  /* the first one fails the walk */
    FLAWS_LIST,  /* the walk goes round them, and then fails with a list */
    FLAWS_IGNORE /* the walk goes round them */
} flaw_policy;

typedef struct walk_rules {
    /* Looks at an edge before its target is read. It may lower *room from SIZE_MAX to the bytes
     * that are there, which the walk holds the edge's room against; close the edge; or return
     * walk_refuse. */
    um_status (*admit)(walker *walk, size_t index, size_t *room);
    unsigned kinds; /* which of VIEW, HOST, DEVICE and FUNCTION make edges too, as KIND_BITs */
    flaw_policy flaws;
    bool admits_empty; /* pointers with no room too, which otherwise are closed unseen */
    bool passes_host;  /* admit has nothing to say of a short range of plain host memory */
    bool is_shallow;   /* only the root is read */
    /* Seeks what the root owns: UM_BORROWED is followed only within a clone, a target without
     * followed pointers is not measured, and spare elements are looked at for UM_ALLOC. */
    bool seeks_owned;
    bool skips_indirect; /* annotations that read through pointers or call functions */

    /* Any may be NULL; see scan_client. `link` stands in for walk_take_link, and may call it. With
     * `data`, all that has UM_HAS_HOLES is scanned. */
    scan_fn *link, *enter, *leave;
    scan_data_fn *data;
    confine_fn *confine;
    /* If set, it is told of each flaw, and none is reported. `index` is NO_EDGE for a flaw that a
     * scan has found, whose link has only its parent, slot and type. The cause follows a path. */
    um_status (*note_flaw)(walker *walk, size_t index, const edge *link, const char *cause);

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
    bool is_eager;                /* each edge is admitted as soon as it is found */
    bool takes_shortcut;          /* a UM_ONE or UM_LEN needs no more than its edge */
    size_t holder;                /* the edge being scanned */
    const char *items;            /* its target */
    const void *flawed;           /* the last struct with a pointer that cannot be read through */
    VECTOR(const frame *) frames; /* for each edge from first_framed on, as far as any has one */
    size_t first_framed;
    size_t crew_frames;  /* how many the threads have made */
    bool has_remeasured; /* an object, under other frames */

    /* For simple.h. */
    struct {
        const um_type *item; /* the last that was asked about */
        bool is_simple, passes_frames;
    } studied;
    bool passes_host;
    span heap, vouched; /* plain host memory */

    bool may_use_threads, has_given_up;
    walker **crew; /* the threads' walkers; NULL until there are any */

    bool has_flaws; /* ignored ones too */
    um_status first_flaw;
    size_t flaw_count;
    text report;
    const char *reported[UM_MAX_REPORTS];
};

static inline edge *walk_edge(const walker *walk, size_t index) {
    return &walk->graph->edges.at[index];
}

static inline const frame *walk_frames_of(const walker *walk, size_t index) {
    index -= walk->first_framed;
    return index < walk->frames.count ? walk->frames.at[index] : NULL;
}

/* Whether the scan is where nothing is live, so that a wrong length is no flaw. */
static inline bool walk_is_in_spare(const walker *walk) {
    return walk->scan.is_in_spare || walk_edge(walk, walk->holder)->flags & EDGE_FROM_SPARE;
}

#endif
