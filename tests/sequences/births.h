/* Blocks that kernels make. Until a pull gives one a host address, the model lends it one at which
 * there is no memory, and holds it there like any other range. */
#ifndef SEQUENCES_BIRTHS_H
#define SEQUENCES_BIRTHS_H

#include "survey.h"

/* Whether kernels make and delete blocks in this run. */
extern bool has_births;

bool is_young(uintptr_t address);

/* Has a kernel make one. */
range make_block(kind of, size_t count);

void reserve_room(void);

/* After a pull of what was `before` and is `now`: finds where young blocks have come home, and
 * moves them there in the model. It surveys `now` anew. */
void welcome_young(const survey *before, survey *now);

#endif
