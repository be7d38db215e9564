/* What a pull must, may and must not write. */
#ifndef SEQUENCES_PULLED_H
#define SEQUENCES_PULLED_H

#include "survey.h"

/* Holds the host to a pull of a graph or part that was `before` and is `now`, and notes it on the
 * HOST and AGREED sides. */
void verify_pulled(const survey *before, const survey *now);

/* Before verify_pulled: adds what the lengths that kernels have left in these ranges make live,
 * also where they have unlinked them. */
void add_grown(survey *before);

#endif
