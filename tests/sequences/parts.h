/* Pushes and pulls of a part, and when each must succeed or be refused. */
#ifndef SEQUENCES_PARTS_H
#define SEQUENCES_PARTS_H

#include "survey.h"

typedef struct part {
    range range;
    kind holder;    /* of the array that it lies in: NODES for a node's field */
    bool is_option; /* named by .part */
} part;

/* Of the graph as it was last pushed or pulled. */
part pick_part(void);

/* Whether the side's graph has the part, and can be edited from there. */
bool has_part(side of, const part *p);

void push_part(part *p);
void pull_part(part *p);

#endif
