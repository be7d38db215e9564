/* Scans a mirrored graph again, and holds each link against the table. It reads no object before
 * the pointer to it is confirmed, so it never touches memory that has left the graph. Threads share
 * a wide graph, and leave each element that differs to the leader. */
#ifndef UM_MIRROR_SURVEY_H
#define UM_MIRROR_SURVEY_H

#include "mirror/nodes.h"
#include "mirror/shadow.h"
#include "mirror/turns.h"
#include "walk/admit.h"

typedef enum survey_mode {
    SURVEY_AMENDS, /* a link that differs becomes an added edge; see amend.h */
    SURVEY_CHECKS  /* it fails with UM_ERROR_STALE, and the survey's complaint */
} survey_mode;

typedef struct survey survey;

/* One thread's state. */
typedef struct surveyor {
    gpu_walker gpu;
    survey *all;
    size_t guess; /* the edge that is likely to be met next */
    order_cursor link;
    turn run; /* that is being found */
    turn own[8];
    size_t own_count;
    uint32_t known_pages[KNOWN_PAGES]; /* of host memory */
} surveyor;

/* An added edge whose elements may need scanning, and the old edge at its slot or NO_EDGE. */
typedef struct newcomer {
    uint32_t index, replaced;
} newcomer;

struct survey {
    surveyor leader;
    walk_rules rules;
    revision change;
    side_reads *aside; /* the mirror's, which survey_end adds to */
    survey_mode mode;
    const char *complaint;
    shadow *shadow; /* if set, it is scanned in place of the host's graph */
    fate met_fate;  /* what becomes of a doubted edge that is found unchanged */
    size_t budget;  /* of added edges, past which a new table is quicker */

    /* Unless all edges were doubted: those whose fate is set, and the links that were met. */
    bool is_part, doubts_all, has_met_all;
    VECTOR(uint32_t) touched, met;

    turn_queue turns;
    VECTOR(turn) differing; /* elements that threads leave to the leader; under the queue's lock */
    VECTOR(newcomer) newcomers;
};

/* What a mirror's graph may hold. */
extern const walk_rules mirror_rules;

/* With a shadow, the old links in it must have been relocated. */
void survey_begin(survey *state, const session *call, survey_mode mode, shadow *copy);

/* Leaves the table to another survey. */
void survey_forget_fates(survey *state);

/* Takes back all that has not been committed. */
void survey_end(survey *state);

static inline table *survey_table(const survey *of) {
    return of->change.old;
}

static inline uint8_t *survey_fate(const survey *of, size_t index) {
    return &of->change.old->fates.at[index];
}

/* Where the survey reads the elements of an edge. */
static inline const char *survey_items(const survey *of, const edge *holder) {
    return of->shadow ? shadow_at(of->shadow, edge_offset(holder)) : holder->target;
}

/* The scanner's link function. */
um_status survey_link(scanner *scan, const um_type *type, const char *slot);

/* The old edge for a link of the current holder, or NO_EDGE. */
size_t survey_find(surveyor *self, const um_type *type, const char *slot);

/* Whether the link is as the edge has it. It may add to the frames for what that leads to. */
bool survey_matches(surveyor *self, size_t index, const char *slot, const frame **frames);

/* Fails unless the root can still be read, and gives its frames. */
um_status survey_root(survey *state, const frame **frames);

um_status survey_refuse(const survey *state, size_t index);

/* Has the elements of a holder scanned by survey_drain, which goes on to all that they lead to. */
um_status survey_queue(surveyor *self, size_t index, const frame *frames);
um_status survey_drain(survey *state);

/* Doubts every edge that is not yet in doubt or settled, and scans from the root. */
um_status survey_all(survey *state);

/* Lists the edges that are still doubted, as the revision's `gone`. */
um_status survey_list_doubted(survey *state);

/* In SURVEY_CHECKS, once all is scanned: fails for a link that has gone. */
um_status survey_require_all_met(survey *state);

#endif
