/* A graph as it is to be shown: its edges, where each leads, and what is wrong with any. */
#ifndef UM_SHOW_SCENE_H
#define UM_SHOW_SCENE_H

#include "mirror/session.h"
#include "show/mappings.h"

/* A graph with no more edges is shown whole. */
enum { SMALL_SCENE = 64 };

typedef struct finding {
    uint8_t space; /* of the target; UM_SPACE_DEFAULT for host memory */
    bool is_flawed;
} finding;

/* A flaw that is put into words. Of many in one field, only the first few are. */
typedef struct flaw {
    size_t edge;
    const um_type *field;
    text cause;
} flaw;

/* Starts zeroed. A value whose annotation gives no answer has an edge too, with no target. */
typedef struct scene {
    const graph *graph;
    const mirror *mirror; /* whose table that is; or NULL */
    graph walked;
    VECTOR(finding) findings; /* for each edge, unless it is a mirror's */
    VECTOR(flaw) flaws;
    mappings readable;
    bool has_faulted; /* the device has, so managed memory is not read */
} scene;

/* Walks all that can be read from the root, and goes round the rest. The caller holds a host access
 * until it has shown the scene, unless the device has faulted. */
um_status scene_walk(scene *made, const request *asked, int device);

void scene_release(scene *done);

static inline const edge *scene_edge(const scene *in, size_t index) {
    return &in->graph->edges.at[index];
}

static inline finding scene_finding(const scene *in, size_t index) {
    return in->mirror ? (finding){.space = UM_SPACE_DEVICE} : in->findings.at[index];
}

/* The words for an edge's flaw, which follow its path; or NULL if it got none. */
const char *scene_cause(const scene *in, size_t index);

#endif
