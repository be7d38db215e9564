/* A survey of some objects and what they lead to. It confirms the way from the root to them, and
 * likewise to every other range that shares their bytes; the rest of the graph is not read. */
#ifndef UM_MIRROR_PART_H
#define UM_MIRROR_PART_H

#include "mirror/entry.h"
#include "mirror/survey.h"

typedef struct part {
    survey survey;
    entry first; /* what the caller named */
    VECTOR(entry) entries;
    size_t reached; /* of the links that the survey has met */
    bool is_pushed;
    bool needs_all; /* an annotation outside may read the part, so the whole graph is looked at */

    /* While on the way to an entry: the edges that are left, from the entry's own up. */
    VECTOR(uint32_t) way;
    const entry *goal;
    const frame *frames;
    bool has_stepped;
} part;

/* Either is undone by part_end, even if it fails. */
um_status part_begin(part *state, const session *call, survey_mode mode);
um_status part_replay(part *state, const session *call, const part *host, shadow *copy);
void part_end(part *state);

/* Scans what is queued, and enters the ranges that share bytes with what that meets. */
um_status part_catch_up(survey *state);

/* Sets needs_all, once all is met. */
void part_find_readers(part *state);

/* Fails if the graph outside the part has changed shape too. */
um_status part_check_rest(part *state);

/* Gives the route the part's spans, once added edges have their offsets. */
um_status part_list_spans(const part *state, route *way);

#endif
